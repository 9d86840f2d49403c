#include "store/step_rows.h"

#include "base/text.h"
#include "store/catalogue.h"
#include "store/form.h"
#include "store/header_rows.h"
#include "store/internal.h"

/* Rows go in in key order, which fills pages and touches each once. */
static int by_step(const void *a, const void *b)
{
    const BtStagedRow *left = a, *right = b;

    if (left->step != right->step)
        return left->step->id < right->step->id ? -1 : 1;
    return left->position < right->position ? -1 : 1;
}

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

static int64_t known_or(int64_t value, int64_t fallback)
{
    return bt_known(value) ? value : fallback;
}

/* An object library links nothing: its objects are its product. */
static int64_t target_size(const BtStagedTarget *target)
{
    const char *cmake_type = bt_form_unpack(target->row.form->packed).field[BT_FORM_ROLE];
    bool is_object = bt_equal(bt_target_type(cmake_type), "object");

    return known_or(is_object ? target->compiled_size : target->linked_size, target->stated.size);
}

/* Adds to the row of a target that an earlier part built some of. False if there is none. What
 * is stated for a target with no commands is never added to what its commands took. */
static bool extend_target(BtDb *db, const BtBuild *build, const BtStagedTarget *target)
{
    bool described = bt_form_unpack(target->row.form->packed).field[BT_FORM_ROLE] != NULL;

    return bt_known(bt_db_query_int(
        db,
        "UPDATE targets SET commands = commands + $3, form_id = coalesce($4, form_id),"
        " duration_ms = CASE WHEN commands = 0 THEN coalesce($5, duration_ms)"
        " WHEN $3 = 0 THEN coalesce(duration_ms, $5)"
        " ELSE coalesce(duration_ms + $5, duration_ms, $5) END,"
        " cpu_ms = CASE WHEN commands = 0 THEN coalesce($6, cpu_ms)"
        " WHEN $3 = 0 THEN coalesce(cpu_ms, $6)"
        " ELSE coalesce(cpu_ms + $6, cpu_ms, $6) END,"
        " peak_rss = CASE WHEN peak_rss IS NULL OR peak_rss < $7 THEN $7 ELSE peak_rss END,"
        " size = coalesce($8, size), failed = CASE WHEN failed = 0 THEN $9 ELSE 1 END"
        " WHERE build_id = $1 AND step_id = $2 RETURNING position",
        BT_VALUES(bt_int(build->id), bt_int(target->row.step->id), bt_int(target->commands),
                  described ? bt_int(target->row.form->id) : bt_null(), bt_int(target->duration_ms),
                  bt_int(target->cpu_ms), bt_int(target->peak_rss), bt_int(target_size(target)),
                  bt_int(target->failed))));
}

static void write_targets(BtDb *db, BtBuild *build, const GArray *staged)
{
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(BtStagedTarget));
    bool has_some = build->targets > 0;

    for (guint i = 0; i < staged->len; i++) {
        BtStagedTarget target = g_array_index(staged, BtStagedTarget, i);

        target.duration_ms = known_or(target.duration_ms, target.stated.duration_ms);
        target.cpu_ms = known_or(target.cpu_ms, target.stated.cpu_ms);
        target.peak_rss = known_or(target.peak_rss, target.stated.peak_rss);
        if (!has_some || !extend_target(db, build, &target)) {
            target.row.position = (guint)build->targets++;
            g_array_append_val(targets, target);
        }
    }
    g_array_sort(targets, by_step);

    g_autoptr(BtLoad) load =
        bt_db_load(db, "targets(build_id, step_id, position, form_id, "
                       "commands, duration_ms, cpu_ms, peak_rss, size, failed)");
    for (guint i = 0; i < targets->len; i++) {
        const BtStagedTarget *target = &g_array_index(targets, BtStagedTarget, i);
        bt_load_row(load, BT_VALUES(bt_int(build->id), bt_int(target->row.step->id),
                                    bt_int(target->row.position), bt_int(target->row.form->id),
                                    bt_int(target->commands), bt_int(target->duration_ms),
                                    bt_int(target->cpu_ms), bt_int(target->peak_rss),
                                    bt_int(target_size(target)), bt_int(target->failed)));
    }
}

static void write_commands(BtDb *db, BtBuild *build, GArray *commands)
{
    g_autoptr(BtLoad) load =
        bt_db_load(db, "commands(build_id, step_id, position, start_ms, duration_ms, cpu_ms, "
                       "peak_rss, size, result, form_id, numbers)");

    g_array_sort(commands, by_step);
    for (guint i = 0; i < commands->len; i++) {
        const BtStagedCommand *command = &g_array_index(commands, BtStagedCommand, i);
        const BtStagedRow *row = &command->row;
        bt_load_row(load,
                    BT_VALUES(bt_int(build->id), bt_int(row->step->id),
                              bt_int(build->commands + row->position),
                              bt_start_column(row->start_ms, build->origin_ms),
                              bt_int(command->duration_ms), bt_int(command->cpu_ms),
                              bt_int(command->peak_rss), bt_int(command->size),
                              bt_int(command->result), bt_int(row->form->id), numbers_column(row)));
    }
    build->commands += commands->len;
}

static void write_tests(BtDb *db, BtBuild *build, GArray *tests)
{
    g_autoptr(BtLoad) load = bt_db_load(db, "tests(build_id, step_id, position, start_ms, seconds, "
                                            "output_blob, form_id, status, numbers)");

    g_array_sort(tests, by_step);
    for (guint i = 0; i < tests->len; i++) {
        const BtStagedTest *test = &g_array_index(tests, BtStagedTest, i);
        const BtStagedRow *row = &test->row;
        bt_load_row(load,
                    BT_VALUES(bt_int(build->id), bt_int(row->step->id),
                              bt_int(build->tests + row->position),
                              bt_start_column(row->start_ms, build->origin_ms),
                              bt_real(test->seconds), bt_blob_column(test->output),
                              bt_int(row->form->id), bt_int(test->status), numbers_column(row)));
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

/* Comes before the commands and tests are counted in, since its positions follow the old ones. */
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

void bt_step_rows_write(BtDb *db, BtBuild *build, BtStage *stage, const char *subproject)
{
    if (stage->commands->len > 0)
        bt_db_make_room(db, "commands", build->id);
    if (stage->tests->len > 0)
        bt_db_make_room(db, "tests", build->id);
    bt_blobs_write(stage->blobs, db);
    bt_header_rows_gather(db, build, stage);
    bt_catalogue_resolve(db, build, stage);
    write_files(db, build, stage->files, subproject);
    write_sections(db, build, stage->sections);
    write_targets(db, build, stage->targets);
    write_commands(db, build, stage->commands);
    write_tests(db, build, stage->tests);
    bt_header_rows_write(db, build, stage);
    write_diagnostics(db, build, stage->diagnostics);
}
