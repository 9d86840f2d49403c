#include "store/samples.h"

#include "base/text.h"
#include "model/elapsed.h"
#include "model/key.h"
#include "model/part.h"
#include "store/build_row.h"
#include "store/command_template.h"
#include "store/metric.h"
#include "store/scope.h"
#include "store/spellings.h"

/* What follows the columns of a query for the values that count, of the step $2 of the job $1. */
static char *source_of(BtStepKind kind)
{
    const BtStepTable *rows = &bt_step_tables[kind];
    g_autofree char *failed =
        g_strconcat(rows->needs_whole_build ? " AND b.failed = 0" : "",
                    rows->needs_all_records ? " AND NOT " BT_SQL_LOST_RECORDS : "", NULL);

    if (!rows->table)
        return g_strconcat(" FROM builds b WHERE b.job_id = $1 AND $2 = 0", failed,
                           " ORDER BY b.id", NULL);
    return g_strdup_printf(
        " FROM builds b {CROSS JOIN %s r ON r.build_id = b.id AND %s AND r.step_id = $2}"
        " WHERE b.job_id = $1 AND %s%s ORDER BY b.id%s%s",
        rows->table, rows->of_kind, rows->counted, failed,
        kind == BT_STEP_SECTION ? ", r.start_ms" : "", kind == BT_STEP_TEST ? ", r.position" : "");
}

static int64_t find_step(BtDb *db, int64_t job_id, BtStepKind kind, const char *key)
{
    if (kind == BT_STEP_BUILD)
        return 0;

    static const char find[] = "SELECT id FROM steps WHERE job_id = $1 AND kind = $2 AND key = $3";
    g_autoptr(GString) steady = g_string_new(NULL);
    int64_t id = bt_db_query_int(db, find, BT_VALUES(bt_int(job_id), bt_int(kind), bt_text(key)));

    /* A test is found by any name that it has had. */
    if (bt_known(id) || kind != BT_STEP_TEST || !key || !bt_test_key(steady, key))
        return id;
    return bt_db_query_int(db, find, BT_VALUES(bt_int(job_id), bt_int(kind), bt_text(steady->str)));
}

bool bt_store_has_step(BtStore *store, int64_t job_id, BtStepKind kind, const char *key,
                       bool *found, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

    *found = bt_known(find_step(store->db, job_id, kind, key));
    if (!*found)
        bt_spellings_find(store->db, job_id, kind, key, keys);
    *found |= keys->len > 1;
    return bt_db_check(store->db, error);
}

static void add_sample(GArray *samples, BtSample sample)
{
    if (isnan(sample.value))
        return;
    if (samples->len &&
        g_array_index(samples, BtSample, samples->len - 1).build_id == sample.build_id)
        g_array_set_size(samples, samples->len - 1);
    g_array_append_val(samples, sample);
}

static void read_column(BtDb *db, const char *sql, BtValues step, double unit, GArray *samples)
{
    g_autoptr(BtRows) rows = bt_db_query(db, sql, step);

    while (bt_rows_next(rows)) {
        int64_t build_id = bt_rows_int(rows);
        add_sample(samples, (BtSample){build_id, bt_rows_real(rows) / unit});
    }
}

static void read_section(BtDb *db, const char *source, BtValues step, GArray *samples)
{
    g_autofree char *sql =
        g_strconcat("SELECT b.id, b.origin_ms, r.start_ms, r.seconds, r.incomplete", source, NULL);
    g_autoptr(BtRows) rows = bt_db_query(db, sql, step);
    bool more = bt_rows_next(rows);

    for (int64_t next = more ? bt_rows_int(rows) : 0; more;) {
        int64_t build_id = next;
        BtElapsed elapsed = {0};
        bool ended = true, timed = false;

        do {
            int64_t start_ms = bt_rows_start(rows, bt_rows_int(rows));
            double seconds = bt_rows_real(rows);

            bt_elapsed_add(&elapsed, start_ms, seconds);
            timed |= !isnan(seconds);
            ended &= !bt_rows_bool(rows);
        } while ((more = bt_rows_next(rows)) && (next = bt_rows_int(rows)) == build_id);
        add_sample(samples, (BtSample){build_id, ended && timed ? elapsed.seconds : NAN});
    }
}

/* A CTest build has no sections, but its stages serve as such. Adds those of the builds that
 * failed, or of those that did not. */
static void read_stage(BtDb *db, int64_t job_id, const char *key, bool failed, GArray *samples)
{
    if (!key || !g_strv_contains(bt_stage_titles, key))
        return;
    g_autofree char *kind = g_ascii_strdown(key, -1);
    g_autoptr(BtRows) rows =
        bt_db_query(db,
                    "SELECT b.id, p.start_ms, p.end_ms - p.start_ms FROM builds b"
                    " {CROSS JOIN parts p ON p.build_id = b.id AND p.kind = $2} WHERE b.job_id = $1"
                    " AND b.sections = 0 AND b.failed = $3 AND p.end_ms >= p.start_ms"
                    " ORDER BY b.id, p.start_ms",
                    BT_VALUES(bt_int(job_id), bt_text(kind), bt_int(failed)));
    BtElapsed elapsed = {0};

    for (int64_t previous = 0; bt_rows_next(rows);) {
        int64_t build_id = bt_rows_int(rows);
        int64_t start_ms = bt_rows_int(rows);

        if (build_id != previous)
            elapsed = (BtElapsed){0};
        previous = build_id;
        bt_elapsed_add(&elapsed, start_ms, bt_ms_to_seconds(bt_rows_int(rows)));
        add_sample(samples, (BtSample){build_id, elapsed.seconds});
    }
}

