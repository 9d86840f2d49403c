/* The rules for operations, fragments, selections and variables. */
#include "graphql/validate.h"

#include "graphql/checker.h"

#include <string.h>

static BtGqlReferences *references_new(void)
{
    BtGqlReferences *references = g_new(BtGqlReferences, 1);

    references->usages = g_array_new(false, false, sizeof(BtGqlUsage));
    references->fragments = g_ptr_array_new();
    return references;
}

static void references_free(void *data)
{
    BtGqlReferences *references = data;

    g_array_unref(references->usages);
    g_ptr_array_unref(references->fragments);
    g_free(references);
}

static const BtGqlType *check_type_name(BtGqlChecker *checker, const BtGqlTypeRef *ref)
{
    const BtGqlType *type = bt_gql_schema_type_of(checker->schema, ref);

    if (!type)
        bt_gql_report(checker, &ref->at, "Unknown type \"%s\".", ref->name);
    return type;
}

static const BtGqlType *if_composite(const BtGqlType *type)
{
    return type && bt_gql_type_is_composite(type) ? type : NULL;
}

static const BtGqlType *check_condition(BtGqlChecker *checker, const BtGqlTypeRef *condition)
{
    const BtGqlType *type = check_type_name(checker, condition);

    if (type && !bt_gql_type_is_composite(type))
        bt_gql_report(checker, &condition->at,
                      "Fragment cannot condition on non composite type \"%s\".", type->name);
    return if_composite(type);
}

static void check_applicable(BtGqlChecker *checker, const BtGqlSelection *use,
                             const BtGqlType *parent, const BtGqlType *condition)
{
    if (parent && condition && parent != condition)
        bt_gql_report(checker, &use->at,
                      "Fragment cannot be spread here as objects of type \"%s\" can never be of "
                      "type \"%s\".",
                      parent->name, condition->name);
}

static void check_spread(BtGqlChecker *checker, const BtGqlSelection *spread,
                         const BtGqlType *parent)
{
    const BtGqlFragment *fragment = bt_gql_document_fragment(checker->document, spread->name);

    bt_gql_check_directives(checker, spread->directives, "FRAGMENT_SPREAD");
    if (!fragment) {
        bt_gql_report(checker, &spread->at, "Unknown fragment \"%s\".", spread->name);
        return;
    }
    g_ptr_array_add(checker->references->fragments, (void *)fragment);
    if (bt_gql_count_step(checker, strlen(fragment->type_condition->name)))
        check_applicable(
            checker, spread, parent,
            if_composite(bt_gql_schema_type_of(checker->schema, fragment->type_condition)));
}

/* Returns the type that the inline fragment's selections are made on. */
static const BtGqlType *check_inline(BtGqlChecker *checker, const BtGqlSelection *fragment,
                                     const BtGqlType *parent)
{
    const BtGqlType *type =
        fragment->type_condition ? check_condition(checker, fragment->type_condition) : parent;

    check_applicable(checker, fragment, parent, type);
    bt_gql_check_directives(checker, fragment->directives, "INLINE_FRAGMENT");
    return type;
}

static void report_wrong_subfields(BtGqlChecker *checker, const BtGqlSelection *field,
                                   const BtGqlField *definition)
{
    g_autofree char *type = bt_gql_ref_print(definition->type);

    if (field->selections)
        bt_gql_report(checker, &field->at,
                      "Field \"%s\" must not have a selection since type \"%s\" has no subfields.",
                      field->name, type);
    else
        bt_gql_report(checker, &field->at,
                      "Field \"%s\" of type \"%s\" must have a selection of subfields. Did you "
                      "mean \"%s { ... }\"?",
                      field->name, type, field->name);
}

/* Returns the type that the field's selections are made on. */
static const BtGqlType *check_field(BtGqlChecker *checker, const BtGqlSelection *field,
                                    const BtGqlType *parent)
{
    const BtGqlField *definition =
        parent ? bt_gql_schema_field(checker->schema, parent, field->name) : NULL;

    if (parent && !definition) {
        bt_gql_report(checker, &field->at, "Cannot query field \"%s\" on type \"%s\".", field->name,
                      parent->name);
        bt_gql_suggest(checker, field->name, parent->fields);
    }
    if (definition && bt_gql_type_is_leaf(definition->named) == (field->selections != NULL))
        report_wrong_subfields(checker, field, definition);
    bt_gql_check_field_arguments(checker, field, parent, definition);
    bt_gql_check_directives(checker, field->directives, "FIELD");
    return definition ? if_composite(definition->named) : NULL;
}

