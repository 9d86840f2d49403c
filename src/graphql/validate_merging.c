/* Fields that share a key in the response must be the same field with the same arguments. The
 * specification compares them in pairs, which is quadratic. Here each is compared only with the
 * first of its group, and no group is visited twice. With no abstract types a group has one parent
 * type, so the rule on the shapes of responses holds by itself. */
#include "graphql/checker.h"

#include "base/text.h"

#include <string.h>

/* The fields below one place in the response. */
typedef struct {
    BtGqlChecker *checker;
    GPtrArray *groups; /* arrays of the BtGqlSelection that share a key, in document order */
    GHashTable *groups_by_key, *fragments;
} Collection;

static void collect_field(Collection *collection, const BtGqlSelection *field)
{
    GPtrArray *group = g_hash_table_lookup(collection->groups_by_key, field->key);

    if (!group) {
        group = g_ptr_array_new();
        g_ptr_array_add(collection->groups, group);
        g_hash_table_insert(collection->groups_by_key, (char *)field->key, group);
    }
    g_ptr_array_add(group, (void *)field);
}

static void collect(Collection *collection, const BtGqlSelection *selections)
{
    BtGqlChecker *checker = collection->checker;

    for (const BtGqlSelection *each = selections; each; each = each->next) {
        if (!bt_gql_count_step(checker, strlen(bt_or(each->key, bt_or(each->name, "")))))
            return;
        if (each->kind == BT_GQL_SELECT_FIELD) {
            collect_field(collection, each);
        } else if (each->kind == BT_GQL_SELECT_INLINE) {
            collect(collection, each->selections);
        } else {
            const BtGqlFragment *fragment = bt_gql_document_fragment(checker->document, each->name);

            if (g_hash_table_add(collection->fragments, (void *)fragment))
                collect(collection, fragment->selections);
        }
    }
}

static bool same_value(BtGqlChecker *checker, const BtGqlValue *a, const BtGqlValue *b);

/* In any order. Names are known to be unique. */
static bool same_arguments(BtGqlChecker *checker, const BtGqlArgument *a, const BtGqlArgument *b)
{
    const BtGqlArgument *unmatched = b;

    for (; a && unmatched; a = a->next, unmatched = unmatched->next) {
        const BtGqlArgument *match = b;

        while (match && bt_gql_count_step(checker, strlen(a->name)) &&
               !bt_equal(match->name, a->name))
            match = match->next;
        if (!match || !same_value(checker, a->value, match->value))
            return false;
    }
    return !a && !unmatched;
}

static bool same_value(BtGqlChecker *checker, const BtGqlValue *a, const BtGqlValue *b)
{
    const BtGqlValue *left = a->items, *right = b->items;

    if (!bt_gql_count_step(checker, a->length) || a->kind != b->kind ||
        a->is_block != b->is_block || a->length != b->length ||
        (a->length > 0 && memcmp(a->text, b->text, a->length) != 0))
        return false;
    for (; left && right; left = left->next, right = right->next)
        if (!same_value(checker, left, right))
            return false;
    return !left && !right && same_arguments(checker, a->fields, b->fields);
}

/* NULL if they can be merged. */
static char *conflict_of(BtGqlChecker *checker, const BtGqlSelection *a, const BtGqlSelection *b)
{
    if (!bt_equal(a->name, b->name))
        return g_strdup_printf("\"%s\" and \"%s\" are different fields", a->name, b->name);
    return same_arguments(checker, a->arguments, b->arguments)
               ? NULL
               : g_strdup("they have differing arguments");
}

static bool check_group(BtGqlChecker *checker, const GPtrArray *group)
{
    const BtGqlSelection *first = group->pdata[0];

    for (guint i = 1; i < group->len && bt_gql_count_step(checker, 0); i++) {
        const BtGqlSelection *other = group->pdata[i];
        g_autofree char *reason = conflict_of(checker, first, other);

        if (reason) {
            bt_gql_report(checker, &first->at,
                          "Fields \"%s\" conflict because %s. Use different aliases on the fields "
                          "to fetch both if this was intentional.",
                          first->key, reason);
            bt_gql_report_also(checker, &other->at);
            return false;
        }
    }
    return true;
}

/* Checks what `owners` select between them. `visited` holds groups, as GBytes. */
static void check_below(BtGqlChecker *checker, void *const *owners, guint count,
                        GHashTable *visited)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) groups_by_key = bt_gql_names_new();
    g_autoptr(GHashTable) fragments = g_hash_table_new(NULL, NULL);
    Collection collection = {checker, groups, groups_by_key, fragments};

    for (guint i = 0; i < count; i++)
        collect(&collection, ((const BtGqlSelection *)owners[i])->selections);
    for (guint i = 0; i < groups->len && !checker->stopped; i++) {
        const GPtrArray *group = groups->pdata[i];

        if (group->len == 1 && !((const BtGqlSelection *)group->pdata[0])->selections)
            continue;
        if (g_hash_table_add(visited, g_bytes_new(group->pdata, group->len * sizeof(void *))) &&
            check_group(checker, group))
            check_below(checker, group->pdata, group->len, visited);
    }
}

void bt_gql_check_merging(BtGqlChecker *checker)
{
    g_autoptr(GHashTable) visited =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);

    for (const BtGqlOperation *each = checker->document->operations; each; each = each->next) {
        void *root = &(BtGqlSelection){.selections = each->selections};

        check_below(checker, &root, 1, visited);
    }
}
