#include "views/changes/accepted.h"

#include "analysis/ancestry.h"
#include "base/each.h"
#include "base/text.h"
#include "model/job_rules.h"
#include "store/decisions.h"

#include <string.h>

#define NO_NOTE "no reason given"

/* The ends of a gradual change are known only to about this part of its length. */
enum { GRADUAL_PARTS = 4 };

struct BtAcceptances {
    const BtBranchHistory *branch_history;
    GPtrArray *decisions; /* oldest first */
    GPtrArray *revisions; /* own the texts of `parents` */
    GHashTable *parents;
    GHashTable *places; /* a commit to 1 + the index of the first point that has it */
};

static BtAcceptances *new_acceptances(const BtBranchHistory *branch_history)
{
    BtAcceptances *self = g_new(BtAcceptances, 1);

    *self = (BtAcceptances){branch_history, g_ptr_array_new_with_free_func(g_free),
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                            g_hash_table_new(g_str_hash, g_str_equal),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return self;
}

void bt_acceptances_free(BtAcceptances *self)
{
    g_ptr_array_unref(self->decisions);
    g_ptr_array_unref(self->revisions);
    g_hash_table_unref(self->parents);
    g_hash_table_unref(self->places);
    g_free(self);
}

static bool add_decisions(BtAcceptances *self, BtStore *store, const BtJob *job, GError **error)
{
    g_autoptr(GPtrArray) all = bt_store_find_decisions(store, job->project, error);

    if (!all)
        return false;
    g_autoptr(GPtrArray) rules = bt_job_rules_new(all);
    BT_EACH_POINTER (const BtDecision, it, all) {
        if (it->kind == BT_DECISION_ACCEPT &&
            bt_job_rules_match(rules, (BtJobName){it->site, it->name},
                               (BtJobName){job->site, job->name}))
            g_ptr_array_add(self->decisions, bt_decision_copy(it));
    }
    g_ptr_array_sort(self->decisions, bt_decisions_oldest_first);
    return true;
}

static bool add_parents(BtAcceptances *self, BtStore *store, const BtJob *job, GError **error)
{
    if (self->decisions->len == 0)
        return true;
    GPtrArray *revisions = bt_store_find_revisions(store, job->project_id, error);
    if (!revisions)
        return false;
    g_ptr_array_add(self->revisions, revisions);
    BT_EACH_POINTER (const BtRevision, it, revisions) {
        const char *known = g_hash_table_lookup(self->parents, it->sha);

        /* A shallow clone knows fewer parents than there are. */
        if (strlen(bt_or(it->parents, "")) > strlen(bt_or(known, "")))
            g_hash_table_insert(self->parents, (char *)it->sha, (char *)it->parents);
    }
    return true;
}

static const BtPoint *point_at(const BtAcceptances *self, guint index)
{
    return &g_array_index(self->branch_history->points, BtPoint, index);
}

static void place(BtAcceptances *self, const char *commit, guint index)
{
    if (commit && self->decisions->len > 0)
        bt_label_ancestors(self->places, self->parents, commit, GUINT_TO_POINTER(index + 1));
}

/* After all points are placed. A commit is no later than any of its descendants. */
static void place_by_descendants(BtAcceptances *self)
{
    BT_EACH_POINTER (const BtDecision, it, self->decisions) {
        guint own = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, it->commit));
        void *later = it->descendant ? g_hash_table_lookup(self->places, it->descendant) : NULL;

        if (later && (!own || GPOINTER_TO_UINT(later) < own))
            g_hash_table_insert(self->places, g_strdup(it->commit), later);
    }
}

/* -1 if no point has its commit. */
static int place_of(const BtAcceptances *self, const BtDecision *decision)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(self->places, decision->commit)) - 1;
}

BtAcceptances *bt_acceptances_load(BtStore *store, const BtJob *job,
                                   const BtBranchHistory *branch_history, GError **error)
{
    g_autoptr(BtAcceptances) self = new_acceptances(branch_history);

    if (!add_decisions(self, store, job, error) || !add_parents(self, store, job, error))
        return NULL;
    for (guint i = 0; i < branch_history->points->len; i++)
        place(self, point_at(self, i)->commit, i);
    place_by_descendants(self);
    return g_steal_pointer(&self);
}

void bt_acceptances_digest(const BtAcceptances *self, BtDigester *digester)
{
    BT_EACH_POINTER (const BtDecision, it, self->decisions) {
        const int64_t facts[] = {place_of(self, it), it->undo, it->time_ms};
        const char *note = bt_or(it->note, "");

        bt_digester_add(digester, facts, sizeof facts);
        bt_digester_add(digester, note, strlen(note) + 1);
    }
}

/* The latest of those at the points from `first` to `last`, or at one of `commits`. */
static const BtDecision *find(const BtAcceptances *self, int first, int last,
                              const char *const *commits)
{
    for (guint i = self->decisions->len; i-- > 0;) {
        const BtDecision *it = self->decisions->pdata[i];

        if ((place_of(self, it) >= first && place_of(self, it) <= last) ||
            g_strv_contains(commits, it->commit))
            return it;
    }
    return NULL;
}

static char *note_of(const BtDecision *it)
{
    return it && !it->undo ? g_strdup(bt_or(it->note, NO_NOTE)) : NULL;
}

/* The point after the last one at the old level. */
static int first_point_of(const BtAcceptances *self, const BtFindingRow *row)
{
    for (int i = (int)row->from - 1; row->previous_commit && i >= 0; i--) {
        if (bt_equal(point_at(self, i)->commit, row->previous_commit))
            return i + 1;
    }
    return (int)row->from;
}

/* How many points of the gradual change came after both the decision and its commit. */
static int count_unseen(const BtAcceptances *self, const BtFindingRow *row, const BtDecision *it)
{
    int seen = (int)row->until;

    while (seen > place_of(self, it) &&
           bt_point_build(point_at(self, seen))->start_ms > it->time_ms)
        seen--;
    return (int)row->until - seen;
}

void bt_acceptances_mark(const BtAcceptances *self, GPtrArray *rows)
{
    BT_EACH_POINTER (BtFindingRow, row, rows) {
        int slack = (int)(row->until - row->from) / GRADUAL_PARTS;
        const BtDecision *it = row->worse
                                   ? find(self, MAX(first_point_of(self, row) - slack, 0),
                                          (int)row->until, (const char *const *)row->suspects)
                                   : NULL;

        /* A kept finding has the note of a trailer whose pack may be gone. */
        if (!it)
            continue;
        g_free(row->accepted);
        row->accepted = !row->gradual || count_unseen(self, row, it) <= slack ? note_of(it) : NULL;
    }
}

bool bt_find_acceptance(BtStore *history, const BtJob *job, const BtBranchHistory *branch_history,
                        guint length, BtStore *own, const BtBuild *build, char **note,
                        GError **error)
{
    g_autoptr(BtAcceptances) self = new_acceptances(branch_history);
    g_autoptr(BtJob) own_job = bt_store_job_of(own, build, error);

    if (!own_job || !add_decisions(self, history, job, error) ||
        (own != history &&
         !(add_decisions(self, own, own_job, error) && add_parents(self, own, own_job, error))) ||
        !add_parents(self, history, job, error))
        return false;
    for (guint i = 0; i < length; i++)
        place(self, point_at(self, i)->commit, i);
    place(self, build->commit, length);
    place_by_descendants(self);

    *note = note_of(find(self, (int)length, (int)length, (const char *const[]){NULL}));
    return true;
}
