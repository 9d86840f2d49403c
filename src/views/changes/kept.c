#include "views/changes/kept.h"

#include "base/each.h"
#include "base/link.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "store/kept_findings.h"
#include "views/changes/cells.h"

#include <stddef.h>

/* Times alone may date a change this many commits off. */
enum { NEAR = 2 };

/* clang-format off */
#define TEXT(name) {#name, offsetof(BtFindingRow, name)}
/* clang-format on */
static const struct {
    const char *name;
    size_t offset;
} texts[] = {TEXT(id),      TEXT(key),   TEXT(commit),      TEXT(previous_commit),
             TEXT(subject), TEXT(url),   TEXT(flags),       TEXT(file),
             TEXT(target),  TEXT(parts), TEXT(explanation), TEXT(accepted)};

json_t *bt_finding_to_json(const BtFindingRow *row)
{
    json_t *suspects = json_array();
    json_t *it =
        json_pack("{ss ss sb sb sb sb sI so}", "step", bt_step_kind_names[row->kind], "cause",
                  bt_cause_names[row->cause], "measured", bt_equal(row->basis, bt_basis_name(true)),
                  "summed", row->summed, "worse", row->worse, "current", row->current, "start_ms",
                  (json_int_t)row->start_ms, "suspects", suspects);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        bt_json_set_text(it, texts[i].name, G_STRUCT_MEMBER(const char *, row, texts[i].offset));
    for (char **suspect = row->suspects; *suspect; suspect++)
        json_array_append_new(suspects, json_string(*suspect));
    if (!isnan(row->before))
        json_object_set_new(it, "before", json_real(row->before));
    if (!isnan(row->after))
        json_object_set_new(it, "after", json_real(row->after));
    return it;
}

static const BtBuild *build_at(const BtBranchHistory *branch_history, guint column)
{
    return bt_point_build(&g_array_index(branch_history->points, BtPoint, column));
}

/* 0, which no change can be at, if the branch history lacks it. */
static guint find_column(const BtBranchHistory *branch_history, const char *commit,
                         int64_t start_ms)
{
    for (guint i = 0; i < branch_history->points->len; i++) {
        const BtBuild *build = build_at(branch_history, i);
        if (commit ? bt_equal(build->commit, commit) : build->start_ms == start_ms)
            return i;
    }
    return 0;
}

