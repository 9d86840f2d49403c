#include "store/header_rows.h"

#include "model/key.h"
#include "store/internal.h"
#include "store/steps.h"

#include <string.h>

static void visit_rows(BtDb *db, const BtBuild *build, BtHeaderVisitor visit, void *context)
{
    g_autoptr(BtRows) rows = bt_db_query(
        db,
        "SELECT r.kind, s.key, r.seconds, r.self_seconds, r.count FROM headers r"
        " {CROSS JOIN steps s ON s.job_id = $2 AND s.kind = r.kind AND s.id = r.step_id}"
        " WHERE r.build_id = $1 ORDER BY r.seconds DESC NULLS LAST, r.kind, r.step_id",
        BT_VALUES(bt_int(build->id), bt_int(build->job_id)));

    for (bool more = true; more && bt_rows_next(rows);) {
        BtHeader header;
        header.kind = (BtStepKind)bt_rows_int(rows);
        header.key = bt_rows_text(rows);
        header.seconds = bt_rows_real(rows);
        header.self_seconds = bt_rows_real(rows);
        header.count = bt_rows_int(rows);
        more = visit(context, &header);
    }
}

bool bt_store_each_header(BtStore *store, const BtBuild *build, BtHeaderVisitor visit,
                          void *context, GError **error)
{
    visit_rows(store->db, build, visit, context);
    return bt_db_check(store->db, error);
}

static bool add_stored(void *stage, const BtHeader *header)
{
    bt_stage_header(stage, header);
    return true;
}

static bool raise_to_stored(void *sums, const BtHeader *header)
{
    bt_header_sums_raise(sums, header);
    return true;
}

/* Where no input names it, the source folder is taken to hold the build folder, unless that would
 * make it the root or a folder such as /home. */
static char *source_folder(const BtBuild *build)
{
    if (build->source_dir || !build->binary_dir)
        return g_strdup(build->source_dir);

    g_autofree char *parent = g_path_get_dirname(build->binary_dir);
    return strchr(parent + 1, '/') ? g_steal_pointer(&parent) : NULL;
}

/* The set of the keys of the headers in the source folder. */
static GHashTable *source_keys(const GPtrArray *headers, const char *source_dir,
                               const char *binary_dir, GString *key)
{
    GHashTable *keys = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < headers->len; i++) {
        bt_header_key(key, ((const BtHeader *)headers->pdata[i])->key, NULL, binary_dir);
        if (bt_path_below(source_dir, key->str))
            g_hash_table_add(keys, g_strdup(bt_path_below(source_dir, key->str)));
    }
    return keys;
}

void bt_header_rows_gather(BtDb *db, const BtBuild *build, BtStage *stage)
{
    if (!stage->header_sums)
        return;
    if (!stage->headers_overlap)
        visit_rows(db, build, add_stored, stage);

    g_autoptr(GPtrArray) as_given = bt_header_sums_list(stage->header_sums, false);
    g_autoptr(BtHeaderSums) sums = bt_header_sums_new();
    g_autofree char *source_dir = source_folder(build);
    g_autoptr(GHashTable) sources =
        source_keys(as_given, source_dir, build->binary_dir, stage->key);
    for (guint i = 0; i < as_given->len; i++) {
        BtHeader header = *(const BtHeader *)as_given->pdata[i];
        if (header.kind == BT_STEP_HEADER) {
            bt_header_key(stage->key, header.key, source_dir, build->binary_dir);
            if (bt_path_below(build->binary_dir, header.key) &&
                g_hash_table_contains(sources, stage->key->str))
                g_string_prepend(stage->key, BT_BUILD_MARK);
            header.key = stage->key->str;
        }
        bt_header_sums_add(sums, &header);
    }
    if (stage->headers_overlap)
        visit_rows(db, build, raise_to_stored, sums);
    bt_db_run(db, "DELETE FROM headers WHERE build_id = $1", BT_VALUES(bt_int(build->id)));

    g_autoptr(GPtrArray) kept = bt_header_sums_list(sums, true);
    for (guint i = 0; i < kept->len; i++) {
        const BtHeader *it = kept->pdata[i];
        BtStagedHeader staged = {{.step = bt_stage_step(stage, it->kind, it->key)},
                                 it->seconds,
                                 it->self_seconds,
                                 it->count};
        g_array_append_val(it->kind == BT_STEP_HEADER ? stage->headers : stage->templates, staged);
    }
}

static void write_kind(BtDb *db, const BtBuild *build, BtStepKind kind, const GArray *staged)
{
    g_autoptr(BtLoad) load =
        bt_db_load(db, "headers(build_id, kind, step_id, seconds, self_seconds, count)");

    for (guint i = 0; i < staged->len; i++) {
        const BtStagedHeader *it = &g_array_index(staged, BtStagedHeader, i);
        bt_load_row(load,
                    BT_VALUES(bt_int(build->id), bt_int(kind), bt_int(it->row.step->id),
                              bt_real(it->seconds), bt_real(it->self_seconds), bt_int(it->count)));
    }
}

void bt_header_rows_write(BtDb *db, const BtBuild *build, const BtStage *stage)
{
    write_kind(db, build, BT_STEP_HEADER, stage->headers);
    write_kind(db, build, BT_STEP_TEMPLATE, stage->templates);
}
