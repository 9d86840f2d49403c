#include "store/merge.h"

#include "base/text.h"
#include "store/acceptances.h"
#include "store/build_row.h"
#include "store/copied_parts.h"
#include "store/evidence_write.h"
#include "store/job_names.h"
#include "store/legs.h"
#include "store/part_write.h"
#include "store/projects.h"
#include "store/revisions.h"
#include "store/runs.h"
#include "store/scope.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int64_t project_id, job_id;
    const char *stamp;
    const BtPart *named_by; /* NULL for a part that names its build's id */
    bool is_moved;          /* the job has other names than that part */
} Identity;

static Identity identify(BtStore *store, const BtPart *part)
{
    BtDb *db = store->db;
    Identity identity = {.project_id = bt_store_ensure_project(store, part->project)};

    identity.stamp = bt_name_column(db, "stamp", part->stamp).text;
    identity.named_by = part;
    identity.job_id = bt_job_names_find(store, identity.project_id, part, &identity.is_moved);
    return identity;
}

/* `stamp` owns the identity's stamp. A build of another project than the one named is not found. */
static Identity identify_by_id(BtStore *store, const BtPart *part, char **stamp)
{
    g_autoptr(BtSql) sql = bt_sql_new("SELECT p.id, j.id, b.stamp FROM builds b, jobs j, projects p"
                                      " WHERE j.id = b.job_id AND p.id = j.project_id");
    Identity identity = {0};

    bt_sql_add(sql, " AND b.id = ?", bt_int(part->build_id));
    bt_sql_add(sql, " AND p.name = ?", bt_text(part->project));
    bt_scope_add(store, sql);
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    if (bt_rows_next(rows)) {
        identity.project_id = bt_rows_int(rows);
        identity.job_id = bt_rows_int(rows);
        identity.stamp = *stamp = bt_rows_copy(rows);
    } else {
        bt_db_fail(store->db, BT_ERROR_NOT_FOUND, "there is no build %" PRId64, part->build_id);
    }
    return identity;
}

static BtBuild *find_build(BtDb *db, const Identity *identity, int64_t build_id)
{
    g_autoptr(BtSql) sql = bt_build_row_select();

    bt_sql_add(sql, " AND b.id = ?", bt_int(build_id));
    bt_sql_add(sql, " AND b.job_id = ?", bt_int(identity->job_id));
    if (identity->named_by)
        bt_job_names_add_given(sql, identity->named_by->site, identity->named_by->name);
    bt_sql_add(sql, " AND b.stamp = ? ORDER BY b.id DESC LIMIT 1", bt_text(identity->stamp));
    g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);
    return bt_rows_next(rows) ? bt_build_row_read(rows) : NULL;
}

/* The build that already has these bytes. Two builds may end with identical parts. */
static int64_t find_duplicate(BtDb *db, const BtBuild *newest, const BtPart *part)
{
    g_autoptr(BtSql) sql = bt_sql_new("SELECT b.id FROM builds b JOIN jobs j ON j.id = b.job_id"
                                      " {CROSS JOIN parts p ON p.build_id = b.id}");

    if (bt_part_is_copy(part)) {
        int64_t id = bt_copied_parts_find_build(db, newest->job_id, newest->stamp, part);
        return bt_known(id) && bt_copied_parts_has(db, id, part) ? id : BT_UNKNOWN;
    }
    bt_sql_add(sql, " WHERE b.job_id = ?", bt_int(newest->job_id));
    bt_sql_add(sql, " AND b.stamp = ?", bt_text(newest->stamp));
    bt_sql_add(sql, " AND p.digest = ?", bt_part_digest_column(part));
    if (bt_known(part->build_id) || part->finishes)
        bt_sql_add(sql, " AND b.id >= ?", bt_int(newest->id));
    if (!bt_known(part->build_id))
        bt_job_names_add_given(sql, part->site, part->name);
    return bt_db_query_sql_int(db, sql);
}

static BtBuild *new_build(const Identity *identity, const BtPart *part)
{
    BtBuild *build = g_new(BtBuild, 1);
    int64_t now_ms = bt_now_ms();
    int64_t start_ms = bt_known(part->start_ms)           ? part->start_ms
                       : bt_known(part->nominal_start_ms) ? part->nominal_start_ms
                                                          : now_ms;

    *build = (BtBuild){
        .job_id = identity->job_id,
        .stamp = g_strdup(identity->stamp),
        .group = g_strdup(bt_or(part->group, "CI")),
        .start_ms = start_ms,
        .origin_ms = start_ms,
        .end_ms = BT_UNKNOWN,
        .nominal_ms = part->nominal_start_ms,
        .received_ms = now_ms,
        .seconds = NAN,
        .queue_seconds = NAN,
        .exit_code = BT_UNKNOWN,
    };
    return build;
}

/* The record and its sections are the part's. What has been joined to the build stays. */
static BtBuild *replace_record(BtDb *db, BtBuild *stored, const Identity *identity,
                               const BtPart *part)
{
    BtBuild *build = new_build(identity, part);

    build->id = stored->id;
    build->origin_ms = stored->origin_ms;
    build->source_dir = g_steal_pointer(&stored->source_dir);
    build->binary_dir = g_steal_pointer(&stored->binary_dir);
    build->pruned = stored->pruned;
    build->errors = stored->errors;
    build->warnings = stored->warnings;
    build->targets = stored->targets;
    build->commands = stored->commands;
    build->tests = stored->tests;
    build->tests_failed = stored->tests_failed;
    build->tests_not_run = stored->tests_not_run;
    bt_db_run(db, "DELETE FROM sections WHERE build_id = $1", BT_VALUES(bt_int(build->id)));
    bt_db_run(db, "DELETE FROM parts WHERE build_id = $1 AND kind = $2",
              BT_VALUES(bt_int(build->id), bt_text(part->kind)));
    return build;
}

