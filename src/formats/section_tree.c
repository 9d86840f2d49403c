#include "formats/section_tree.h"

#include "base/digest.h"
#include "base/limits.h"
#include "base/text.h"

#include <stdlib.h>

typedef struct Node Node;
struct Node {
    BtSection section;
    const char *parent_title;
    Node *earlier, *later; /* the nearest less deep section on each side of it in the list */
    Node *first_child, *next_sibling;
};

typedef struct {
    BtSection *out;
    GStringChunk *strings;
    GString *key;
    GPtrArray *unclosed; /* by depth, the titles of parents that the list names but lacks */
    int64_t key_bytes;
} Writer;

static void find_neighbours(Node *nodes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        Node *node = &nodes[i], *mirror = &nodes[count - 1 - i];

        node->earlier = node - 1;
        while (node->earlier && node->earlier->section.depth >= node->section.depth)
            node->earlier = node->earlier->earlier;
        mirror->later = mirror + 1;
        while (mirror->later && mirror->later->section.depth >= mirror->section.depth)
            mirror->later = mirror->later->later;
    }
}

static bool may_enclose(const Node *outer, const Node *node)
{
    return outer && outer->section.depth == node->section.depth - 1 &&
           (!node->parent_title || bt_equal(node->parent_title, outer->section.title));
}

/* Sections that fit only one way decide it for those that fit both. */
static bool lists_parents_first(const Node *nodes, size_t count)
{
    int64_t votes = 0;

    for (size_t i = 0; i < count; i++)
        votes += may_enclose(nodes[i].earlier, &nodes[i]) - may_enclose(nodes[i].later, &nodes[i]);
    return votes > 0;
}

/* `by_title` serves sections that overlapped, and so are not next to their parent. */
static Node *find_parent(const Node *node, bool parents_first, GHashTable *by_title)
{
    Node *candidates[] = {
        parents_first ? node->earlier : node->later,
        parents_first ? node->later : node->earlier,
        node->parent_title ? g_hash_table_lookup(by_title, node->parent_title) : NULL,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (may_enclose(candidates[i], node))
            return candidates[i];
    }
    return NULL;
}

static int compare_starts(const void *a, const void *b)
{
    const Node *left = *(Node *const *)a, *right = *(Node *const *)b;
    int order = BT_COMPARE(left->section.start_ms, right->section.start_ms);

    return order ? order : BT_COMPARE(left, right);
}

/* Returns the first of the sections that have no parent in the list. */
static Node *link_nodes(Node *nodes, size_t count)
{
    g_autoptr(GHashTable) by_title = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autofree Node **order = g_new(Node *, count);
    bool parents_first = lists_parents_first(nodes, count), all_have_starts = true;
    Node *first_root = NULL;

    for (size_t i = 0; i < count; i++) {
        order[i] = &nodes[i];
        all_have_starts = all_have_starts && bt_known(nodes[i].section.start_ms);
        g_hash_table_insert(by_title, (void *)nodes[i].section.title, &nodes[i]);
    }
    if (all_have_starts && count > 1)
        qsort(order, count, sizeof *order, compare_starts);
    for (size_t i = count; i-- > 0;) {
        Node *parent = find_parent(order[i], parents_first, by_title);
        Node **first = parent ? &parent->first_child : &first_root;

        order[i]->next_sibling = *first;
        *first = order[i];
    }
    return first_root;
}

/* Goes on from the path that is in writer->key. */
static bool write_subtree(Writer *writer, Node *node)
{
    size_t path_size = g_string_append(writer->key, node->section.title)->len;

    writer->key_bytes += (int64_t)path_size;
    if (writer->key_bytes > bt_limits.field_bytes)
        return false;
    node->section.key = g_string_chunk_insert(writer->strings, writer->key->str);
    *writer->out++ = node->section;
    for (Node *child = node->first_child; child; child = child->next_sibling) {
        g_string_append_c(g_string_truncate(writer->key, path_size), '/');
        if (!write_subtree(writer, child))
            return false;
    }
    return true;
}

/* A nested section whose parent is missing gets as much of its path as the list shows. */
static void start_path(Writer *writer, const Node *root)
{
    GPtrArray *unclosed = writer->unclosed;

    g_string_truncate(writer->key, 0);
    g_ptr_array_set_size(unclosed, root->section.depth);
    if (unclosed->len > 0)
        unclosed->pdata[unclosed->len - 1] = (void *)root->parent_title;
    for (guint i = 0; i < unclosed->len; i++) {
        if (unclosed->pdata[i])
            g_string_append_c(g_string_append(writer->key, unclosed->pdata[i]), '/');
    }
}

bool bt_sections_arrange(BtSection *sections, const char *const *parents, size_t count,
                         GStringChunk *strings, GError **error)
{
    g_autofree Node *nodes = g_new(Node, count);
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GPtrArray) unclosed = g_ptr_array_new();
    Writer writer = {sections, strings, key, unclosed};

    for (size_t i = 0; i < count; i++)
        nodes[i] = (Node){.section = sections[i], .parent_title = parents[i]};
    find_neighbours(nodes, count);
    for (Node *root = link_nodes(nodes, count); root; root = root->next_sibling) {
        start_path(&writer, root);
        if (!write_subtree(&writer, root))
            return bt_fail(error, BT_ERROR_LIMIT,
                           "the sections' paths exceed the limit of %" G_GINT64_FORMAT " bytes",
                           bt_limits.field_bytes);
    }
    return true;
}
