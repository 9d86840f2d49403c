/* Known parents join commits into families. A branch has one head, so each family is cut down to
 * the ancestors of its newest tip: the other tips were dropped by a force push. A family is an
 * unbroken stretch of the branch, so families are placed whole, by the time of their oldest
 * commit. */
#include "analysis/order.h"

#include "base/text.h"

#include <string.h>

typedef struct Node {
    const BtRevision *revision; /* NULL for a parent of which only the name is known */
    GPtrArray *parents;
    guint next_parent; /* while it is being walked */
    bool built, is_ancestor;
    int family; /* 0 until it is walked */
} Node;

typedef struct {
    GArray *commits; /* BtOrdered */
    const BtRevision *oldest;
} Family;

/* The time by which a commit is placed where ancestry does not tell. */
static int64_t time_of(const BtRevision *revision)
{
    return bt_known(revision->time_ms) ? revision->time_ms : revision->first_seen_ms;
}

static int compare_revisions(const BtRevision *a, const BtRevision *b)
{
    if (time_of(a) != time_of(b))
        return time_of(a) < time_of(b) ? -1 : 1;
    if (a->first_seen_ms != b->first_seen_ms)
        return a->first_seen_ms < b->first_seen_ms ? -1 : 1;
    return strcmp(a->sha, b->sha);
}

static int newest_first(const void *a, const void *b)
{
    return compare_revisions((*(Node *const *)b)->revision, (*(Node *const *)a)->revision);
}

static int oldest_family_first(const void *a, const void *b)
{
    return compare_revisions(((const Family *)a)->oldest, ((const Family *)b)->oldest);
}

static void free_node(void *node)
{
    g_ptr_array_unref(((Node *)node)->parents);
    g_free(node);
}

static Node *node_of(GHashTable *nodes, const char *sha)
{
    Node *node = g_hash_table_lookup(nodes, sha);

    if (!node) {
        node = g_new0(Node, 1);
        node->parents = g_ptr_array_new();
        g_hash_table_insert(nodes, g_strdup(sha), node);
    }
    return node;
}

static GHashTable *make_graph(const GPtrArray *known)
{
    GHashTable *nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_node);

    for (guint i = 0; i < known->len; i++) {
        const BtRevision *revision = known->pdata[i];
        g_auto(GStrv) parents = g_strsplit(bt_or(revision->parents, ""), " ", -1);
        Node *node = node_of(nodes, revision->sha);

        node->revision = revision;
        for (char **sha = parents; *sha; sha++) {
            if (**sha && !bt_equal(*sha, revision->sha))
                g_ptr_array_add(node->parents, node_of(nodes, *sha));
        }
    }
    return nodes;
}

static void mark_ancestors(Node *start)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    g_ptr_array_add(pending, start);
    while (pending->len > 0) {
        const Node *node = g_ptr_array_remove_index(pending, pending->len - 1);
        for (guint i = 0; i < node->parents->len; i++) {
            Node *parent = node->parents->pdata[i];
            if (!parent->is_ancestor)
                g_ptr_array_add(pending, parent);
            parent->is_ancestor = true;
        }
    }
}

/* Lists the built ancestors of `tip`, parents first. False if it meets an earlier walk's. */
static bool walk_family(Node *tip, int number, GArray *commits)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    bool alone = true;
    int skipped = 0;

    tip->family = number;
    g_ptr_array_add(path, tip);
    while (path->len > 0) {
        Node *node = path->pdata[path->len - 1];
        if (node->next_parent < node->parents->len) {
            Node *parent = node->parents->pdata[node->next_parent++];
            if (!parent->family) {
                parent->family = number;
                g_ptr_array_add(path, parent);
            }
            alone &= parent->family == number;
            continue;
        }
        g_ptr_array_remove_index(path, path->len - 1);
        if (node->built) {
            BtOrdered ordered = {node->revision, skipped};
            g_array_append_val(commits, ordered);
        }
        skipped = node->built ? 0 : skipped + 1;
    }
    return alone;
}

static void clear_family(void *family)
{
    g_array_unref(((Family *)family)->commits);
}

static void add_family(GArray *families, Node *tip, int number)
{
    Family family = {g_array_new(false, false, sizeof(BtOrdered)), tip->revision};

    if (!walk_family(tip, number, family.commits)) {
        clear_family(&family);
        return;
    }
    for (guint i = 0; i < family.commits->len; i++) {
        const BtRevision *revision = g_array_index(family.commits, BtOrdered, i).revision;
        if (compare_revisions(revision, family.oldest) < 0)
            family.oldest = revision;
    }
    g_array_append_val(families, family);
}

GArray *bt_order_commits(const GPtrArray *known, const GPtrArray *built)
{
    g_autoptr(GHashTable) nodes = make_graph(known);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    g_autoptr(GArray) families = g_array_new(false, false, sizeof(Family));
    GArray *ordered = g_array_new(false, false, sizeof(BtOrdered));
    int walks = 0;

    for (guint i = 0; i < built->len; i++) {
        Node *node = node_of(nodes, ((const BtRevision *)built->pdata[i])->sha);
        node->built = true;
        mark_ancestors(node);
        g_ptr_array_add(candidates, node);
    }
    g_ptr_array_sort(candidates, newest_first);
    g_array_set_clear_func(families, clear_family);
    /* The second pass finds only commits whose stated parents form a cycle, which has no tip. */
    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < candidates->len; i++) {
            Node *node = candidates->pdata[i];
            if (!node->family && (!node->is_ancestor || pass == 1))
                add_family(families, node, ++walks);
        }
    }
    g_array_sort(families, oldest_family_first);
    for (guint i = 0; i < families->len; i++) {
        const GArray *commits = g_array_index(families, Family, i).commits;
        g_array_append_vals(ordered, commits->data, commits->len);
    }
    if (ordered->len > 0)
        g_array_index(ordered, BtOrdered, 0).skipped = 0;
    return ordered;
}
