#include "store/steps.h"

#include "store/command_template.h"
#include "store/ids.h"
#include "store/metric.h"
#include "store/scope.h"

#include <string.h>

/* Joins the rows `r` of build $1 to their steps `s`, given the job $2 and the kind $3. */
#define WITH_STEPS                                                                                 \
    " r {CROSS JOIN steps s ON s.job_id = $2 AND s.kind = $3 AND s.id = r.step_id}"                \
    " WHERE r.build_id = $1"

#define TEMPLATES_OF(rows)                                                                         \
    "SELECT id, " BT_TEMPLATE_COLUMNS " FROM (SELECT DISTINCT form_id FROM " rows                  \
    " r WHERE build_id = $1) u {CROSS JOIN forms f ON f.job_id = $2 AND f.id = u.form_id}"

/* Begins the transaction that keeps the command templates consistent with the rows that use them.
 */
static BtCommandTemplateReader *begin_reading(BtDb *db, const BtBuild *build, const char *sql,
                                              BtValues values)
{
    BtCommandTemplateReader *command_templates = bt_command_template_reader_new();

    bt_db_begin(db, BT_DB_READ);
    bt_command_template_reader_set_folders(command_templates, build->source_dir, build->binary_dir);
    g_autoptr(BtRows) rows = bt_db_query(db, sql, values);
    while (bt_rows_next(rows))
        bt_command_template_reader_add(command_templates, rows);
    return command_templates;
}

/* Selects the metrics of the row `r`, and then what `rest` goes on to. */
static BtRows *query_metrics(BtDb *db, const char *rest, BtValues values)
{
    g_autofree char *metrics = bt_metric_columns("r.");
    g_autofree char *sql = g_strconcat("SELECT ", metrics, ", ", rest, NULL);

    return bt_db_query(db, sql, values);
}

static bool end_reading(BtDb *db, BtRows *rows, GError **error)
{
    bt_rows_free(rows);
    return bt_db_end(db, error);
}

bool bt_store_each_section(BtStore *store, const BtBuildFilter *filter, BtSectionVisitor visit,
                           void *context, GError **error)
{
    g_autoptr(BtSql) sql = bt_sql_new(
        "SELECT b.id, b.origin_ms, r.start_ms, s.key, r.title_offset, r.depth, r.seconds,"
        " r.incomplete FROM builds b {CROSS JOIN sections r ON r.build_id = b.id}"
        " {CROSS JOIN steps s ON s.job_id = b.job_id AND s.id = r.step_id");

    bt_sql_add(sql, " AND s.kind = ?} WHERE 1 = 1", bt_int(BT_STEP_SECTION));
    bt_sql_add(sql, " AND b.id = ?", bt_unless_zero(filter->id));
    bt_sql_add(sql, " AND b.job_id = ?", bt_unless_zero(filter->job_id));
    bt_scope_add_for_build(store, sql);
    g_string_append(sql->text, " ORDER BY b.start_ms, b.id, r.position");

    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    for (bool more = true; more && bt_rows_next(rows);) {
        BtSection section;
        int64_t build_id = bt_rows_int(rows);
        section.start_ms = bt_rows_start(rows, bt_rows_int(rows));
        section.key = bt_rows_text(rows);
        section.title = section.key + strnlen(section.key, (size_t)bt_rows_int(rows));
        section.depth = (int)bt_rows_int(rows);
        section.seconds = bt_rows_real(rows);
        section.incomplete = bt_rows_bool(rows);
        more = visit(context, build_id, &section);
    }
    return bt_db_check(store->db, error);
}

