#include "views/changes/rows.h"

#include "analysis/changes.h"
#include "base/deadline.h"
#include "base/link.h"
#include "base/text.h"
#include "formats/json_write.h"
#include "report/finding.h"
#include "store/job_names.h"
#include "views/changes/cells.h"
#include "views/changes/kept.h"
#include "views/changes/load.h"

enum { ID_DIGITS = 16, MOST_SUSPECTS = 100 };

typedef struct {
    BtStore *store;
    const BtJob *job;
    const BtBranchHistory *branch_history;
    const char *metric;
    BtCommits *commits;
    const BtFindings *findings;
} Placing;

static void free_row(void *data)
{
    BtFindingRow *it = data;
    char *texts[] = {it->id,          it->key,      it->commit, it->previous_commit, it->subject,
                     it->url,         it->flags,    it->file,   it->target,          it->parts,
                     it->explanation, it->accepted, it->log_url};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(it->suspects);
    g_free(it);
}

static const BtPoint *point_at(const Placing *self, guint column)
{
    return &g_array_index(self->branch_history->points, BtPoint, column);
}

static const BtBuild *build_at(const Placing *self, guint column)
{
    return bt_point_build(point_at(self, column));
}

/* The commits after column `from` up to `to`: those that were built, and their unbuilt parents. */
static GPtrArray *list_suspects(const Placing *self, guint from, guint to)
{
    GPtrArray *suspects = g_ptr_array_new();

    for (guint column = from + 1; column <= to; column++) {
        const char *commit = point_at(self, column)->commit;
        guint place = suspects->len;
        for (int left = MIN(point_at(self, column)->skipped, MOST_SUSPECTS);
             commit && left >= 0 && !bt_equal(commit, point_at(self, column - 1)->commit); left--) {
            g_ptr_array_insert(suspects, (int)place, (char *)commit);
            commit = g_hash_table_lookup(bt_commits_parents(self->commits), commit);
        }
    }
    return suspects;
}

static char *link_to(const Placing *self, const BtBuild *build, const char *previous,
                     const char *commit)
{
    bool is_one = commit && bt_equal(g_hash_table_lookup(bt_commits_parents(self->commits), commit),
                                     previous);

    return bt_commits_link(self->job->repository_url, build->url, is_one ? NULL : previous, commit);
}

/* Where a gradual change began is less sure with each build, so it is known by its place among the
 * gradual changes.
 */
static guint count_earlier_gradual(const Placing *self, const BtFinding *gradual)
{
    guint count = 0;

    for (guint i = 0; i < self->findings->findings->len; i++) {
        const BtFinding *it = &g_array_index(self->findings->findings, BtFinding, i);
        count += it->until > it->column && it->column < gradual->column &&
                 bt_is_worse(it, self->metric) == bt_is_worse(gradual, self->metric);
    }
    return count;
}

static char *make_id(const Placing *self, const BtFinding *finding, const BtFindingRow *row,
                     GError **error)
{
    /* Not the job's names, or a rename would report old findings again. */
    g_auto(GStrv) given = bt_job_names_given(self->store, row->build_id, error);

    if (!given)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *start = g_strdup_printf("%" G_GINT64_FORMAT, row->start_ms);
    g_autofree char *gradual = g_strdup_printf(
        "climb %d %u", row->worse, row->gradual ? count_earlier_gradual(self, finding) : 0);
    const char *const facts[] = {self->job->project,
                                 given[0],
                                 given[1],
                                 self->branch_history->branch,
                                 self->branch_history->group,
                                 self->metric,
                                 row->gradual ? gradual : bt_or(row->commit, start),
                                 row->gradual ? NULL : bt_cause_names[row->cause],
                                 row->of_step ? bt_step_kind_names[row->kind] : NULL,
                                 row->of_step ? row->key : NULL};

    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        bt_json_append_value(text, bt_text(facts[i]));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strndup(digest, ID_DIGITS);
}

/* Sets the suspects, and with them the link and the explanation. */
static bool name_commits(const Placing *self, const BtFinding *finding, BtFindingRow *row,
                         GError **error)
{
    g_autoptr(GPtrArray) suspects = list_suspects(self, finding->previous, finding->column);
    guint all = suspects->len;
    BtSince since = {row->commit, all > 1 && !row->gradual ? row->previous_commit : NULL,
                     row->build_id};
    const char *previous = row->previous_commit;

    if (all > 1 && !row->gradual && !bt_commits_narrow(self->commits, finding, suspects, error))
        return false;
    if (suspects->len < all) {
        previous = bt_or(g_hash_table_lookup(bt_commits_parents(self->commits), suspects->pdata[0]),
                         previous);
        since = (BtSince){suspects->pdata[suspects->len - 1], suspects->len > 1 ? previous : NULL};
        g_free(row->subject);
        row->subject = g_strdup(bt_commits_subject(self->commits, since.commit));
    }
    g_ptr_array_add(suspects, NULL);
    row->suspects = g_strdupv((char **)suspects->pdata);
    row->url = link_to(self, build_at(self, finding->column), previous, since.commit);
    row->explanation = bt_describe_finding(finding, self->metric, since);
    return true;
}

static bool add_rows(const Placing *self, const GArray *findings, GPtrArray *rows, GError **error)
{
    for (guint i = 0; i < findings->len; i++) {
        const BtFinding *it = &g_array_index(findings, BtFinding, i);
        const BtBuild *build = build_at(self, it->column), *previous = build_at(self, it->previous);
        BtFindingRow *row = g_new(BtFindingRow, 1);
        *row = (BtFindingRow){
            .kind = it->kind,
            .key = g_strdup(it->key),
            .cause = it->cause,
            .basis = bt_basis_name(it->measured),
            .summed = it->summed,
            .of_step = findings == self->findings->steps,
            .worse = bt_is_worse(it, self->metric),
            .before = it->before,
            .after = it->after,
            .from = it->column,
            .until = it->until,
            .gradual = it->until > it->column,
            .current = it->current,
            .build_id = build->id,
            .previous_build_id = previous->id,
            .start_ms = build->start_ms,
            .commit = g_strdup(build->commit),
            .previous_commit = g_strdup(previous->commit),
            .subject = g_strdup(build->subject),
            .log_url = bt_web_link(build->url),
            .flags = g_strdup(it->flags),
            .file = g_strdup(it->file),
            .target = g_strdup(it->target),
            .parts = bt_parts_json(it),
        };
        g_ptr_array_add(rows, row);
        row->id = make_id(self, it, row, error);
        if (!row->id || !name_commits(self, it, row, error))
            return false;
    }
    return true;
}

GPtrArray *bt_search_branch_history(BtStore *store, const BtJob *job,
                                    const BtBranchHistory *branch_history, const char *metric,
                                    bool of_steps, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(free_row);
    g_autoptr(BtCommits) commits = bt_commits_new();

    if (branch_history->points->len < 2)
        return g_steal_pointer(&rows);
    g_autoptr(BtJobHistory) history =
        bt_commits_add_store(commits, store, job, error)
            ? bt_load_branch_columns(store, branch_history, metric, commits, error)
            : NULL;
    if (!history)
        return NULL;
    g_autoptr(BtFindings) findings = bt_find_changes_in(history);
    const Placing placing = {store, job, branch_history, metric, commits, findings};
    return bt_deadline_check(error) && add_rows(&placing, findings->findings, rows, error) &&
                   (!of_steps || add_rows(&placing, findings->steps, rows, error)) &&
                   (!bt_equal(metric, "seconds") ||
                    bt_add_kept_findings(store, job, branch_history, rows, error))
               ? g_steal_pointer(&rows)
               : NULL;
}
