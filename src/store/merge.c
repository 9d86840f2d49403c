#include "store/merge.h"
#include "store/acceptances.h"
#include "store/repositories.h"

#include "base/limits.h"
#include "base/text.h"
#include "store/build_row.h"
#include "store/build_tables.h"
#include "store/commit_files.h"
#include "store/copied_parts.h"
#include "store/evidence_write.h"
#include "store/job_names.h"
#include "store/legs.h"
#include "store/runs.h"
#include "store/scope.h"
#include "store/step_merge.h"
#include "store/template.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    int64_t project_id, job_id;
    const char *stamp;
    const BtPart *named_by; /* NULL for a part that names its build's id */
    bool is_moved;          /* the job has other names than that part */
} Identity;

static int64_t find_or_insert(BtDb *db, const char *find, const char *insert, BtValues values)
{
    int64_t id = bt_db_query_int(db, find, values);

    if (bt_known(id))
        return id;
    bt_db_run(db, insert, values);
    return bt_db_query_int(db, find, values);
}

/* A refusal reads the same whether or not there is such a project. */
int64_t bt_merge_project(BtStore *store, const char *name)
{
    static const char find[] = "SELECT id FROM projects WHERE name = $1";
    BtValues values = BT_VALUES(bt_name_column(store->db, "project's name", name));

    if (store->scope.all_projects)
        return find_or_insert(
            store->db, find,
            store->scope.makes_private
                ? "INSERT INTO projects (name, private) VALUES ($1, 1) ON CONFLICT DO NOTHING"
                : "INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING",
            values);

    int64_t id = bt_scope_project(store, bt_db_query_int(store->db, find, values));
    if (!bt_known(id))
        bt_db_fail(store->db, BT_ERROR_DENIED, "the token may not write to the project '%s'",
                   values.at[0].text);
    return id;
}

