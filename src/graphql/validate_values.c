/* The rules for literals, arguments and directives. */
#include "graphql/checker.h"

static void check_input(BtGqlChecker *checker, const BtGqlValue *value, const BtGqlField *place);

static bool is_missing(const BtGqlField *field, const BtGqlArgument *given)
{
    return field->type->kind == BT_GQL_REF_NON_NULL && !field->default_value &&
           !bt_gql_argument_value(given, field->name);
}

static void report_mismatch(BtGqlChecker *checker, const BtGqlValue *value, const BtGqlTypeRef *ref)
{
    g_autofree char *wanted = bt_gql_ref_print(ref);
    g_autofree char *found = bt_gql_value_print(value);

    bt_gql_report(checker, &value->at, "Expected value of type \"%s\", found %s.", wanted, found);
}

/* Checks a literal that is not null against the innermost type of `ref`, but not its members. */
static void check_literal(BtGqlChecker *checker, const BtGqlValue *value, const BtGqlTypeRef *ref)
{
    const BtGqlType *type = bt_gql_schema_type_of(checker->schema, ref);

    if (type->kind == BT_GQL_SCALAR) {
        if (type->accepts && !type->accepts(value))
            report_mismatch(checker, value, ref);
    } else if (value->kind !=
               (type->kind == BT_GQL_ENUM ? BT_GQL_VALUE_ENUM : BT_GQL_VALUE_OBJECT)) {
        report_mismatch(checker, value, ref);
    } else if (type->kind == BT_GQL_ENUM && !bt_gql_type_field(type, value->text)) {
        bt_gql_report(checker, &value->at, "Value \"%s\" does not exist in \"%s\" enum.",
                      value->text, type->name);
        bt_gql_suggest(checker, value->text, type->fields);
    }
}

static void check_object(BtGqlChecker *checker, const BtGqlValue *object, const BtGqlType *type)
{
    g_autoptr(GHashTable) names = bt_gql_names_new();

    for (guint i = 0; type && i < type->fields->len; i++) {
        const BtGqlField *field = type->fields->pdata[i];

        if (is_missing(field, object->fields)) {
            g_autofree char *wanted = bt_gql_ref_print(field->type);
            bt_gql_report(checker, &object->at,
                          "Field \"%s.%s\" of required type \"%s\" was not provided.", type->name,
                          field->name, wanted);
        }
    }
    for (const BtGqlArgument *given = object->fields; given; given = given->next) {
        const BtGqlField *field = type ? bt_gql_type_field(type, given->name) : NULL;

        bt_gql_check_unique(checker, names, "input field named \"", given->name, &given->at);
        if (type && !field) {
            bt_gql_report(checker, &given->at, "Field \"%s\" is not defined by type \"%s\".",
                          given->name, type->name);
            bt_gql_suggest(checker, given->name, type->fields);
        }
        check_input(checker, given->value, field);
    }
}

static void record_usage(BtGqlChecker *checker, BtGqlUsage usage)
{
    g_array_append_val(checker->references->usages, usage);
}

void bt_gql_check_value(BtGqlChecker *checker, const BtGqlValue *value, const BtGqlTypeRef *type)
{
    const BtGqlTypeRef *item_type = NULL;

    if (value->kind == BT_GQL_VALUE_VARIABLE) {
        record_usage(checker, (BtGqlUsage){value, type, false});
    } else if (type && value->kind == BT_GQL_VALUE_NULL) {
        if (type->kind == BT_GQL_REF_NON_NULL)
            report_mismatch(checker, value, type);
    } else if (type) {
        if (value->kind == BT_GQL_VALUE_LIST)
            item_type = bt_gql_ref_nullable(type)->of;
        if (!item_type)
            check_literal(checker, value, type);
    }
    for (const BtGqlValue *item = value->items; item; item = item->next)
        bt_gql_check_value(checker, item, item_type);
    if (value->kind == BT_GQL_VALUE_OBJECT) {
        const BtGqlType *named = type ? bt_gql_schema_type_of(checker->schema, type) : NULL;
        check_object(checker, value, named && named->kind == BT_GQL_INPUT_OBJECT ? named : NULL);
    }
}

static void check_input(BtGqlChecker *checker, const BtGqlValue *value, const BtGqlField *place)
{
    if (place && value->kind == BT_GQL_VALUE_VARIABLE)
        record_usage(checker, (BtGqlUsage){value, place->type, place->default_value != NULL});
    else
        bt_gql_check_value(checker, value, place ? place->type : NULL);
}

/* `owner` reads like `field "Query.build"`. It and `declared` are NULL if that is unknown. */
static void check_arguments(BtGqlChecker *checker, const BtGqlArgument *arguments,
                            const GPtrArray *declared, const char *owner, const BtGqlLocation *at)
{
    g_autoptr(GHashTable) names = bt_gql_names_new();

    for (const BtGqlArgument *given = arguments; given; given = given->next) {
        const BtGqlField *place = declared ? bt_gql_fields_find(declared, given->name) : NULL;

        bt_gql_check_unique(checker, names, "argument named \"", given->name, &given->at);
        if (declared && !place) {
            bt_gql_report(checker, &given->at, "Unknown argument \"%s\" on %s.", given->name,
                          owner);
            bt_gql_suggest(checker, given->name, declared);
        }
        check_input(checker, given->value, place);
    }
    for (guint i = 0; declared && i < declared->len; i++) {
        const BtGqlField *place = declared->pdata[i];

        if (is_missing(place, arguments)) {
            g_autofree char *wanted = bt_gql_ref_print(place->type);
            bt_gql_report(checker, at,
                          "Argument \"%s\" of type \"%s\" is required on %s, but it was not "
                          "provided.",
                          place->name, wanted, owner);
        }
    }
}

void bt_gql_check_field_arguments(BtGqlChecker *checker, const BtGqlSelection *field,
                                  const BtGqlType *parent, const BtGqlField *owner)
{
    g_autofree char *label =
        owner ? g_strdup_printf("field \"%s.%s\"", parent->name, owner->name) : NULL;

    check_arguments(checker, field->arguments, owner ? owner->arguments : NULL, label, &field->at);
}

static void check_directive(BtGqlChecker *checker, const BtGqlDirective *directive,
                            const char *location, GHashTable *names)
{
    const BtGqlDirectiveType *type = bt_gql_schema_directive(checker->schema, directive->name);

    if (!type) {
        bt_gql_report(checker, &directive->at, "Unknown directive \"@%s\".", directive->name);
        check_arguments(checker, directive->arguments, NULL, NULL, &directive->at);
        return;
    }
    if (!g_ptr_array_find_with_equal_func(type->locations, location, g_str_equal, NULL))
        bt_gql_report(checker, &directive->at, "Directive \"@%s\" may not be used on %s.",
                      type->name, location);
    if (!g_hash_table_add(names, (char *)type->name))
        bt_gql_report(checker, &directive->at,
                      "The directive \"@%s\" can only be used once at this location.", type->name);

    g_autofree char *label = g_strdup_printf("directive \"@%s\"", type->name);
    check_arguments(checker, directive->arguments, type->arguments, label, &directive->at);
}

void bt_gql_check_directives(BtGqlChecker *checker, const BtGqlDirective *directives,
                             const char *location)
{
    g_autoptr(GHashTable) names = directives ? bt_gql_names_new() : NULL;

    for (; directives; directives = directives->next)
        check_directive(checker, directives, location, names);
}