static BtFindingRow *row_of(const json_t *it, const BtBranchHistory *branch_history)
{
    guint column = find_column(branch_history, bt_json_text(it, "commit"),
                               json_integer_value(json_object_get(it, "start_ms")));
    const char *previous = bt_json_text(it, "previous_commit");
    const json_t *suspects = json_object_get(it, "suspects");
    int kind = bt_word_index(bt_step_kind_names, bt_or(bt_json_text(it, "step"), ""));
    BtCause cause = BT_CAUSE_CODE;

    if (column == 0 || kind < 0)
        return NULL;
    while (cause < BT_CAUSE_UNKNOWN && !bt_equal(bt_cause_names[cause], bt_json_text(it, "cause")))
        cause++;
    BtFindingRow *row = g_new(BtFindingRow, 1);
    *row = (BtFindingRow){
        .kind = (BtStepKind)kind,
        .cause = cause,
        .basis = bt_basis_name(json_is_true(json_object_get(it, "measured"))),
        .summed = json_is_true(json_object_get(it, "summed")),
        .worse = json_is_true(json_object_get(it, "worse")),
        .current = json_is_true(json_object_get(it, "current")),
        .before = bt_json_number(json_object_get(it, "before")),
        .after = bt_json_number(json_object_get(it, "after")),
        .from = column,
        .until = column,
        .build_id = build_at(branch_history, column)->id,
        .previous_build_id =
            build_at(branch_history,
                     previous ? find_column(branch_history, previous, 0) : column - 1)
                ->id,
        .start_ms = build_at(branch_history, column)->start_ms,
        .log_url = bt_web_link(build_at(branch_history, column)->url),
        .suspects = g_new0(char *, json_array_size(suspects) + 1),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        G_STRUCT_MEMBER(char *, row, texts[i].offset) = g_strdup(bt_json_text(it, texts[i].name));
    char **needed[] = {&row->id, &row->key, &row->explanation};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        *needed[i] = *needed[i] ? *needed[i] : g_strdup("");
    /* It is written out as JSON, and came from a file. */
    g_autoptr(json_t) parts = bt_json_parse_own(row->parts);
    g_free(row->parts);
    row->parts = json_is_array(parts) ? bt_json_dump(parts) : g_strdup("[]");
    for (size_t i = 0; i < json_array_size(suspects); i++)
        row->suspects[i] = g_strdup(bt_or(json_string_value(json_array_get(suspects, i)), ""));
    return row;
}

static bool is_near(const BtFindingRow *a, const BtFindingRow *b)
{
    return a->from == b->from || (a->worse == b->worse && abs((int)a->from - (int)b->from) <= NEAR);
}

static bool is_replaced(const BtFindingRow *row, const BtBranchHistory *branch_history,
                        const GPtrArray *kept, int64_t settled_ms)
{
    const BtBuild *previous = build_at(branch_history, MAX(row->from, 1) - 1);

    if (row->gradual)
        return false;
    /* Only a job that was merged has pruned builds or kept findings after `settled_ms`. */
    if (row->start_ms > settled_ms && !(previous->pruned && previous->start_ms > settled_ms)) {
        BT_EACH_POINTER (const BtFindingRow, it, kept) {
            if (!row->of_step && it->start_ms > settled_ms && is_near(it, row))
                return true;
        }
        return false;
    }
    /* The few old builds that still have detail are far apart, so they cannot date a change. */
    if (row->kind > BT_STEP_SECTION)
        return true;
    if (row->of_step)
        return false;
    BT_EACH_POINTER (const BtFindingRow, it, kept) {
        if (is_near(it, row))
            return true;
    }
    return row->summed || bt_equal(row->basis, bt_basis_name(true));
}

static bool is_fine(const json_t *part)
{
    return bt_word_index(bt_step_kind_names, bt_or(bt_json_text(part, "step"), "")) >
           (int)BT_STEP_TARGET;
}

/* By commands, tests and headers, or by sections and targets if the later one names no others. */
static bool share_a_part(const BtFindingRow *earlier, const BtFindingRow *later)
{
    g_autoptr(json_t) left = bt_json_parse_own(earlier->parts);
    g_autoptr(json_t) right = bt_json_parse_own(later->parts);
    bool has_fine = false, shares[2] = {false, false};

    for (size_t i = 0; i < json_array_size(right); i++) {
        const json_t *part = json_array_get(right, i);
        const char *key = bt_json_text(part, "key");

        has_fine |= is_fine(part);
        for (size_t k = 0; key && k < json_array_size(left); k++)
            shares[is_fine(part)] |= bt_equal(bt_json_text(json_array_get(left, k), "key"), key);
    }
    return shares[has_fine];
}

static bool reverts(const BtFindingRow *later, const BtFindingRow *earlier)
{
    bool is_of_all = earlier->cause >= BT_CAUSE_CACHE && earlier->cause != BT_CAUSE_UNKNOWN;
    bool later_is_of_all = later->cause >= BT_CAUSE_CACHE && later->cause != BT_CAUSE_UNKNOWN;

    if (later->of_step || later->from <= earlier->from || later->worse == earlier->worse)
        return false;
    if (is_of_all || later_is_of_all)
        return later->cause == earlier->cause;
    if (earlier->file && later->file)
        return bt_equal(earlier->file, later->file) ||
               (later->cause == BT_CAUSE_REMOVED && share_a_part(earlier, later));
    return share_a_part(earlier, later);
}

static double size_of(const BtFindingRow *row)
{
    return fabs(bt_delta(row->before, row->after));
}

static int in_order(const void *a, const void *b)
{
    const BtFindingRow *left = *(BtFindingRow *const *)a, *right = *(BtFindingRow *const *)b;

    return left->of_step != right->of_step ? left->of_step - right->of_step
                                           : BT_COMPARE(size_of(right), size_of(left));
}

bool bt_add_kept_findings(BtStore *store, const BtJob *job, const BtBranchHistory *branch_history,
                          GPtrArray *rows, GError **error)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    BtKeptFindings stored;
    bool ok = bt_store_find_kept_findings(store, job->id, &stored, error);
    g_autofree char *data = stored.data;
    g_autoptr(json_t) list = bt_json_parse_own(data);

    if (!ok || !list)
        return ok;
    for (size_t i = 0; i < json_array_size(list); i++) {
        BtFindingRow *row = row_of(json_array_get(list, i), branch_history);
        if (row)
            g_ptr_array_add(kept, row);
    }
    for (guint i = rows->len; i-- > 0;) {
        if (is_replaced(rows->pdata[i], branch_history, kept, stored.settled_ms))
            g_ptr_array_remove_index(rows, i);
    }
    BT_EACH_POINTER (BtFindingRow, row, kept)
        g_ptr_array_add(rows, row);
    BT_EACH_POINTER (BtFindingRow, row, kept) {
        double back = 0;

        for (guint i = 0; row->current && i < rows->len; i++)
            back += reverts(rows->pdata[i], row) ? size_of(rows->pdata[i]) : 0;
        row->current &= back < size_of(row) / 2;
    }
    g_ptr_array_sort(rows, in_order);
    return true;
}