bool bt_store_each_target(BtStore *store, const BtBuild *build, BtTargetVisitor visit,
                          void *context, GError **error)
{
    BtValue values[] = {bt_int(build->id), bt_int(build->job_id), bt_int(BT_STEP_TARGET)};
    g_autoptr(BtCommandTemplateReader) command_templates =
        begin_reading(store->db, build, TEMPLATES_OF("targets"), (BtValues){values, 2});
    BtRows *rows = query_metrics(store->db,
                                 "s.key, r.position, r.commands, r.size, r.failed, r.form_id"
                                 " FROM targets" WITH_STEPS " ORDER BY r.position",
                                 (BtValues){values, 3});

    for (bool more = true; more && bt_rows_next(rows);) {
        BtTarget target = {NULL};
        for (const BtMetric *metric = bt_metrics; metric->column; metric++)
            bt_target_set(&target, metric, bt_rows_int(rows));
        target.name = bt_rows_text(rows);
        target.position = bt_rows_int(rows);
        target.commands = bt_rows_int(rows);
        target.size = bt_rows_int(rows);
        target.failed = bt_rows_bool(rows);
        bt_command_template_read_target(command_templates, bt_rows_int(rows), &target);
        more = visit(context, &target);
    }
    return end_reading(store->db, rows, error);
}

#define COMMANDS_FROM(rows)                                                                        \
    "s.key, coalesce(s.name, s.key), s.source, r.position, r.start_ms,"                            \
    " r.result, r.sources, r.rewritten, r.size, r.form_id, r.numbers FROM " rows WITH_STEPS
#define BY_DURATION " ORDER BY duration_ms DESC NULLS LAST, position"
#define SLOWEST(limit) "(SELECT * FROM commands WHERE build_id = $1" BY_DURATION " LIMIT " limit ")"

static bool read_commands(BtStore *store, const BtBuild *build,
                          BtCommandTemplateReader *command_templates, BtRows *rows,
                          BtCommandVisitor visit, void *context, GError **error)
{
    for (bool more = true; more && bt_rows_next(rows);) {
        BtCommand command = BT_COMMAND_INIT;
        BtCommandTemplate step;
        for (const BtMetric *metric = bt_metrics; metric->column; metric++)
            bt_command_set(&command, metric, bt_rows_int(rows));
        command.key = bt_rows_text(rows);
        step.field[BT_TEMPLATE_NAME] = bt_rows_text(rows);
        step.field[BT_TEMPLATE_SOURCE] = bt_rows_text(rows);
        command.position = bt_rows_int(rows);
        command.start_ms = bt_rows_start(rows, build->origin_ms);
        command.result = bt_rows_int(rows);
        command.sources = bt_rows_int(rows);
        command.rewritten = bt_known(bt_rows_int(rows));
        int64_t size = bt_rows_int(rows);
        int64_t template_id = bt_rows_int(rows);
        bt_command_template_read_command(command_templates, template_id, &step, size,
                                         bt_rows_blob(rows), &command);
        more = visit(context, &command);
    }
    return end_reading(store->db, rows, error);
}

bool bt_store_each_command(BtStore *store, const BtBuild *build, int64_t slowest,
                           BtCommandVisitor visit, void *context, GError **error)
{
    BtValue id = bt_int(build->id), job = bt_int(build->job_id), kind = bt_int(BT_STEP_COMMAND);
    g_autoptr(BtCommandTemplateReader) command_templates =
        slowest > 0 ? begin_reading(store->db, build, TEMPLATES_OF(SLOWEST("$3")),
                                    BT_VALUES(id, job, bt_int(slowest)))
                    : begin_reading(store->db, build, TEMPLATES_OF("commands"), BT_VALUES(id, job));
    BtRows *rows = slowest > 0
                       ? query_metrics(store->db, COMMANDS_FROM(SLOWEST("$4")) BY_DURATION,
                                       BT_VALUES(id, job, kind, bt_int(slowest)))
                       : query_metrics(store->db, COMMANDS_FROM("commands") " ORDER BY r.position",
                                       BT_VALUES(id, job, kind));

    return read_commands(store, build, command_templates, rows, visit, context, error);
}

#define BETWEEN(from, to)                                                                          \
    "(SELECT * FROM commands WHERE build_id = $1 AND position >= " from " AND position < " to ")"

bool bt_store_each_command_between(BtStore *store, const BtBuild *build, int64_t from, int64_t to,
                                   BtCommandVisitor visit, void *context, GError **error)
{
    BtValue id = bt_int(build->id), job = bt_int(build->job_id), kind = bt_int(BT_STEP_COMMAND);
    BtValue low = bt_int(MIN(from, INT32_MAX)), high = bt_int(MIN(to, INT32_MAX));
    g_autoptr(BtCommandTemplateReader) command_templates = begin_reading(
        store->db, build, TEMPLATES_OF(BETWEEN("$3", "$4")), BT_VALUES(id, job, low, high));
    BtRows *rows =
        query_metrics(store->db, COMMANDS_FROM(BETWEEN("$4", "$5")) " ORDER BY r.position",
                      BT_VALUES(id, job, kind, low, high));

    return read_commands(store, build, command_templates, rows, visit, context, error);
}

