#include "views/changes/history.h"

#include "base/digest.h"
#include "base/text.h"
#include "store/steps.h"

typedef struct {
    BtMatrix *matrix;
    const char *metric;
    bool counted_only;
    guint column;
    GHashTable *rows; /* by key, for a measurement */
    int64_t job_id;
    GArray *other_rows; /* the row for each id of the other job's steps */
} Filling;

static GHashTable *index_keys(const GPtrArray *keys)
{
    GHashTable *rows = g_hash_table_new(bt_text_hash, g_str_equal);

    for (guint row = 0; row < keys->len; row++) {
        if (keys->pdata[row])
            g_hash_table_insert(rows, keys->pdata[row], GUINT_TO_POINTER(row));
    }
    return rows;
}

static void put_measurement(const Filling *filling, const char *key, const BtMeasurement *all,
                            size_t count)
{
    guint row = GPOINTER_TO_UINT(g_hash_table_lookup(filling->rows, key));

    for (size_t i = 0; row && i < count; i++) {
        if (bt_equal(all[i].name, filling->metric) && !isnan(bt_measurement_number(&all[i])))
            bt_matrix_row(filling->matrix, row)[filling->column] = bt_measurement_number(&all[i]);
    }
}

static bool put_test(void *context, const BtTest *test)
{
    const Filling *filling = context;

    if (test->status == BT_TEST_PASSED || !filling->counted_only)
        put_measurement(filling, test->name, test->measurements, test->measurement_count);
    return true;
}

static void put_cells(const Filling *filling, BtStepKind kind, bool other, const GArray *cells)
{
    BtMatrix *matrix = filling->matrix;

    for (guint i = 0; i < cells->len; i++) {
        const BtCell *cell = &g_array_index(cells, BtCell, i);
        guint row = (guint)cell->step;

        if (row >= (other ? filling->other_rows->len : matrix->rows))
            continue; /* stored since the keys were read */
        row = other ? g_array_index(filling->other_rows, guint, row) : row;
        size_t at = (size_t)row * matrix->columns + filling->column;
        matrix->values[at] = cell->value;
        if (kind == BT_STEP_COMMAND)
            matrix->forms[at] = other ? -cell->form : cell->form;
        else if (kind == BT_STEP_SECTION)
            matrix->forms[row] = cell->form;
    }
}

/* Gives the other job's steps the rows of ours with the same keys, or new ones. */
static bool join_other_keys(const BtJobHistory *history, BtStepKind kind, GArray *other_rows,
                            GError **error)
{
    GPtrArray *keys = history->of[kind].keys;
    g_autoptr(GHashTable) rows = index_keys(keys);
    g_autoptr(GPtrArray) others =
        bt_store_step_keys(history->store, history->other_job_id, kind, error);

    for (guint id = 0; others && id < others->len; id++) {
        guint row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, bt_or(others->pdata[id], "")));
        if (!row) {
            row = keys->len;
            g_ptr_array_add(keys, g_strdup(others->pdata[id]));
        }
        g_array_append_val(other_rows, row);
    }
    return others != NULL;
}

static double own_value(const BtBuild *build, const char *metric)
{
    if (bt_equal(metric, "seconds"))
        return build->seconds;
    return bt_equal(metric, "warnings") ? (double)build->warnings : build->queue_seconds;
}

static bool fill_column(BtStore *store, const BtBuild *build, BtStepKind kind, Filling *filling,
                        GArray *cells, GError **error)
{
    if (filling->counted_only && !bt_store_counts_in(build, kind))
        return true;
    if (filling->rows)
        return bt_store_each_test(store, build, put_test, filling, error);
    if (kind == BT_STEP_BUILD) {
        if (!isnan(own_value(build, filling->metric)))
            filling->matrix->values[filling->column] = own_value(build, filling->metric);
        return true;
    }
    if (!bt_store_read_cells(store, build, kind, filling->metric, filling->counted_only, cells,
                             error))
        return false;
    put_cells(filling, kind, build->job_id != filling->job_id, cells);
    return true;
}

static bool load_matrix(BtJobHistory *history, BtStepKind kind, const GPtrArray *columns,
                        bool counted_only, GError **error)
{
    BtMatrix *matrix = &history->of[kind];
    bool has_column = bt_store_has_metric(kind, history->metric);
    bool measured = !has_column && kind == BT_STEP_TEST;
    bool has_steps = kind != BT_STEP_BUILD && (has_column || measured);
    g_autoptr(GArray) other_rows = g_array_new(false, false, sizeof(guint));

    if (!has_steps)
        matrix->keys = g_ptr_array_new_with_free_func(g_free);
    else if (!(matrix->keys = bt_store_step_keys(history->store, history->job_id, kind, error)))
        return false;
    if (has_steps && history->other_job_id && !join_other_keys(history, kind, other_rows, error))
        return false;
    if (kind == BT_STEP_BUILD && has_column)
        g_ptr_array_add(matrix->keys, g_strdup(""));

    size_t size = (size_t)(matrix->rows = matrix->keys->len) * (matrix->columns = columns->len);
    matrix->values = g_new(double, size);
    for (size_t i = 0; i < size; i++)
        matrix->values[i] = NAN;
    if (kind == BT_STEP_COMMAND || kind == BT_STEP_SECTION)
        matrix->forms = g_new0(int32_t, kind == BT_STEP_COMMAND ? size : matrix->rows);

    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(BtCell));
    g_autoptr(GHashTable) rows = measured ? index_keys(matrix->keys) : NULL;
    Filling filling = {matrix, history->metric, counted_only, 0, rows, history->job_id, other_rows};
    for (; size > 0 && filling.column < columns->len; filling.column++) {
        const GPtrArray *builds = columns->pdata[filling.column];
        for (guint i = builds->len; i-- > 0;) {
            if (!fill_column(history->store, builds->pdata[i], kind, &filling, cells, error))
                return false;
        }
    }
    return true;
}

