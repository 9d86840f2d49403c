#include "detail/checkout.h"

#include "analysis/ancestry.h"
#include "base/each.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/decision.h"
#include "formats/git.h"

static bool merge_file(BtHistory *history, GError **error)
{
    if (!g_file_test(BT_DECISIONS_FILE, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(BtInput) input = bt_input_open(BT_DECISIONS_FILE, error);
    return input && bt_history_merge_input(history, input, error);
}

/* The checkout's commits. */
typedef struct {
    const GArray *revisions; /* BtRevision, newest first */
    GHashTable *parents;
} Graph;

/* For each job and group, the set of commits that it built on the default branch or at `head`. */
static GHashTable *built_commits(const GPtrArray *records, const char *head)
{
    GHashTable *by_job =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);

    BT_EACH_POINTER (const BtTimings, record, records) {
        const BtPart *it = &record->part;
        bool is_default =
            !it->branch || !it->default_branch || bt_equal(it->branch, it->default_branch);

        if (!it->revision.sha || !(is_default || bt_equal(it->revision.sha, head)))
            continue;
        g_autofree char *job =
            g_strjoin("\n", bt_or(it->site, ""), bt_or(it->name, ""), it->group, NULL);
        GHashTable *built = g_hash_table_lookup(by_job, job);
        if (!built) {
            built = g_hash_table_new(g_str_hash, g_str_equal);
            g_hash_table_insert(by_job, g_steal_pointer(&job), built);
        }
        g_hash_table_add(built, (char *)it->revision.sha);
    }
    return by_job;
}

/* Maps each commit to the first of the set `built` that has it. */
static GHashTable *first_built(const Graph *graph, GHashTable *built)
{
    GHashTable *first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = graph->revisions->len; i-- > 0;) {
        const char *sha = g_array_index(graph->revisions, BtRevision, i).sha;

        if (g_hash_table_contains(built, sha))
            bt_label_ancestors(first, graph->parents, sha, (char *)sha);
    }
    return first;
}

static bool merge_with(BtHistory *history, BtDecision decision, const char *descendant,
                       GError **error)
{
    decision.descendant = bt_equal(descendant, decision.commit) ? NULL : descendant;
    g_autoptr(json_t) record = bt_decision_to_json(&decision);
    return bt_history_merge_record(history, record, error);
}

/* Those that are older than the history are left out, since no regression can be at them. */
static bool merge_acceptances(BtHistory *history, const Graph *graph, const GPtrArray *acceptances,
                              GError **error)
{
    g_autoptr(GPtrArray) records = bt_history_records(history);
    g_autoptr(GHashTable) by_job =
        built_commits(records, g_array_index(graph->revisions, BtRevision, 0).sha);
    g_autoptr(GList) jobs = g_hash_table_get_values(by_job);
    g_autoptr(GHashTable) older = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const BtTimings *oldest = records->len > 0 ? records->pdata[0] : NULL;

    if (oldest && oldest->part.revision.sha)
        bt_label_ancestors(older, graph->parents, oldest->part.revision.sha, older);
    for (GList *job = jobs; job; job = job->next) {
        g_autoptr(GHashTable) first = first_built(graph, job->data);

        BT_EACH_POINTER (const BtDecision, it, acceptances) {
            const char *descendant = g_hash_table_lookup(first, it->commit);

            if (descendant && !g_hash_table_contains(older, it->commit) &&
                !merge_with(history, *it, descendant, error))
                return false;
        }
    }
    return true;
}

static bool merge_git(BtHistory *history, GError **error)
{
    g_autofree char *head = bt_git_resolve(".", "HEAD");
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GArray) revisions = head ? bt_git_ancestors(".", head, texts, error) : NULL;
    g_autoptr(GPtrArray) acceptances = revisions ? bt_git_acceptances(".", revisions, error) : NULL;

    if (!acceptances || revisions->len == 0)
        return !head || acceptances;

    g_autoptr(GPtrArray) decisions = bt_history_decisions(history);
    BT_EACH_POINTER (const BtDecision, it, decisions) {
        if (it->kind == BT_DECISION_ACCEPT && !it->descendant)
            g_ptr_array_add(acceptances, bt_decision_copy(it));
    }
    g_autoptr(GHashTable) parents = g_hash_table_new(g_str_hash, g_str_equal);
    BT_EACH (const BtRevision, it, revisions)
        g_hash_table_insert(parents, (char *)it->sha, (char *)it->parents);
    return acceptances->len == 0 ||
           merge_acceptances(history, &(Graph){revisions, parents}, acceptances, error);
}

void bt_history_add_checkout(BtHistory *history)
{
    g_autoptr(GError) in_file = NULL;
    g_autoptr(GError) in_git = NULL;

    if (!merge_file(history, &in_file))
        bt_warn("%s; its decisions are ignored", in_file->message);
    if (!merge_git(history, &in_git))
        bt_warn("commit trailers are ignored: %s", in_git->message);
}