/* `parent` is NULL below something that has been reported as unknown. */
static void check_selections(BtGqlChecker *checker, const BtGqlSelection *selections,
                             const BtGqlType *parent)
{
    for (const BtGqlSelection *each = selections; each && !checker->stopped; each = each->next) {
        if (each->kind == BT_GQL_SELECT_FIELD)
            check_selections(checker, each->selections, check_field(checker, each, parent));
        else if (each->kind == BT_GQL_SELECT_INLINE)
            check_selections(checker, each->selections, check_inline(checker, each, parent));
        else
            check_spread(checker, each, parent);
    }
}

static void check_variable(BtGqlChecker *checker, const BtGqlVariable *variable)
{
    const BtGqlType *type = check_type_name(checker, variable->type);
    bool is_input = type && bt_gql_type_is_input(type);

    if (type && !is_input) {
        g_autofree char *written = bt_gql_ref_print(variable->type);
        bt_gql_report(checker, &variable->type->at,
                      "Variable \"$%s\" cannot be non-input type \"%s\".", variable->name, written);
    }
    if (variable->default_value)
        bt_gql_check_value(checker, variable->default_value, is_input ? variable->type : NULL);
    bt_gql_check_directives(checker, variable->directives, "VARIABLE_DEFINITION");
}

static void check_usage(BtGqlChecker *checker, const BtGqlUsage *usage,
                        const BtGqlVariable *variable)
{
    const BtGqlValue *fallback = variable->default_value;
    bool has_default = usage->has_default || (fallback && fallback->kind != BT_GQL_VALUE_NULL);

    if (!usage->wanted || !bt_gql_count_step(checker, strlen(variable->type->name)) ||
        !bt_gql_schema_type_of(checker->schema, variable->type) ||
        bt_gql_ref_is_subtype(variable->type,
                              has_default ? bt_gql_ref_nullable(usage->wanted) : usage->wanted))
        return;

    g_autofree char *given = bt_gql_ref_print(variable->type);
    g_autofree char *wanted = bt_gql_ref_print(usage->wanted);
    bt_gql_report(checker, &variable->at,
                  "Variable \"$%s\" of type \"%s\" used in position expecting type \"%s\".",
                  variable->name, given, wanted);
    bt_gql_report_also(checker, &usage->variable->at);
}

/* `reached` holds the BtGqlReferences of the operation and of every fragment that it leads to. */
static void check_usages(BtGqlChecker *checker, const BtGqlOperation *operation,
                         const GPtrArray *reached)
{
    g_autoptr(GHashTable) variables = bt_gql_names_new();
    g_autoptr(GHashTable) used = bt_gql_names_new();

    for (BtGqlVariable *variable = operation->variables; variable; variable = variable->next)
        g_hash_table_insert(variables, (char *)variable->name, variable);
    for (guint i = 0; i < reached->len; i++) {
        const GArray *usages = ((const BtGqlReferences *)reached->pdata[i])->usages;

        for (guint j = 0; j < usages->len; j++) {
            const BtGqlUsage *usage = &g_array_index(usages, BtGqlUsage, j);
            const char *name = usage->variable->text;

            if (!bt_gql_count_step(checker, usage->variable->length))
                return;
            g_hash_table_add(used, (char *)name);
            if (g_hash_table_contains(variables, name)) {
                check_usage(checker, usage, g_hash_table_lookup(variables, name));
            } else {
                bt_gql_report(checker, &usage->variable->at, "Variable \"$%s\" is not defined.",
                              name);
                bt_gql_report_also(checker, &operation->at);
            }
        }
    }
    for (const BtGqlVariable *variable = operation->variables; variable; variable = variable->next)
        if (!g_hash_table_contains(used, variable->name))
            bt_gql_report(checker, &variable->at, "Variable \"$%s\" is never used.",
                          variable->name);
}