/* A build of unattached parts uses the smallest of their digests as its stamp, whichever came
 * first. */
static void choose_stamp(BtDb *db, BtBuild *build, const BtPart *part)
{
    g_autoptr(BtRows) rows =
        bt_db_query(db, "SELECT digest FROM parts WHERE build_id = $1 AND kind <> 'timings'",
                    BT_VALUES(bt_int(build->id)));

    while (strcmp(part->stamp, build->stamp) < 0 && bt_rows_next(rows)) {
        BtValue digest = bt_rows_blob(rows);
        g_autofree char *stamp = digest.size == sizeof(BtDigest)
                                     ? bt_digest_base64(*(const BtDigest *)digest.text)
                                     : NULL;

        if (bt_equal(stamp, build->stamp))
            bt_build_set_text(&build->stamp, part->stamp);
    }
}

/* The build that takes the part. `newest` is that of its stamp, or NULL. */
static BtBuild *choose_build(BtStore *store, BtBuild *newest, const Identity *identity,
                             const BtPart *part)
{
    BtDb *db = store->db;

    if (!newest)
        return new_build(identity, part);
    if (part->merge == BT_MERGE_REPLACE)
        return replace_record(db, newest, identity, part);

    bool is_chosen = bt_known(part->build_id) || part->merge == BT_MERGE_UNATTACHED;
    int64_t copied_id =
        is_chosen ? BT_UNKNOWN
                  : bt_copied_parts_find_build(db, identity->job_id, identity->stamp, part);
    int64_t id = is_chosen ? newest->id
                 : bt_known(copied_id) || bt_part_is_copy(part)
                     ? copied_id
                     : bt_runs_find_by_stage(db, identity->job_id, identity->stamp, part);
    BtBuild *build = bt_known(id) ? find_build(db, identity, id) : NULL;
    if (!build) {
        /* Another run with this stamp: its Update.xml was skipped if it was identical. */
        build = new_build(identity, part);
        bt_build_set_text(&build->commit, newest->commit);
    } else if (part->merge == BT_MERGE_UNATTACHED && part->stamp) {
        choose_stamp(db, build, part);
    } else if (bt_known(copied_id)) {
        bt_copied_parts_replace(store, build, part);
    }
    return build;
}

/* A copy that was taken while the job ran must not replace a later record. */
static bool is_outdated(const BtPart *part, const BtBuild *stored)
{
    return part->merge == BT_MERGE_REPLACE && !part->finishes &&
           (stored->finished || part->seconds < stored->seconds);
}

/* The job's record decides its build's times and status. */
static BtPart below_record(const BtPart *unattached, const BtBuild *build)
{
    BtPart part = BT_PART_INIT;

    part.kind = "joined";
    part.digest = unattached->digest;
    part.merge = BT_MERGE_APPEND;
    part.build_id = build->id;
    part.start_ms = build->start_ms;
    return part;
}

BtReceipt bt_merge_part(BtStore *store, const BtPart *part, BtStage *stage)
{
    BtDb *db = store->db;
    g_autofree char *stamp = NULL;
    Identity identity =
        bt_known(part->build_id) ? identify_by_id(store, part, &stamp) : identify(store, part);

    bt_job_note_write(db, identity.job_id);

    g_autoptr(BtBuild) stored = find_build(db, &identity, part->build_id);
    if (stored && !stamp && (stamp = bt_store_leg_stamp(stored, part))) {
        identity.stamp = bt_name_column(db, "stamp", stamp).text;
        bt_build_free(stored);
        stored = find_build(db, &identity, BT_UNKNOWN);
    }
    if (!stored && part->merge == BT_MERGE_UNATTACHED) {
        BtReceipt found = bt_runs_find_by_steps(db, identity.job_id, part, stage);

        if (found.new_since_ms)
            return found;
        if (bt_known(found.build_id)) {
            identity.stamp = NULL;
            stored = find_build(db, &identity, found.build_id);
        }
    }
    BtPart joined;
    if (stored && part->merge == BT_MERGE_UNATTACHED && bt_runs_has_record(db, stored)) {
        joined = below_record(part, stored);
        part = &joined;
    }
    int64_t duplicate = stored ? find_duplicate(db, stored, part) : BT_UNKNOWN;
    bool is_new = !bt_known(duplicate) && !(stored && is_outdated(part, stored));
    if (!stored && part->merge == BT_MERGE_REPLACE) {
        int64_t unattached_id = bt_runs_find_unattached(db, identity.job_id, part);
        stored = bt_known(unattached_id)
                     ? find_build(db, &(Identity){.job_id = identity.job_id}, unattached_id)
                     : NULL;
    }
    g_autoptr(BtBuild) build = is_new ? choose_build(store, stored, &identity, part)
                                      : find_build(db, &identity, duplicate);
    if (!build)
        return (BtReceipt){BT_UNKNOWN};
    if (is_new)
        bt_part_write(store, build, part, stage);
    if (is_new && identity.is_moved)
        bt_job_names_keep_given(db, build->id, identity.named_by);
    /* The same files may come again, and the sources be there this time. */
    if (stage->evidence)
        bt_evidence_write(store, build, stage->evidence);
    if (is_new)
        bt_merge_reports(db, identity.project_id, build, part);
    if (is_new && bt_equal(part->kind, "update")) {
        /* A new build lacks its job's names until it is read back. */
        g_autoptr(BtBuild) named = find_build(db, &identity, build->id);
        if (named)
            bt_merge_update_trailers(store, named, part);
    }
    return (BtReceipt){build->id, !is_new};
}
