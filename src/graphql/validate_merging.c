/* Fields that share a key in the response must be mergeable. The specification compares them in
 * pairs, which is quadratic. Both of its conditions are equivalences, so here each field is
 * compared only with the first of its group, and no group is visited twice. */
#include "graphql/checker.h"

#include "base/text.h"

#include <string.h>

/* Has no padding, since arrays of it are compared as bytes. */
typedef struct {
    const BtGqlSelection *selection;
    const BtGqlType *parent;
    const BtGqlField *definition;
} Use;

typedef struct Pass {
    BtGqlChecker *checker;
    void (*check_group)(struct Pass *pass, const GArray *group);
    GHashTable *visited; /* groups, as GBytes */
} Pass;

typedef struct {
    BtGqlChecker *checker;
    GPtrArray *groups; /* arrays of Use, in document order */
    GHashTable *groups_by_key, *fragments;
} Collection;

static Collection collection_start(BtGqlChecker *checker)
{
    return (Collection){checker, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                        bt_gql_names_new(), g_hash_table_new(NULL, NULL)};
}

static void collection_clear(Collection *collection)
{
    g_ptr_array_unref(collection->groups);
    g_hash_table_unref(collection->groups_by_key);
    g_hash_table_unref(collection->fragments);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Collection, collection_clear)

static void collect_field(Collection *collection, const BtGqlSelection *field,
                          const BtGqlType *parent)
{
    Use use = {field, parent,
               bt_gql_schema_field(collection->checker->schema, parent, field->name)};
    GArray *group = g_hash_table_lookup(collection->groups_by_key, field->key);

    if (!group) {
        group = g_array_new(false, false, sizeof use);
        g_ptr_array_add(collection->groups, group);
        g_hash_table_insert(collection->groups_by_key, (char *)field->key, group);
    }
    g_array_append_val(group, use);
}

static void collect(Collection *collection, const BtGqlSelection *selections,
                    const BtGqlType *parent)
{
    BtGqlChecker *checker = collection->checker;

    for (const BtGqlSelection *each = selections; each; each = each->next) {
        if (!bt_gql_spend(checker, strlen(bt_or(each->key, bt_or(each->name, "")))))
            return;
        if (each->kind == BT_GQL_SELECT_FIELD) {
            collect_field(collection, each, parent);
        } else if (each->kind == BT_GQL_SELECT_INLINE) {
            const BtGqlTypeRef *condition = each->type_condition;

            collect(collection, each->selections,
                    condition ? bt_gql_schema_type_of(checker->schema, condition) : parent);
        } else {
            const BtGqlFragment *fragment = bt_gql_document_fragment(checker->document, each->name);

            if (g_hash_table_add(collection->fragments, (void *)fragment))
                collect(collection, fragment->selections,
                        bt_gql_schema_type_of(checker->schema, fragment->type_condition));
        }
    }
}

static const Use *use_at(const GArray *group, guint index)
{
    return &g_array_index(group, Use, index);
}

static void check_groups(Pass *pass, const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len && !pass->checker->stopped; i++) {
        const GArray *group = groups->pdata[i];

        if (group->len == 1 && !use_at(group, 0)->selection->selections)
            continue;
        if (g_hash_table_add(pass->visited, g_bytes_new(group->data, group->len * sizeof(Use))))
            pass->check_group(pass, group);
    }
}

static void check_subfields(Pass *pass, const GArray *group)
{
    g_auto(Collection) collection = collection_start(pass->checker);

    for (guint i = 0; i < group->len; i++) {
        const Use *use = use_at(group, i);
        collect(&collection, use->selection->selections, use->definition->named);
    }
    check_groups(pass, collection.groups);
}

/* Frees `reason`. */
static void report_conflict(BtGqlChecker *checker, const Use *a, const Use *b, char *reason)
{
    bt_gql_report(checker, &a->selection->at,
                  "Fields \"%s\" conflict because %s. Use different aliases on the fields to fetch "
                  "both if this was intentional.",
                  a->selection->key, reason);
    bt_gql_report_also(checker, &b->selection->at);
    g_free(reason);
}

static bool same_value(BtGqlChecker *checker, const BtGqlValue *a, const BtGqlValue *b);

/* In any order. Names are known to be unique. */
static bool same_arguments(BtGqlChecker *checker, const BtGqlArgument *a, const BtGqlArgument *b)
{
    const BtGqlArgument *unmatched = b;

    for (; a && unmatched; a = a->next, unmatched = unmatched->next) {
        const BtGqlArgument *match = b;

        while (match && bt_gql_spend(checker, strlen(a->name)) && !bt_equal(match->name, a->name))
            match = match->next;
        if (!match || !same_value(checker, a->value, match->value))
            return false;
    }
    return !a && !unmatched;
}