static void read_measurement(BtDb *db, const char *source, BtValues step, const char *name,
                             GArray *samples)
{
    g_autoptr(BtCommandTemplateReader) command_templates = bt_command_template_reader_new();
    g_autofree char *templates_sql =
        g_strdup_printf("SELECT id, " BT_TEMPLATE_COLUMNS
                        " FROM (SELECT DISTINCT form_id FROM (SELECT r.form_id%s) a) u"
                        " {CROSS JOIN forms f ON f.job_id = $1 AND f.id = u.form_id}",
                        source);
    g_autofree char *sql = g_strconcat("SELECT b.id, r.form_id, r.numbers", source, NULL);

    g_autoptr(BtRows) template_rows = bt_db_query(db, templates_sql, step);
    while (bt_rows_next(template_rows))
        bt_command_template_reader_add(command_templates, template_rows);

    g_autoptr(BtRows) rows = bt_db_query(db, sql, step);
    while (bt_rows_next(rows)) {
        int64_t build_id = bt_rows_int(rows);
        int64_t template_id = bt_rows_int(rows);
        BtCommand any; /* a test's command template reads as that of a command with no outputs */
        bt_command_template_read_command(command_templates, template_id,
                                         &(BtCommandTemplate){{NULL}}, BT_UNKNOWN,
                                         bt_rows_blob(rows), &any);
        for (size_t i = 0; i < any.measurement_count; i++) {
            if (bt_equal(any.measurements[i].name, name))
                add_sample(samples,
                           (BtSample){build_id, bt_measurement_number(&any.measurements[i])});
        }
    }
}

static void refuse_metric(BtDb *db, BtStepKind kind, const char *metric)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    bt_metric_column_names(kind, names);
    g_ptr_array_add(names, NULL);
    g_autofree char *choice = g_strjoinv(", ", (char **)names->pdata);
    bt_db_fail(db, BT_ERROR_USAGE, "a %s has no metric '%s'; choose from %s",
               bt_step_kind_names[kind], metric, choice);
}

static void read_samples(BtDb *db, int64_t job_id, BtStepKind kind, const char *key,
                         const char *metric, GArray *samples)
{
    g_autofree char *source = source_of(kind);
    const BtMetricColumn *column = bt_metric_column(kind, metric);
    BtValues step = BT_VALUES(bt_int(job_id), bt_int(find_step(db, job_id, kind, key)));
    if (column && kind == BT_STEP_SECTION) {
        read_section(db, source, step, samples);
        read_stage(db, job_id, key, false, samples);
    } else if (column) {
        g_autofree char *sql = g_strconcat("SELECT b.id, ", column->expression, source, NULL);
        read_column(db, sql, step, column->unit, samples);
    } else if (kind == BT_STEP_COMMAND || kind == BT_STEP_TEST) {
        read_measurement(db, source, step, metric, samples);
    } else {
        refuse_metric(db, kind, metric);
    }
}

static int by_build(const void *a, const void *b)
{
    return BT_COMPARE(((const BtSample *)a)->build_id, ((const BtSample *)b)->build_id);
}

GArray *bt_store_find_samples(BtStore *store, int64_t job_id, BtStepKind kind, const char *key,
                              const char *metric, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(BtSample));
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

    bt_db_begin(store->db, BT_DB_READ);
    job_id = bt_scope_job(store, job_id);
    bt_spellings_find(store->db, job_id, kind, key, keys);
    for (guint i = 0; i < keys->len; i++)
        read_samples(store->db, job_id, kind, keys->pdata[i], metric, samples);
    g_array_sort(samples, by_build);
    return bt_db_end(store->db, error) ? g_steal_pointer(&samples) : NULL;
}

static char *failures_sql(BtStepKind kind)
{
    const BtStepTable *rows = &bt_step_tables[kind];

    if (!rows->table)
        return g_strdup("SELECT id FROM builds WHERE job_id = $1 AND $2 = 0 AND failed <> 0");
    /* A test that was not run does not count either, but it has not failed. */
    const char *passed = kind == BT_STEP_TEST      ? "r.status <> 1"
                         : rows->needs_whole_build ? "b.failed = 0"
                                                   : rows->counted;
    return g_strdup_printf(
        "SELECT DISTINCT b.id FROM builds b {CROSS JOIN %s r ON r.build_id = b.id"
        " AND %s AND r.step_id = $2} WHERE b.job_id = $1 AND NOT (%s)",
        rows->table, rows->of_kind, passed);
}

GArray *bt_store_find_failures(BtStore *store, int64_t job_id, BtStepKind kind, const char *key,
                               GError **error)
{
    g_autoptr(GArray) failures = g_array_new(false, false, sizeof(BtSample));
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *sql = failures_sql(kind);

    bt_db_begin(store->db, BT_DB_READ);
    job_id = bt_scope_job(store, job_id);
    bt_spellings_find(store->db, job_id, kind, key, keys);
    for (guint i = 0; i < keys->len; i++) {
        int64_t step = find_step(store->db, job_id, kind, keys->pdata[i]);
        g_autoptr(BtRows) rows =
            bt_db_query(store->db, sql, BT_VALUES(bt_int(job_id), bt_int(step)));

        while (bt_rows_next(rows)) {
            BtSample failure = {bt_rows_int(rows), NAN};
            g_array_append_val(failures, failure);
        }
    }
    if (kind == BT_STEP_SECTION)
        read_stage(store->db, job_id, key, true, failures);
    return bt_db_end(store->db, error) ? g_steal_pointer(&failures) : NULL;
}
