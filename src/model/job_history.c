#include "model/job_history.h"

BtJobHistory *bt_job_history_new(guint columns)
{
    BtJobHistory *history = g_new0(BtJobHistory, 1);

    history->columns = columns;
    history->column = g_new0(BtColumnData, columns);
    history->texts = g_string_chunk_new(4096);
    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        history->steps[kind] = g_array_new(false, true, sizeof(BtStepInfo));
        bt_job_history_add_step(history, (BtStepKind)kind, "");
    }
    return history;
}

void bt_job_history_free(BtJobHistory *history)
{
    for (guint i = 0; i < history->columns; i++) {
        for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
            g_free(history->column[i].values[kind]);
            g_free(history->column[i].uncounted[kind]);
        }
        g_free(history->column[i].runs);
        g_clear_pointer(&history->column[i].touched, g_array_unref);
    }
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_array_unref(history->steps[kind]);
    g_clear_pointer(&history->owned, g_ptr_array_unref);
    g_string_chunk_free(history->texts);
    g_free(history->column);
    g_free(history);
}

guint bt_job_history_add_step(BtJobHistory *history, BtStepKind kind, const char *key)
{
    BtStepInfo step = {g_string_chunk_insert(history->texts, key)};

    return g_array_append_val(history->steps[kind], step)->len - 1;
}

static void set_in(double **values, guint rows, guint row, double value)
{
    if (!*values) {
        *values = g_new(double, rows);
        for (guint i = 0; i < rows; i++)
            (*values)[i] = NAN;
    }
    (*values)[row] = value;
}

void bt_job_history_set(BtJobHistory *history, BtStepKind kind, guint row, guint column,
                        double value)
{
    BtColumnData *data = &history->column[column];
    guint rows = bt_step_count(history, kind);

    if (kind == BT_STEP_COMMAND && !data->runs) {
        data->runs = g_new(BtCommandRun, rows);
        for (guint i = 0; i < rows; i++)
            data->runs[i] = (BtCommandRun){NAN, NAN, NAN, NAN, NAN, NAN};
    }
    set_in(&data->values[kind], rows, row, value);
}

void bt_job_history_set_uncounted(BtJobHistory *history, BtStepKind kind, guint row, guint column,
                                  double value)
{
    set_in(&history->column[column].uncounted[kind], bt_step_count(history, kind), row, value);
}
