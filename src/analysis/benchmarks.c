#include "analysis/benchmarks.h"

#include "analysis/stats.h"
#include "base/each.h"

#define USUAL_SECONDS 1e6 /* so that no minimum in seconds affects a scaled benchmark */
#define MIN_RATIO 1.1     /* less comes from where the linker happens to put the code */

typedef struct {
    guint row; /* in the job's history */
    double scale;
} Row;

struct BtBenchmarks {
    BtJobHistory *job, *scaled;
    GArray *rows;   /* Row, by the row in `scaled` */
    double *values; /* as they were, by that row and then by column */
};

static const Row *row_at(const BtBenchmarks *self, guint row)
{
    return &g_array_index(self->rows, Row, row);
}

static double *values_of(const BtBenchmarks *self, guint row)
{
    return self->values + (size_t)row * self->job->columns;
}

static void take_row(const BtBenchmarks *self, guint row)
{
    Row *it = &g_array_index(self->rows, Row, row);
    double *values = values_of(self, row);

    for (guint i = 0; i < self->job->columns; i++)
        values[i] = bt_step_value(self->job, BT_STEP_TEST, it->row, i);
    it->scale = USUAL_SECONDS / bt_median(values, self->job->columns);
    for (guint i = 0; i < self->job->columns; i++) {
        if (isnan(values[i]))
            continue;
        self->job->column[i].values[BT_STEP_TEST][it->row] = NAN;
        if (values[i] > 0 && isfinite(values[i] * it->scale))
            bt_job_history_set(self->scaled, BT_STEP_TEST, row, i, values[i] * it->scale);
    }
}

BtBenchmarks *bt_benchmarks_take(BtJobHistory *history)
{
    g_autoptr(GArray) rows = g_array_set_size(g_array_new(false, true, sizeof(Row)), 1);

    for (guint row = 1; row < bt_step_count(history, BT_STEP_TEST); row++) {
        if (bt_step_info(history, BT_STEP_TEST, row)->is_benchmark)
            g_array_append_vals(rows, &(Row){row}, 1);
    }
    if (rows->len == 1)
        return NULL;

    BtBenchmarks *self = g_new(BtBenchmarks, 1);
    *self = (BtBenchmarks){history, bt_job_history_new(history->columns), g_array_ref(rows),
                           g_new(double, (size_t)rows->len * history->columns)};
    self->scaled->is_time = true;
    self->scaled->first_ancestor = history->first_ancestor;
    for (guint i = 0; i < history->columns; i++) {
        const BtColumnData *it = &history->column[i];
        self->scaled->column[i] = (BtColumnData){.host = it->host,
                                                 .failed = it->failed,
                                                 .other_branch = it->other_branch,
                                                 .unloaded = it->unloaded};
    }
    for (guint row = 1; row < rows->len; row++)
        bt_job_history_add_step(self->scaled, BT_STEP_TEST,
                                bt_step_info(history, BT_STEP_TEST, row_at(self, row)->row)->key);
    for (guint row = 1; row < rows->len; row++)
        take_row(self, row);
    return self;
}

void bt_benchmarks_free(BtBenchmarks *benchmarks)
{
    for (guint row = 1; row < benchmarks->rows->len; row++) {
        for (guint i = 0; i < benchmarks->job->columns; i++) {
            if (!isnan(values_of(benchmarks, row)[i]))
                bt_job_history_set(benchmarks->job, BT_STEP_TEST, row_at(benchmarks, row)->row, i,
                                   values_of(benchmarks, row)[i]);
        }
    }
    bt_job_history_free(benchmarks->scaled);
    g_array_unref(benchmarks->rows);
    g_free(benchmarks->values);
    g_free(benchmarks);
}

BtJobHistory *bt_benchmarks_history(const BtBenchmarks *benchmarks)
{
    return benchmarks->scaled;
}

/* 0 for one that was added or removed. */
static double size_of(const BtFinding *finding)
{
    return fmax(fabs(log(finding->after / finding->before)), 0);
}

/* It has no parts yet. */
static BtFinding in_real_seconds(const BtBenchmarks *self, BtFinding it)
{
    const Row *row = row_at(self, it.row);

    it.kind = BT_STEP_TEST;
    it.row = row->row;
    it.key = it.source = bt_step_info(self->job, BT_STEP_TEST, row->row)->key;
    it.before /= row->scale;
    it.after /= row->scale;
    it.is_benchmark = true;
    it.summed = false;
    it.parts = NULL;
    return it;
}

static void add(BtFindings *out, GArray *list, BtFinding finding)
{
    finding.parts = g_array_new(false, false, sizeof(BtFindingPart));
    bt_findings_add(out, list, finding);
}

/* Where nearly all moved alike, the one that moved most like the whole represents them. */
static void add_common_move(const BtBenchmarks *self, BtFinding whole, BtFindings *out)
{
    double ratio = whole.after / whole.before, nearest = INFINITY;
    guint moved = 0;

    for (guint row = 1; row < self->rows->len; row++) {
        double before = bt_step_value(self->scaled, BT_STEP_TEST, row, whole.previous);
        double after = bt_step_value(self->scaled, BT_STEP_TEST, row, whole.until);
        double share = log(after / before) / log(ratio);
        moved += share > 0.5;
        if (share > 0.5 && fabs(share - 1) < nearest) {
            nearest = fabs(share - 1);
            whole.row = row;
            whole.before = before;
            whole.after = after;
        }
    }
    whole.others = moved - 1;
    if (moved > 0)
        add(out, out->findings, in_real_seconds(self, whole));
}

/* 0 for two that are reported as one finding. */
static int compare_events(const BtFinding *left, const BtFinding *right)
{
    return left->column != right->column
               ? BT_COMPARE(left->column, right->column)
               : BT_COMPARE(left->after > left->before, right->after > right->before);
}

static int most_significant_first(const void *a, const void *b)
{
    const BtFinding *left = a, *right = b;

    return compare_events(left, right)           ? compare_events(left, right)
           : left->current != right->current     ? BT_COMPARE(right->current, left->current)
           : left->uncertain != right->uncertain ? BT_COMPARE(left->uncertain, right->uncertain)
                                                 : BT_COMPARE(size_of(right), size_of(left));
}

void bt_benchmarks_add_findings(const BtBenchmarks *benchmarks, const BtFindings *found,
                                BtFindings *out)
{
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(BtFinding));
    BtFinding *first = NULL;

    BT_EACH (const BtFinding, it, found->findings) {
        if (it->kind == BT_STEP_BUILD && it->culprit_count > 0 && size_of(it) >= log(MIN_RATIO))
            add_common_move(benchmarks, *it, out);
    }
    BT_EACH (const BtFinding, it, found->steps) {
        if (size_of(it) < log(MIN_RATIO))
            continue;
        BtFinding step = in_real_seconds(benchmarks, *it);
        g_array_append_val(steps, step);
        add(out, out->steps, step);
    }
    g_array_sort(steps, most_significant_first);
    BT_EACH (const BtFinding, it, steps) {
        if (!first || compare_events(first, it) != 0) {
            add(out, out->findings, *it);
            first = &g_array_index(out->findings, BtFinding, out->findings->len - 1);
        } else if (first->others++ == 0) {
            first->next_key = g_string_chunk_insert_const(out->texts, it->key);
        }
    }
}