static bool same_value(BtGqlChecker *checker, const BtGqlValue *a, const BtGqlValue *b)
{
    const BtGqlValue *left = a->items, *right = b->items;

    if (!bt_gql_spend(checker, a->length) || a->kind != b->kind || a->is_block != b->is_block ||
        a->length != b->length || (a->length > 0 && memcmp(a->text, b->text, a->length) != 0))
        return false;
    for (; left && right; left = left->next, right = right->next)
        if (!same_value(checker, left, right))
            return false;
    return !left && !right && same_arguments(checker, a->fields, b->fields);
}

/* Checks those of the group that can apply to one object of type `object`, which may be NULL. */
static void check_identity_on(Pass *pass, const GArray *group, const BtGqlType *object)
{
    g_autoptr(GArray) together = g_array_new(false, false, sizeof(Use));

    for (guint i = 0; i < group->len && bt_gql_spend(pass->checker, 0); i++) {
        const Use *use = use_at(group, i);
        const Use *first = together->len > 0 ? use_at(together, 0) : use;

        if (use->parent->kind == BT_GQL_OBJECT && use->parent != object)
            continue;
        if (!bt_equal(first->selection->name, use->selection->name)) {
            report_conflict(pass->checker, first, use,
                            g_strdup_printf("\"%s\" and \"%s\" are different fields",
                                            first->selection->name, use->selection->name));
            return;
        }
        if (first != use && !same_arguments(pass->checker, first->selection->arguments,
                                            use->selection->arguments)) {
            report_conflict(pass->checker, first, use, g_strdup("they have differing arguments"));
            return;
        }
        g_array_append_vals(together, use, 1);
    }
    check_subfields(pass, together);
}

/* Fields that can meet on one object must be the same field with the same arguments. */
static void check_identity(Pass *pass, const GArray *group)
{
    g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < group->len; i++) {
        const BtGqlType *parent = use_at(group, i)->parent;

        if (parent->kind == BT_GQL_OBJECT && g_hash_table_add(objects, (void *)parent))
            check_identity_on(pass, group, parent);
    }
    if (g_hash_table_size(objects) == 0)
        check_identity_on(pass, group, NULL);
}

static bool same_shape(const BtGqlField *a, const BtGqlField *b)
{
    for (const BtGqlTypeRef *x = a->type, *y = b->type; x && y; x = x->of, y = y->of)
        if (x->kind != y->kind)
            return false;
    return a->named == b->named ||
           (bt_gql_type_is_composite(a->named) && bt_gql_type_is_composite(b->named));
}

/* Even fields that never meet must give the same shape. graphql-js exempts __typename. */
static void check_shape(Pass *pass, const GArray *group)
{
    const Use *first = NULL;

    for (guint i = 0; i < group->len; i++) {
        const Use *use = use_at(group, i);

        if (bt_equal(use->selection->name, "__typename"))
            continue;
        first = first ? first : use;
        if (!same_shape(first->definition, use->definition)) {
            g_autofree char *a = bt_gql_ref_print(first->definition->type);
            g_autofree char *b = bt_gql_ref_print(use->definition->type);

            report_conflict(
                pass->checker, first, use,
                g_strdup_printf("they return conflicting types \"%s\" and \"%s\"", a, b));
            return;
        }
    }
    check_subfields(pass, group);
}

static void check_subscription(BtGqlChecker *checker, const GPtrArray *groups)
{
    for (guint i = 0; i < groups->len; i++) {
        const BtGqlSelection *field = use_at(groups->pdata[i], 0)->selection;

        if (i > 0)
            bt_gql_report(checker, &field->at,
                          "Subscription must select only one top level field.");
        else if (g_str_has_prefix(field->name, "__"))
            bt_gql_report(checker, &field->at,
                          "Subscription must not select an introspection top level field.");
    }
}

static void run_pass(BtGqlChecker *checker, void (*check_group)(Pass *, const GArray *))
{
    g_autoptr(GHashTable) visited =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Pass pass = {checker, check_group, visited};

    for (const BtGqlOperation *each = checker->document->operations; each; each = each->next) {
        g_auto(Collection) collection = collection_start(checker);

        collect(&collection, each->selections, bt_gql_schema_root(checker->schema, each->kind));
        if (each->kind == BT_GQL_SUBSCRIPTION)
            check_subscription(checker, collection.groups);
        check_groups(&pass, collection.groups);
    }
}

void bt_gql_check_merging(BtGqlChecker *checker)
{
    run_pass(checker, check_identity);
    if (checker->error_count == 0)
        run_pass(checker, check_shape);
}
