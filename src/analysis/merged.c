/* The branch is a chain of first parents. It is grown from what was built on it, and then from the
 * entries, newest first. An entry that is not yet in it was removed from the queue if it leads off
 * the chain, if its request was queued again, or if it or an entry ahead of it failed. */
#include "analysis/merged.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

typedef struct Node {
    struct Node *parent;
    const BtBuiltCommit *entry;
    bool known, merged, has_merged_child, leads_off;
    const BtBuiltCommit *walked_for; /* stated parents may form a cycle */
} Node;

/* `sha` ends at a blank. */
static Node *node_of(GHashTable *nodes, const char *sha)
{
    g_autofree char *key = g_strndup(sha, strcspn(sha, " "));
    Node *node = g_hash_table_lookup(nodes, key);

    if (!node)
        g_hash_table_insert(nodes, g_steal_pointer(&key), node = g_new0(Node, 1));
    return node;
}

static GHashTable *make_graph(const GArray *commits, const GPtrArray *known)
{
    GHashTable *nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (guint i = 0; i < known->len; i++) {
        const BtRevision *revision = known->pdata[i];
        Node *node = node_of(nodes, revision->sha);

        node->known = true;
        node->parent = bt_nonempty(revision->parents) ? node_of(nodes, revision->parents) : NULL;
    }
    for (guint i = 0; i < commits->len; i++) {
        const BtBuiltCommit *commit = &g_array_index(commits, BtBuiltCommit, i);
        Node *node = node_of(nodes, commit->sha);

        node->entry = commit->queued ? commit : node->entry;
        /* A request that is rebased brings several commits, and only the last is built. */
        if (commit->base && !(node->parent && node->parent->known))
            node->parent = node_of(nodes, commit->base);
    }
    return nodes;
}

static int direct_then_newest_first(const void *a, const void *b)
{
    const BtBuiltCommit *left = a, *right = b;

    if (left->queued != right->queued)
        return left->queued - right->queued;
    return left->start_ms != right->start_ms ? BT_COMPARE(right->start_ms, left->start_ms)
                                             : strcmp(left->sha, right->sha);
}

static bool was_dequeued(Node *tip, const BtBuiltCommit *entry)
{
    Node *node = tip;

    for (; node && !node->merged && !node->leads_off; node = node->parent) {
        int64_t failed_ms = node->entry ? node->entry->failed_ms : BT_UNKNOWN;

        if (node->walked_for == entry)
            return false;
        node->walked_for = entry;
        /* If the queue built on a commit after it had failed, that job was not required. */
        if (bt_known(failed_ms) && (node == tip || failed_ms > entry->start_ms))
            return true;
    }
    tip->leads_off = node && (node->leads_off || node->has_merged_child);
    for (node = tip;
         tip->leads_off && node->parent && !node->parent->merged && !node->parent->leads_off;
         node = node->parent)
        node->parent->leads_off = true;
    return tip->leads_off;
}

void bt_mark_merged(GArray *commits, const GPtrArray *known)
{
    g_array_sort(commits, direct_then_newest_first);
    g_autoptr(GHashTable) nodes = make_graph(commits, known);
    g_autoptr(GHashTable) requests = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < commits->len; i++) {
        const BtBuiltCommit *commit = &g_array_index(commits, BtBuiltCommit, i);
        Node *node = node_of(nodes, commit->sha);
        bool requeued =
            commit->queued && !g_hash_table_add(requests, GSIZE_TO_POINTER(commit->request));

        if (commit->queued && (node->merged || requeued || was_dequeued(node, commit)))
            continue;
        for (; node && !node->merged; node = node->parent) {
            node->merged = true;
            if (node->parent)
                node->parent->has_merged_child = true;
        }
    }
    for (guint i = 0; i < commits->len; i++) {
        BtBuiltCommit *commit = &g_array_index(commits, BtBuiltCommit, i);
        commit->merged = node_of(nodes, commit->sha)->merged;
    }
}