GHashTable *bt_store_find_command_ids(BtStore *store, int64_t job_id, GError **error)
{
    g_autoptr(GHashTable) ids = bt_ids_of_keys(store->db, job_id, BT_STEP_COMMAND);

    return bt_db_check(store->db, error) ? g_steal_pointer(&ids) : NULL;
}

GArray *bt_store_find_other_commands(BtStore *store, const BtBuild *build, const char *const *kinds,
                                     GError **error)
{
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(BtSql) sql = bt_sql_new("SELECT position FROM commands");

    bt_sql_add(sql, " WHERE build_id = ?", bt_int(build->id));
    bt_sql_add(sql, " AND form_id IN (SELECT id FROM forms WHERE job_id = ?",
               bt_int(build->job_id));
    for (; *kinds; kinds++)
        bt_sql_add(sql, " AND role <> ?", bt_text(*kinds));
    g_string_append(sql->text, ") ORDER BY position");

    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        int64_t position = bt_rows_int(rows);
        g_array_append_val(positions, position);
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&positions) : NULL;
}

bool bt_store_each_test(BtStore *store, const BtBuild *build, BtTestVisitor visit, void *context,
                        GError **error)
{
    BtValue values[] = {bt_int(build->id), bt_int(build->job_id), bt_int(BT_STEP_TEST)};
    g_autoptr(BtCommandTemplateReader) command_templates =
        begin_reading(store->db, build, TEMPLATES_OF("tests"), (BtValues){values, 2});
    BtRows *rows = bt_db_query(
        store->db,
        "SELECT s.key, coalesce(s.name, s.key), r.position, r.start_ms, r.seconds,"
        " r.output_blob, r.sources, r.status, r.form_id, r.numbers FROM tests" WITH_STEPS
        " ORDER BY r.position",
        (BtValues){values, 3});

    for (bool more = true; more && bt_rows_next(rows);) {
        BtTest test = {0};
        test.key = bt_rows_text(rows);
        test.name = bt_rows_text(rows);
        test.position = bt_rows_int(rows);
        test.start_ms = bt_rows_start(rows, build->origin_ms);
        test.seconds = bt_rows_real(rows);
        test.output_blob = bt_rows_int(rows);
        test.sources = bt_rows_int(rows);
        test.status = (BtTestStatus)bt_rows_int(rows);
        int64_t template_id = bt_rows_int(rows);
        bt_command_template_read_test(command_templates, template_id, bt_rows_blob(rows), &test);
        more = visit(context, &test);
    }
    return end_reading(store->db, rows, error);
}

bool bt_store_each_diagnostic(BtStore *store, const BtBuild *build, BtDiagnosticVisitor visit,
                              void *context, GError **error)
{
    g_autoptr(BtRows) rows = bt_db_query(store->db,
                                         "SELECT " BT_DIAGNOSTIC_COLUMNS
                                         " FROM diagnostics WHERE build_id = $1 ORDER BY position",
                                         BT_VALUES(bt_int(build->id)));

    for (bool more = true; more && bt_rows_next(rows);) {
        BtDiagnostic it;
        const char **texts[] = {&it.subproject, &it.source,      &it.text,          &it.context,
                                &it.target,     &it.language,    &it.output,        &it.output_type,
                                &it.line,       &it.working_dir, &it.exit_condition};
        it.position = bt_rows_int(rows);
        it.is_error = bt_rows_bool(rows);
        it.source_line = bt_rows_int(rows);
        it.log_line = bt_rows_int(rows);
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            *texts[i] = bt_rows_text(rows);
        g_auto(GStrv) labels = bt_template_to_list(bt_rows_text(rows));
        it.labels = (const char *const *)labels;
        more = visit(context, &it);
    }
    return bt_db_check(store->db, error);
}