static Identity identify(BtStore *store, const BtPart *part)
{
    BtDb *db = store->db;
    Identity identity = {.project_id = bt_merge_project(store, part->project)};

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

static BtValue digest_column(const BtPart *part)
{
    return bt_blob(&part->digest, sizeof part->digest);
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

/* The build that already has these bytes. The end of one build may read just as another's does. */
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
    bt_sql_add(sql, " AND p.digest = ?", digest_column(part));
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

static void set_text(char **field, const char *text)
{
    if (bt_nonempty(text)) {
        g_free(*field);
        *field = g_utf8_make_valid(text, -1);
    }
}

static void apply_times(BtBuild *build, const BtPart *part)
{
    /* Some clients end before they start. */
    const int64_t times[] = {part->start_ms, part->end_ms};

    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        if (bt_known(times[i])) {
            build->start_ms = bt_known(build->end_ms) ? MIN(build->start_ms, times[i]) : times[i];
            build->end_ms = MAX(build->end_ms, times[i]);
        }
    }
    /* Of two states of one folder, the later has the longer time. */
    if (!isnan(part->seconds))
        build->seconds =
            part->merge == BT_MERGE_LOOSE ? fmax(build->seconds, part->seconds) : part->seconds;
    if (!isnan(part->queue_seconds))
        build->queue_seconds = part->queue_seconds;
}

/* The time in which the build's parts ran. One that has only been checked out has none yet. */
static void add_up_parts(BtDb *db, BtBuild *build)
{
    g_autoptr(GArray) periods = g_array_new(false, false, sizeof(BtPeriod));
    g_autoptr(BtRows) rows =
        bt_db_query(db, "SELECT kind, start_ms, end_ms FROM parts WHERE build_id = $1",
                    BT_VALUES(bt_int(build->id)));
    bool worked = false;

    while (bt_rows_next(rows)) {
        bool is_update = bt_equal(bt_rows_text(rows), "update");
        int64_t start_ms = bt_rows_int(rows);
        int64_t end_ms = bt_rows_int(rows);
        BtPeriod period = {bt_min_known(start_ms, end_ms), MAX(start_ms, end_ms),
                           BT_LONGEST_PAUSE_MS};

        if (bt_known(period.start_ms))
            g_array_append_val(periods, period);
        worked |= bt_known(start_ms) && bt_known(end_ms) && !is_update;
    }
    if (worked)
        build->seconds = bt_ms_to_seconds(bt_periods_elapsed_ms(periods));
}

static void apply_part(BtBuild *build, const BtPart *part, const BtStage *stage)
{
    apply_times(build, part);
    set_text(&build->commit, part->revision.sha);
    set_text(&build->branch, part->branch);
    set_text(&build->spec, part->spec);
    set_text(&build->pipeline_id, part->pipeline_id);
    set_text(&build->url, part->url);
    set_text(&build->runner, part->runner);
    /* Some parts describe the machine and some only name it. */
    if (strlen(bt_or(part->host, "")) > strlen(bt_or(build->host, "")))
        set_text(&build->host, part->host);
    /* Stored templates refer to these, so they never change. */
    if (!build->source_dir)
        set_text(&build->source_dir, stage->source_dir);
    if (!build->binary_dir)
        set_text(&build->binary_dir, stage->binary_dir);
    if (bt_known(part->exit_code) && (!bt_known(build->exit_code) || build->exit_code == 0))
        build->exit_code = part->exit_code;
    build->was_default |= part->branch && bt_equal(part->branch, part->default_branch);
    build->failed |= part->failed;
    build->finished |= part->finishes;
}

static void save_revision(BtDb *db, int64_t project_id, const BtRevision *revision)
{
    /* A shallow clone knows fewer parents than there are, so the longer list stays. */
    bt_db_run(
        db,
        "INSERT INTO commits (project_id, sha, parents, subject, time_ms, first_seen_ms)"
        " VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (project_id, sha) DO UPDATE SET"
        " parents = CASE WHEN length(excluded.parents) >= length(coalesce(commits.parents, ''))"
        "  THEN excluded.parents ELSE commits.parents END,"
        " subject = coalesce(excluded.subject, commits.subject),"
        " time_ms = coalesce(excluded.time_ms, commits.time_ms),"
        " first_seen_ms = CASE WHEN excluded.first_seen_ms < commits.first_seen_ms"
        "  THEN excluded.first_seen_ms"
        "  ELSE coalesce(commits.first_seen_ms, excluded.first_seen_ms) END",
        BT_VALUES(bt_int(project_id), bt_name_column(db, "commit", revision->sha),
                  bt_text(bt_nonempty(revision->parents)), bt_text(bt_nonempty(revision->subject)),
                  bt_int(revision->time_ms), bt_int(revision->first_seen_ms)));
}

static void save_reports(BtDb *db, int64_t project_id, const BtBuild *build, const BtPart *part)
{
    BtRevision revision = part->revision;

    revision.sha = build->commit;
    if (!bt_known(revision.first_seen_ms) || revision.first_seen_ms > build->start_ms)
        revision.first_seen_ms = build->start_ms;
    if (revision.sha)
        save_revision(db, project_id, &revision);
    if (bt_nonempty(part->default_branch))
        bt_db_run(
            db,
            "UPDATE projects SET reported_branch = $2, reported_ms = $3"
            " WHERE id = $1 AND reported_ms <= $3",
            BT_VALUES(bt_int(project_id), bt_text(part->default_branch), bt_int(build->start_ms)));
    bt_repository_report(db, project_id, build, part);
}

static void save_part(BtDb *db, int64_t build_id, const BtPart *part, const BtBlob *log)
{
    g_autofree char *subprojects = bt_template_from_list(part->subprojects);

    bt_db_run(db,
              "INSERT INTO parts (build_id, position, digest, kind, subprojects, start_ms, end_ms,"
              " exit_code, line, details, log_blob, appends)"
              " VALUES ($1, (SELECT coalesce(max(position) + 1, 0) FROM parts"
              " WHERE build_id = $1),"
              " $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
              BT_VALUES(bt_int(build_id), digest_column(part), bt_text(part->kind),
                        bt_text(subprojects), bt_int(part->start_ms), bt_int(part->end_ms),
                        bt_int(part->exit_code), bt_text(part->line), bt_text(part->details),
                        bt_blob_column(log), bt_unless_zero(part->merge == BT_MERGE_APPEND)));
}

/* An import bounds each input alone. */
static void check_steps(BtDb *db, const BtBuild *build)
{
    g_autoptr(GError) failure = NULL;
    int64_t others = bt_db_query_int(db,
                                     "SELECT (SELECT count(*) FROM sections WHERE build_id = $1)"
                                     " + (SELECT count(*) FROM headers WHERE build_id = $1)"
                                     " + (SELECT count(*) FROM files WHERE build_id = $1)"
                                     " + (SELECT count(*) FROM diagnostics WHERE build_id = $1)",
                                     BT_VALUES(bt_int(build->id)));

    if (!bt_check_steps(others + build->targets + build->commands + build->tests, &failure))
        bt_db_fail(db, BT_ERROR_LIMIT, "%s", failure->message);
}

static void write_part(BtStore *store, BtBuild *build, const BtPart *part, BtStage *stage)
{
    BtDb *db = store->db;
    const BtBlob *log =
        bt_nonempty(part->log) ? bt_blobs_add(stage->blobs, part->log, strlen(part->log)) : NULL;
    const char *const *subprojects = part->subprojects;
    bool of_one = subprojects && subprojects[0] && !subprojects[1];
    bool has_several_inputs = build->id > 0 || part->merge == BT_MERGE_LOOSE;

    apply_part(build, part, stage);
    bt_build_row_save(db, build);
    bt_step_merge(store, build, stage, of_one ? subprojects[0] : NULL);
    if (has_several_inputs)
        check_steps(db, build);
    save_part(db, build->id, part, log);
    if (isnan(part->seconds) && part->merge != BT_MERGE_LOOSE && bt_known(part->end_ms))
        add_up_parts(db, build);
    build->failed |= build->errors > 0;
    bt_build_row_save_totals(db, build);
    /* A late part adds to the totals only: some of the detail would pass for all of it. */
    if (build->pruned)
        bt_build_tables_prune(db, build->id, NULL);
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

/* A build of loose parts has the digest of one for its stamp: the least, whichever came first. */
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
            set_text(&build->stamp, part->stamp);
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

    bool is_chosen = bt_known(part->build_id) || part->merge == BT_MERGE_LOOSE;
    int64_t copied_id =
        is_chosen ? BT_UNKNOWN
                  : bt_copied_parts_find_build(db, identity->job_id, identity->stamp, part);
    int64_t id = is_chosen ? newest->id
                 : bt_known(copied_id) || bt_part_is_copy(part)
                     ? copied_id
                     : bt_runs_find_by_stage(db, identity->job_id, identity->stamp, part);
    BtBuild *build = bt_known(id) ? find_build(db, identity, id) : NULL;
    if (!build) {
        /* Another run with this stamp: its Update.xml was passed over if it read the same. */
        build = new_build(identity, part);
        set_text(&build->commit, newest->commit);
    } else if (part->merge == BT_MERGE_LOOSE && part->stamp) {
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

/* The job's record has the last word on its build's times and status. */
static BtPart below_record(const BtPart *loose, const BtBuild *build)
{
    BtPart part = BT_PART_INIT;

    part.kind = "joined";
    part.digest = loose->digest;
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
    if (!stored && part->merge == BT_MERGE_LOOSE) {
        BtReceipt found = bt_runs_find_by_steps(db, identity.job_id, part, stage);

        if (found.new_since_ms)
            return found;
        if (bt_known(found.build_id)) {
            identity.stamp = NULL;
            stored = find_build(db, &identity, found.build_id);
        }
    }
    BtPart joined;
    if (stored && part->merge == BT_MERGE_LOOSE && bt_runs_has_record(db, stored)) {
        joined = below_record(part, stored);
        part = &joined;
    }
    int64_t duplicate = stored ? find_duplicate(db, stored, part) : BT_UNKNOWN;
    bool is_new = !bt_known(duplicate) && !(stored && is_outdated(part, stored));
    if (!stored && part->merge == BT_MERGE_REPLACE) {
        int64_t loose_id = bt_runs_find_loose(db, identity.job_id, part);
        stored = bt_known(loose_id)
                     ? find_build(db, &(Identity){.job_id = identity.job_id}, loose_id)
                     : NULL;
    }
    g_autoptr(BtBuild) build = is_new ? choose_build(store, stored, &identity, part)
                                      : find_build(db, &identity, duplicate);
    if (!build)
        return (BtReceipt){BT_UNKNOWN};
    if (is_new)
        write_part(store, build, part, stage);
    if (is_new && identity.is_moved)
        bt_job_names_keep_given(db, build->id, identity.named_by);
    /* The same files may come again, and the sources be there this time. */
    if (stage->evidence)
        bt_evidence_write(store, build, stage->evidence);
    if (is_new)
        save_reports(db, identity.project_id, build, part);
    if (is_new && bt_equal(part->kind, "update")) {
        /* A new build lacks its job's names until it is read back. */
        g_autoptr(BtBuild) named = find_build(db, &identity, build->id);
        if (named)
            bt_merge_update_trailers(store, named, part);
    }
    return (BtReceipt){build->id, !is_new};
}

void bt_merge_revision(BtStore *store, const char *project, const BtRevision *revision)
{
    int64_t project_id = bt_merge_project(store, project);

    save_revision(store->db, project_id, revision);
    bt_commit_files_save(store->db, project_id, revision);
}