static BtCommandRole role_of(const char *kind)
{
    if (bt_equal(kind, "compile"))
        return BT_ROLE_COMPILE;
    if (bt_equal(kind, "link"))
        return BT_ROLE_LINK;
    return kind && bt_command_encloses(kind) ? BT_ROLE_ENCLOSING : BT_ROLE_OTHER;
}

/* A command is what its newest form says. */
static bool load_roles(BtJobHistory *history, GError **error)
{
    const BtMatrix *commands = &history->of[BT_STEP_COMMAND];

    history->roles = g_new0(guint8, commands->rows);
    history->targets = g_new0(guint, commands->rows);
    if (commands->rows == 0)
        return true;

    g_autoptr(GArray) forms = bt_store_form_roles(history->store, history->job_id, error);
    g_autoptr(GArray) others =
        forms ? bt_store_form_roles(history->store, history->other_job_id, error) : NULL;
    g_autoptr(GHashTable) targets = index_keys(history->of[BT_STEP_TARGET].keys);
    for (guint row = 0; others && row < commands->rows; row++) {
        int32_t form = 0;
        for (guint column = commands->columns; !form && column-- > 0;)
            form = commands->forms[(size_t)row * commands->columns + column];
        const GArray *table = form < 0 ? others : forms;
        if (!form || (guint)ABS(form) >= table->len)
            continue;
        const BtFormRole *role = &g_array_index(table, BtFormRole, ABS(form));
        history->roles[row] = (guint8)role_of(role->kind);
        if (role->target)
            history->targets[row] = GPOINTER_TO_UINT(g_hash_table_lookup(targets, role->target));
    }
    return others != NULL;
}

BtJobHistory *bt_job_history_load(BtStore *store, const GPtrArray *columns, const char *metric,
                                  bool counted_only, GError **error)
{
    g_autoptr(BtJobHistory) history = g_new0(BtJobHistory, 1);
    const BtBuild *first = ((const GPtrArray *)columns->pdata[0])->pdata[0];
    const BtBuild *last = ((const GPtrArray *)columns->pdata[columns->len - 1])->pdata[0];

    history->store = store;
    history->job_id = last->job_id;
    history->other_job_id = first->job_id == last->job_id ? 0 : first->job_id;
    history->metric = metric;
    history->is_time = bt_equal(metric, "seconds") || bt_equal(metric, "cpu_seconds");
    history->columns = columns->len;
    history->pruned = g_new(bool, columns->len);
    for (guint i = 0; i < columns->len; i++)
        history->pruned[i] = ((const BtBuild *)((GPtrArray *)columns->pdata[i])->pdata[0])->pruned;
    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        if (!load_matrix(history, (BtStepKind)kind, columns, counted_only, error))
            return NULL;
    }
    if (!load_roles(history, error))
        return NULL;
    bt_job_history_mark_skipped(history);
    return g_steal_pointer(&history);
}

void bt_job_history_free(BtJobHistory *history)
{
    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        g_clear_pointer(&history->of[kind].keys, g_ptr_array_unref);
        g_free(history->of[kind].values);
        g_free(history->of[kind].forms);
    }
    g_free(history->roles);
    g_free(history->targets);
    g_free(history->cached);
    g_free(history->partial);
    g_free(history->pruned);
    g_free(history->target_partial);
    g_free(history);
}

char *bt_command_file(const BtJobHistory *history, guint row)
{
    g_autofree char *source =
        bt_store_step_source(history->store, history->job_id, (int32_t)row, NULL);

    return g_strdup(bt_or(source, history->of[BT_STEP_COMMAND].keys->pdata[row]));
}

double bt_real_value(const BtJobHistory *history, BtStepKind kind, guint row, guint column)
{
    size_t at = (size_t)row * history->columns + column;
    bool skipped = history->partial[column];

    if (kind == BT_STEP_COMMAND)
        skipped = history->roles[row] == BT_ROLE_ENCLOSING || bt_was_cached(history, row, column);
    else if (kind == BT_STEP_TARGET)
        skipped = history->target_partial[at];
    else if (kind == BT_STEP_TEST)
        skipped = false;
    return skipped ? NAN : history->of[kind].values[at];
}
