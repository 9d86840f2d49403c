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

/* The set of those that were built on the default branch or at `head`, and their parents. */
static GHashTable *known_commits(const GPtrArray *records, const char *head)
{
    GHashTable *known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    BT_EACH_POINTER (const BtTimings, record, records) {
        const BtPart *it = &record->part;
        bool is_default =
            !it->branch || !it->default_branch || bt_equal(it->branch, it->default_branch);

        if (it->revision.sha && (is_default || bt_equal(it->revision.sha, head)))
            g_hash_table_add(known, g_strdup(it->revision.sha));
        if (it->revision.parents && is_default)
            g_hash_table_add(known,
                             g_strndup(it->revision.parents, strcspn(it->revision.parents, " ")));
    }
    return known;
}

/* Maps each commit to the first known one that has it, or to "" if it is older than the history:
 * builds that are added later may be older still. */
static GHashTable *place_commits(BtHistory *history, const GArray *revisions)
{
    g_autoptr(GPtrArray) records = bt_history_records(history);
    g_autoptr(GHashTable) known =
        known_commits(records, g_array_index(revisions, BtRevision, 0).sha);
    g_autoptr(GHashTable) parents = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const BtTimings *oldest = records->len > 0 ? records->pdata[0] : NULL;

    BT_EACH (const BtRevision, it, revisions)
        g_hash_table_insert(parents, (char *)it->sha, (char *)it->parents);
    for (guint i = revisions->len; oldest && i-- > 0;) {
        const char *sha = g_array_index(revisions, BtRevision, i).sha;
        bool is_before = g_str_has_prefix(bt_or(oldest->part.revision.parents, ""), sha) ||
                         bt_equal(oldest->part.revision.sha, sha);

        if (g_hash_table_contains(known, sha))
            bt_claim_ancestors(first, parents, sha, is_before ? "" : (char *)sha);
    }
    return first;
}

static bool merge_at(BtHistory *history, BtDecision decision, const char *commit, GError **error)
{
    decision.commit = commit;
    g_autoptr(json_t) record = bt_decision_to_json(&decision);
    return bt_history_merge_record(history, record, error);
}

static bool merge_git(BtHistory *history, GError **error)
{
    g_autofree char *head = bt_git_resolve(".", "HEAD");
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GArray) revisions = head ? bt_git_ancestors(".", head, texts, error) : NULL;
    g_autoptr(GPtrArray) trailers = revisions ? bt_git_acceptances(".", revisions, error) : NULL;

    if (!trailers || revisions->len == 0)
        return !head || trailers;

    g_autoptr(GHashTable) first = place_commits(history, revisions);
    BT_EACH_POINTER (const BtDecision, it, trailers) {
        if (bt_nonempty(g_hash_table_lookup(first, it->commit)) &&
            !merge_at(history, *it, it->commit, error))
            return false;
    }
    g_autoptr(GPtrArray) decisions = bt_history_decisions(history);
    BT_EACH_POINTER (const BtDecision, it, decisions) {
        const char *known =
            it->kind == BT_DECISION_ACCEPT ? g_hash_table_lookup(first, it->commit) : NULL;

        if (bt_nonempty(known) && !bt_equal(known, it->commit) &&
            !merge_at(history, *it, known, error))
            return false;
    }
    return true;
}

void bt_history_add_checkout(BtHistory *history)
{
    g_autoptr(GError) in_file = NULL;
    g_autoptr(GError) in_git = NULL;

    if (!merge_file(history, &in_file))
        bt_warn("%s; its decisions are left out", in_file->message);
    if (!merge_git(history, &in_git))
        bt_warn("commits' trailers are left out: %s", in_git->message);
}
