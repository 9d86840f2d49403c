#include "store/part_write.h"

#include "base/limits.h"
#include "base/text.h"
#include "store/build_row.h"
#include "store/build_tables.h"
#include "store/internal.h"
#include "store/step_merge.h"
#include "store/template.h"

#include <string.h>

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
        build->seconds = part->merge == BT_MERGE_UNATTACHED ? fmax(build->seconds, part->seconds)
                                                            : part->seconds;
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
    bt_build_set_text(&build->commit, part->revision.sha);
    bt_build_set_text(&build->branch, part->branch);
    bt_build_set_text(&build->spec, part->spec);
    bt_build_set_text(&build->pipeline_id, part->pipeline_id);
    bt_build_set_text(&build->url, part->url);
    bt_build_set_text(&build->runner, part->runner);
    /* Some parts describe the machine and some only name it. */
    if (strlen(bt_or(part->host, "")) > strlen(bt_or(build->host, "")))
        bt_build_set_text(&build->host, part->host);
    /* Stored templates refer to these, so they never change. */
    if (!build->source_dir)
        bt_build_set_text(&build->source_dir, stage->source_dir);
    if (!build->binary_dir)
        bt_build_set_text(&build->binary_dir, stage->binary_dir);
    if (bt_known(part->exit_code) && (!bt_known(build->exit_code) || build->exit_code == 0))
        build->exit_code = part->exit_code;
    build->was_default |= part->branch && bt_equal(part->branch, part->default_branch);
    build->failed |= part->failed;
    build->finished |= part->finishes;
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
              BT_VALUES(bt_int(build_id), bt_part_digest_column(part), bt_text(part->kind),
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

void bt_part_write(BtStore *store, BtBuild *build, const BtPart *part, BtStage *stage)
{
    BtDb *db = store->db;
    const BtBlob *log =
        bt_nonempty(part->log) ? bt_blobs_add(stage->blobs, part->log, strlen(part->log)) : NULL;
    const char *const *subprojects = part->subprojects;
    bool of_one = subprojects && subprojects[0] && !subprojects[1];
    bool has_several_inputs = build->id > 0 || part->merge == BT_MERGE_UNATTACHED;

    apply_part(build, part, stage);
    bt_build_row_save(db, build);
    bt_step_merge(store, build, stage, of_one ? subprojects[0] : NULL);
    if (has_several_inputs)
        check_steps(db, build);
    save_part(db, build->id, part, log);
    if (isnan(part->seconds) && part->merge != BT_MERGE_UNATTACHED && bt_known(part->end_ms))
        add_up_parts(db, build);
    build->failed |= build->errors > 0;
    bt_build_row_save_totals(db, build);
    /* A late part adds to the totals only: some of the detail would look like all of it. */
    if (build->pruned)
        bt_build_tables_prune(db, build->id, NULL);
}
