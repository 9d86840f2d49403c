#include "store/legs.h"

#include "base/text.h"
#include "model/legs.h"

char *bt_store_leg_stamp(BtStore *store, const BtPart *part)
{
    if (!bt_nonempty(part->pipeline_id) || !(part->spec || part->runner))
        return NULL;
    g_autoptr(BtRows) rows = bt_db_query(
        store->db,
        "SELECT b.spec, b.runner FROM projects p, jobs j, builds b WHERE p.name = $1"
        " AND j.project_id = p.id AND j.site = $2 AND j.name = $3 AND b.job_id = j.id"
        " AND b.stamp = $4",
        BT_VALUES(bt_name_column(store->db, "project's name", part->project),
                  bt_name_column(store->db, "site's name", part->site),
                  bt_name_column(store->db, "build's name", part->name), bt_text(part->stamp)));

    if (!bt_rows_next(rows))
        return NULL;
    g_autofree char *spec = bt_rows_copy(rows);
    BtPart stored = *part;
    stored.spec = spec;
    stored.runner = bt_rows_text(rows);
    if (!bt_legs_differ((BtLeg){&stored}, (BtLeg){part}))
        return NULL;
    g_autofree char *leg = g_strjoin("\n", bt_or(part->spec, ""), bt_or(part->runner, ""), NULL);
    g_autofree char *digest = bt_digest_base64(bt_digest(leg, strlen(leg)));
    return g_strconcat(part->stamp, "-", digest, NULL);
}
