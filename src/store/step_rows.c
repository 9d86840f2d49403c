#include "store/step_rows.h"

#include "base/text.h"
#include "store/catalogue.h"
#include "store/header_rows.h"
#include "store/internal.h"
#include "store/metric.h"
#include "store/spooled_tests.h"
#include "store/target_rows.h"

static BtValue numbers_column(const BtStagedRow *row)
{
    return bt_blob(row->numbers, row->numbers_size);
}

static void write_sections(BtDb *db, BtBuild *build, const GArray *sections)
{
    g_autoptr(BtLoad) load = bt_db_load(db, "sections(build_id, position, step_id, start_ms, "
                                            "seconds, title_offset, depth, incomplete)");

    for (guint i = 0; i < sections->len; i++) {
        const BtStagedSection *section = &g_array_index(sections, BtStagedSection, i);
        bt_load_row(load, BT_VALUES(bt_int(build->id), bt_int(build->sections + i),
                                    bt_int(section->row.step->id),
                                    bt_start_column(section->row.start_ms, build->origin_ms),
                                    bt_real(section->seconds), bt_int(section->title_offset),
                                    bt_int(section->depth), bt_int(section->incomplete)));
    }
    build->sections += sections->len;
}

static void write_command(BtLoad *load, const BtBuild *build, const BtStagedCommand *command)
{
    enum { OWN_VALUES = 10 };
    const BtStagedRow *row = &command->row;
    BtValue values[OWN_VALUES + BT_COMMAND_METRICS] = {
        bt_int(build->id),
        bt_int(row->step->id),
        bt_int(build->commands + row->position),
        bt_start_column(row->start_ms, build->origin_ms),
        bt_int(command->size),
        bt_int(command->result),
        bt_int(row->command_template->id),
        numbers_column(row),
        bt_int(command->sources),
        bt_unless_zero(command->rewritten)};

    for (int i = 0; i < BT_COMMAND_METRICS; i++)
        values[OWN_VALUES + i] = bt_int(command->metrics[i]);
    bt_load_row(load, (BtValues){values, G_N_ELEMENTS(values)});
}

static void write_commands(BtDb *db, BtBuild *build, BtStage *stage)
{
    g_autofree char *metrics = bt_metric_columns("");
    g_autofree char *into = g_strdup_printf(
        "commands(build_id, step_id, position, start_ms, size, result, form_id, numbers, sources,"
        " rewritten, %s)",
        metrics);
    g_autoptr(BtLoad) load = bt_db_load(db, into);

    bt_staged_sort_by_step(stage->commands);
    for (guint i = 0; i < stage->commands->len; i++)
        write_command(load, build, &g_array_index(stage->commands, BtStagedCommand, i));
    build->commands += stage->commands->len;
}

static void write_tests(BtDb *db, BtBuild *build, GArray *tests)
{
    g_autoptr(BtLoad) load = bt_db_load(db, "tests(build_id, step_id, position, start_ms, seconds, "
                                            "output_blob, form_id, status, numbers, sources)");

    bt_staged_sort_by_step(tests);
    for (guint i = 0; i < tests->len; i++) {
        const BtStagedTest *test = &g_array_index(tests, BtStagedTest, i);
        const BtStagedRow *row = &test->row;
        bt_load_row(
            load,
            BT_VALUES(bt_int(build->id), bt_int(row->step->id),
                      bt_int(build->tests + row->position),
                      bt_start_column(row->start_ms, build->origin_ms), bt_real(test->seconds),
                      test->output ? bt_blob_column(test->output) : bt_int(test->output_blob),
                      bt_int(row->command_template->id), bt_int(test->status), numbers_column(row),
                      bt_int(test->sources)));
        build->tests_failed += test->status == BT_TEST_FAILED;
        build->tests_not_run += test->status == BT_TEST_NOT_RUN;
    }
    build->tests += tests->len;
}

static void write_diagnostics(BtDb *db, BtBuild *build, const GArray *diagnostics)
{
    g_autoptr(BtLoad) load = bt_db_load(db, "diagnostics(build_id, " BT_DIAGNOSTIC_COLUMNS ")");

    for (guint i = 0; i < diagnostics->len; i++) {
        const BtStagedDiagnostic *staged = &g_array_index(diagnostics, BtStagedDiagnostic, i);
        const BtDiagnostic *it = &staged->texts;
        bt_load_row(load,
                    BT_VALUES(bt_int(build->id), bt_int(build->errors + build->warnings),
                              bt_int(it->is_error), bt_int(it->source_line), bt_int(it->log_line),
                              bt_text(it->subproject), bt_text(it->source), bt_text(it->text),
                              bt_text(it->context), bt_text(it->target), bt_text(it->language),
                              bt_text(it->output), bt_text(it->output_type), bt_text(it->line),
                              bt_text(it->working_dir), bt_text(it->exit_condition),
                              bt_text(staged->labels)));
        ++*(it->is_error ? &build->errors : &build->warnings);
    }
}

/* Comes before the steps are counted in, since their positions follow the old ones. */
static void write_files(BtDb *db, const BtBuild *build, const GArray *files, const char *subproject)
{
    g_autoptr(BtLoad) load = bt_db_load(db, "files(build_id, owner_kind, owner_position, "
                                            "subproject, kind, name, type, size, sha1, blob_id)");

    for (guint i = 0; i < files->len; i++) {
        const BtStagedFile *file = &g_array_index(files, BtStagedFile, i);
        int64_t earlier = file->owner_kind == BT_STEP_TEST ? build->tests : build->commands;
        BtValue position =
            file->owner_kind == BT_STEP_BUILD ? bt_null() : bt_int(earlier + file->owner_position);
        bt_load_row(
            load, BT_VALUES(bt_int(build->id), bt_int(file->owner_kind), position,
                            bt_text(file->subproject ? bt_nonempty(file->subproject) : subproject),
                            bt_text(file->kind), bt_text(file->name), bt_text(file->type),
                            bt_int(file->size), bt_text(file->sha1), bt_blob_column(file->blob)));
    }
}

static void write_spooled_tests(BtDb *db, BtBuild *build, const BtStage *stage,
                                const char *subproject)
{
    BtStage *batch;

    for (int64_t offset = 0; (batch = bt_spooled_tests_next(db, stage, &offset)) != NULL;) {
        bt_blobs_write(batch->blobs, db);
        bt_catalogue_resolve(db, build, batch);
        write_files(db, build, batch->files, subproject);
        write_tests(db, build, batch->tests);
        bt_stage_free(batch);
    }
}

void bt_step_rows_write(BtDb *db, BtBuild *build, BtStage *stage, const char *subproject)
{
    if (stage->commands->len > 0)
        bt_db_ensure_partition(db, "commands", build->id);
    if (stage->tests->len > 0)
        bt_db_ensure_partition(db, "tests", build->id);
    bt_blobs_write(stage->blobs, db);
    bt_header_rows_gather(db, build, stage);
    bt_catalogue_resolve(db, build, stage);
    write_files(db, build, stage->files, subproject);
    write_sections(db, build, stage->sections);
    if (stage->targets->len > 0)
        bt_target_rows_write(db, build, stage);
    if (stage->commands->len > 0)
        write_commands(db, build, stage);
    write_tests(db, build, stage->tests);
    write_spooled_tests(db, build, stage, subproject);
    bt_header_rows_write(db, build, stage);
    write_diagnostics(db, build, stage->diagnostics);
}
