#include "analysis/explain/dating.h"

#include "base/text.h"
#include "model/part.h"

static const BtInputFile *find_file(const BtEvidence *evidence, const char *path)
{
    for (guint i = 0; evidence && i < evidence->files->len; i++) {
        const BtInputFile *file = evidence->files->pdata[i];
        if (file && bt_equal(file->path, path))
            return file;
    }
    return NULL;
}

/* Whether the culprit is there in the column: 1, 0, or -1 if that is not known. */
static int is_there(const BtExplaining *self, const BtCulprit *culprit, guint column)
{
    const BtColumnData *data = &self->history->column[column];

    if (!data->runs || isnan(data->runs[culprit->row].seconds))
        return -1;
    const BtCommandRun *run = &data->runs[culprit->row],
                       *old = bt_run_at(self, culprit->row, culprit->since);
    if (culprit->sign == BT_SIGN_COMPILER)
        return bt_compiler_differs(old, run);
    if (culprit->sign == BT_SIGN_FLAGS)
        return bt_flags_change(self->flags, old->line, run->line) != NULL;

    const BtInputFile *file = find_file(data->evidence, culprit->file);
    const BtInputFile *old_file =
        find_file(self->history->column[culprit->since].evidence, culprit->file);
    if (!file || !old_file)
        return -1;
    if (culprit->sign == BT_SIGN_EDIT)
        return file->hash != old_file->hash;
    bool has = false;
    for (guint i = 0; i < file->include_count; i++)
        has |= bt_equal(file->includes[i].name, culprit->name);
    return has != culprit->gone;
}

static void date_finding(const BtExplaining *self, BtFinding *finding)
{
    const BtCulprit *culprit = finding->culprits;
    guint first = finding->column;

    if (!finding->culprit_count || self->history->column[culprit->since].other_branch ||
        !culprit->row || finding->until > finding->column)
        return;
    for (guint column = finding->previous; column > culprit->since; column--) {
        int there = is_there(self, culprit, column);
        if (there == 0)
            break;
        first = there > 0 ? column : first;
    }
    if (first == finding->column)
        return;
    finding->previous = first - 1;
    /* Of several edits, any may be the costly one. */
    if (culprit->sign != BT_SIGN_EDIT ||
        bt_run_at(self, culprit->row, first)->inputs_hash ==
            bt_run_at(self, culprit->row, finding->column)->inputs_hash ||
        find_file(self->history->column[first].evidence, culprit->file) ==
            find_file(self->history->column[finding->column].evidence, culprit->file))
        finding->column = finding->until = first;
}

void bt_date_findings(const BtExplaining *self, BtFindings *findings)
{
    for (guint i = 0; i < findings->findings->len; i++)
        date_finding(self, &g_array_index(findings->findings, BtFinding, i));
    for (guint i = 0; i < findings->steps->len; i++)
        date_finding(self, &g_array_index(findings->steps, BtFinding, i));
}

static bool may_have_touched(const BtJobHistory *history, guint column, const char *path,
                             bool if_unknown)
{
    const GArray *touched = history->column[column].touched;

    for (guint i = 0; touched && i < touched->len; i++) {
        if (bt_equal(g_array_index(touched, BtTouchedFile, i).path, path))
            return true;
    }
    return !touched && if_unknown;
}

/* Whether the culprit came with the event's build, and not with one that it skips. */
static bool is_own(const BtExplaining *self, const BtCulprit *culprit)
{
    const BtJobHistory *history = self->history;
    const BtEvent *event = self->event;
    int later = -1;

    /* What the line still lacks after the fork point, it is taken to have lacked there. */
    for (guint i = history->first_ancestor; culprit->row && later < 0 && i-- > 0;)
        later = history->column[i].other_branch ? -1 : is_there(self, culprit, i);
    if (later == 0)
        return true;
    for (guint i = event->previous + 1; i < event->column; i++) {
        if (history->column[i].pruned ||
            (culprit->file && may_have_touched(history, i, culprit->file, false)))
            return false;
    }
    return !culprit->file || may_have_touched(history, event->column, culprit->file, true);
}

void bt_mark_uncertain_after_gap(const BtExplaining *self, GArray *findings)
{
    for (guint i = 0; self->event->previous + 1 < self->event->column && i < findings->len; i++) {
        BtFinding *it = &g_array_index(findings, BtFinding, i);
        guint own = 0;
        if (!it->measured || it->cause > BT_CAUSE_ADDED)
            continue;
        for (guint k = 0; k < it->culprit_count; k++)
            own += is_own(self, &it->culprits[k]);
        it->uncertain |=
            it->culprit_count ? own < it->culprit_count : !is_own(self, &(BtCulprit){0});
    }
}
