#include "analysis/renames.h"

#include "base/text.h"
#include "model/key.h"
#include "model/part.h"

#define ALIKE 0.15 /* as a logarithm */
enum { MAX_PAIRS_BY_VALUE = 10000 };

typedef struct {
    BtJobHistory *history;
    BtStepKind kind;
    guint *first, *last; /* the columns in which each row has a value; first > last for none */
    guint column;        /* the current one */
    guint stayed;        /* rows that it has in common with earlier ones */
    GArray *gone, *come; /* rows that ended before it and are not joined; those that begin in it */
} Renaming;

static const char *path_of(const Renaming *self, guint row)
{
    const BtStepInfo *step = bt_step_info(self->history, self->kind, row);

    return bt_or(step->source, step->key);
}

static const char *last_name(const Renaming *self, guint row)
{
    return bt_path_name(path_of(self, row));
}

static void join(Renaming *self, guint *old_row, guint *new_row)
{
    for (guint i = self->first[*old_row]; i <= self->last[*old_row]; i++) {
        BtColumnData *data = &self->history->column[i];
        if (!data->values[self->kind])
            continue;
        data->values[self->kind][*new_row] = data->values[self->kind][*old_row];
        data->values[self->kind][*old_row] = NAN;
        if (self->kind == BT_STEP_COMMAND) {
            BtCommandRun absent = data->runs[*new_row];
            data->runs[*new_row] = data->runs[*old_row];
            data->runs[*old_row] = absent;
        }
    }
    self->first[*new_row] = self->first[*old_row];
    *old_row = *new_row = 0;
}

static void drop_joined(GArray *rows)
{
    for (guint i = rows->len; i-- > 0;) {
        if (!g_array_index(rows, guint, i))
            g_array_remove_index_fast(rows, i);
    }
}

/* Joins the rows that have one name. `renames` gives the old name for a new one. */
static void join_by_name(Renaming *self, const char *(*name_of)(const Renaming *, guint),
                         GHashTable *renames)
{
    g_autoptr(GHashTable) gone = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < self->gone->len; i++) {
        guint *row = &g_array_index(self->gone, guint, i);
        const char *name = name_of(self, *row);
        /* Of two with one name, neither is known to be meant. */
        g_hash_table_insert(gone, (char *)name, g_hash_table_contains(gone, name) ? NULL : row);
    }
    for (guint i = 0; i < self->come->len; i++) {
        guint *row = &g_array_index(self->come, guint, i);
        const char *name = name_of(self, *row);
        guint *old_row = g_hash_table_lookup(
            gone, bt_or(renames ? g_hash_table_lookup(renames, name) : NULL, name));
        if (old_row && *old_row)
            join(self, old_row, row);
    }
    drop_joined(self->gone);
    drop_joined(self->come);
}

static double distance(const Renaming *self, guint old_row, guint new_row, guint previous)
{
    const BtJobHistory *history = self->history;
    const BtStepInfo *old = bt_step_info(history, self->kind, old_row);
    const BtStepInfo *new = bt_step_info(history, self->kind, new_row);

    if (self->last[old_row] != previous || old->role != new->role ||
        (self->kind == BT_STEP_SECTION && !old->parent != !new->parent))
        return INFINITY;
    return fabs(log(bt_step_value(history, self->kind, new_row, self->column) /
                    bt_step_value(history, self->kind, old_row, previous)));
}

/* A step that takes the place of one that cost as much changes nothing, whatever it is called. */
static void join_by_value(Renaming *self, guint previous)
{
    /* A section may be renamed and grow, but one that was split is not its larger half. */
    bool loosely = self->kind == BT_STEP_SECTION && self->come->len == self->gone->len;

    for (guint i = 0;
         i < self->come->len && self->come->len * (size_t)self->gone->len <= MAX_PAIRS_BY_VALUE;
         i++) {
        guint *row = &g_array_index(self->come, guint, i), *best = NULL;
        double least = loosely ? 4 * ALIKE : ALIKE;
        for (guint k = 0; k < self->gone->len; k++) {
            guint *old_row = &g_array_index(self->gone, guint, k);
            double off = *old_row ? distance(self, *old_row, *row, previous) : INFINITY;
            if (off < least) {
                least = off;
                best = old_row;
            }
        }
        if (best)
            join(self, best, row);
    }
    drop_joined(self->gone);
}

static void join_at_column(Renaming *self, guint previous)
{
    const GArray *touched = self->history->column[self->column].touched;
    g_autoptr(GHashTable) renames = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; touched && i < touched->len; i++) {
        const BtTouchedFile *file = &g_array_index(touched, BtTouchedFile, i);
        g_hash_table_insert(renames, (char *)file->path, (char *)file->old_path);
    }
    join_by_name(self, path_of, renames);
    if (self->kind != BT_STEP_TEST && self->kind != BT_STEP_TEMPLATE)
        join_by_name(self, last_name, NULL);
    /* Two incremental builds have few commands in common, and nothing was renamed. */
    if (self->kind != BT_STEP_COMMAND || self->stayed > self->come->len)
        join_by_value(self, previous);
}

static void join_kind(BtJobHistory *history, BtStepKind kind)
{
    guint rows = bt_step_count(history, kind), previous = history->first_ancestor;
    g_autofree guint *first = g_new(guint, rows);
    g_autofree guint *last = g_new0(guint, rows);
    g_autoptr(GArray) gone = g_array_new(false, false, sizeof(guint));
    g_autoptr(GArray) come = g_array_new(false, false, sizeof(guint));
    Renaming self = {history, kind, first, last, .gone = gone, .come = come};

    memset(first, 0xFF, rows * sizeof *first);
    for (guint i = history->first_ancestor; i < history->columns; i++) {
        for (guint row = 1; history->column[i].values[kind] && row < rows; row++) {
            if (!isnan(bt_recorded_value(history, kind, row, i))) {
                first[row] = MIN(first[row], i);
                last[row] = i;
            }
        }
    }
    for (self.column = previous + 1; self.column < history->columns; self.column++) {
        if (!history->column[self.column].values[kind])
            continue;
        g_array_set_size(come, 0);
        self.stayed = 0;
        for (guint row = 1; row < rows; row++) {
            self.stayed += first[row] < self.column && last[row] >= self.column;
            if (first[row] == self.column)
                g_array_append_val(come, row);
            else if (last[row] == previous && first[row] <= previous)
                g_array_append_val(gone, row);
        }
        if (come->len > 0 && gone->len > 0)
            join_at_column(&self, previous);
        /* Only a command can have been skipped for a while before it is built under its new name.
         */
        if (kind != BT_STEP_COMMAND)
            g_array_set_size(gone, 0);
        previous = self.column;
    }
}

void bt_join_renamed_steps(BtJobHistory *history)
{
    for (int kind = BT_STEP_SECTION; kind < BT_STEP_KINDS; kind++)
        join_kind(history, (BtStepKind)kind);
}