/* Lists the references of an operation and of the fragments it leads to, and marks those used. */
static GPtrArray *reach(BtGqlChecker *checker, const BtGqlOperation *operation,
                        GHashTable *references, GHashTable *used_fragments)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *reached = g_ptr_array_new();

    g_ptr_array_add(reached, g_hash_table_lookup(references, operation));
    for (guint i = 0; i < reached->len; i++) {
        const GPtrArray *fragments = ((const BtGqlReferences *)reached->pdata[i])->fragments;

        for (guint j = 0; j < fragments->len && bt_gql_count_step(checker, 0); j++) {
            if (g_hash_table_add(seen, fragments->pdata[j]))
                g_ptr_array_add(reached, g_hash_table_lookup(references, fragments->pdata[j]));
            g_hash_table_add(used_fragments, fragments->pdata[j]);
        }
    }
    return reached;
}

static void check_references(BtGqlChecker *checker, GHashTable *references)
{
    const BtGqlDocument *document = checker->document;
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);

    for (const BtGqlOperation *each = document->operations; each; each = each->next) {
        g_autoptr(GPtrArray) reached = reach(checker, each, references, used);
        check_usages(checker, each, reached);
    }
    for (const BtGqlFragment *each = document->fragments; each; each = each->next)
        if (!g_hash_table_contains(used, bt_gql_document_fragment(document, each->name)))
            bt_gql_report(checker, &each->at, "Fragment \"%s\" is never used.", each->name);
}

static void check_operation(BtGqlChecker *checker, const BtGqlOperation *operation)
{
    const BtGqlType *root = bt_gql_schema_root(checker->schema, operation->kind);
    const char *keyword = bt_gql_operation_keyword(operation->kind);
    g_autofree char *location = g_ascii_strup(keyword, -1);
    g_autoptr(GHashTable) names = bt_gql_names_new();

    if (!operation->name && checker->document->operations->next)
        bt_gql_report(checker, &operation->at,
                      "This anonymous operation must be the only defined operation.");
    if (!root)
        bt_gql_report(checker, &operation->at, "Schema is not configured to execute %s operation.",
                      keyword);
    for (const BtGqlVariable *each = operation->variables; each; each = each->next) {
        bt_gql_check_unique(checker, names, "variable named \"$", each->name, &each->at);
        check_variable(checker, each);
    }
    bt_gql_check_directives(checker, operation->directives, location);
    check_selections(checker, operation->selections, root);
}

/* Fills `references`, which is keyed by operation and by fragment. */
static void check_definitions(BtGqlChecker *checker, GHashTable *references)
{
    g_autoptr(GHashTable) operations = bt_gql_names_new();
    g_autoptr(GHashTable) fragments = bt_gql_names_new();

    for (BtGqlOperation *each = checker->document->operations; each; each = each->next) {
        checker->references = references_new();
        g_hash_table_insert(references, each, checker->references);
        if (each->name)
            bt_gql_check_unique(checker, operations, "operation named \"", each->name, &each->at);
        check_operation(checker, each);
    }
    for (BtGqlFragment *each = checker->document->fragments; each; each = each->next) {
        checker->references = references_new();
        g_hash_table_insert(references, each, checker->references);
        bt_gql_check_unique(checker, fragments, "fragment named \"", each->name, &each->at);
        bt_gql_check_directives(checker, each->directives, "FRAGMENT_DEFINITION");
        check_selections(checker, each->selections, check_condition(checker, each->type_condition));
    }
}

bool bt_gql_validate(const BtGqlSchema *schema, const BtGqlDocument *document, GPtrArray *errors)
{
    g_autoptr(GHashTable) references = g_hash_table_new_full(NULL, NULL, NULL, references_free);
    BtGqlChecker checker = {.schema = schema, .document = document, .errors = errors};

    check_definitions(&checker, references);
    check_references(&checker, references);
    bt_gql_check_nesting(&checker);
    if (checker.error_count == 0)
        bt_gql_check_merging(&checker);
    return checker.error_count == 0;
}
