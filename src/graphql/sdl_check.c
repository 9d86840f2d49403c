/* The rules that a schema itself must keep. */
#include "graphql/sdl.h"

#include "base/error.h"

static bool check_fields(const char *owner, const GPtrArray *fields, bool is_input, GError **error)
{
    for (guint i = 0; i < fields->len; i++) {
        const BtGqlField *field = fields->pdata[i];

        if (!field->named)
            continue;
        if (is_input ? !bt_gql_type_is_input(field->named)
                     : field->named->kind == BT_GQL_INPUT_OBJECT)
            return bt_fail(error, BT_ERROR_INPUT, "%s.%s needs an %s type, which %s is not", owner,
                           field->name, is_input ? "input" : "output", field->named->name);
        if (!check_fields(field->name, field->arguments, true, error))
            return false;
    }
    return true;
}

static bool implements_field(const BtGqlSchema *schema, const BtGqlField *given,
                             const BtGqlField *wanted)
{
    if (!given || !bt_gql_ref_is_subtype(schema, given->type, wanted->type))
        return false;
    for (guint i = 0; i < wanted->arguments->len; i++) {
        const BtGqlField *argument = wanted->arguments->pdata[i];
        const BtGqlField *own = bt_gql_fields_find(given->arguments, argument->name);

        if (!own || !bt_gql_ref_is_subtype(schema, own->type, argument->type) ||
            !bt_gql_ref_is_subtype(schema, argument->type, own->type))
            return false;
    }
    return true;
}

static bool check_interface(const BtGqlSchema *schema, const BtGqlType *type,
                            const BtGqlType *interface, GError **error)
{
    if (interface->kind != BT_GQL_INTERFACE)
        return bt_fail(error, BT_ERROR_INPUT, "%s implements %s, which is not an interface",
                       type->name, interface->name);
    for (guint i = 0; i < interface->fields->len; i++) {
        const BtGqlField *wanted = interface->fields->pdata[i];

        if (!implements_field(schema, bt_gql_type_field(type, wanted->name), wanted))
            return bt_fail(error, BT_ERROR_INPUT, "%s does not provide %s.%s", type->name,
                           interface->name, wanted->name);
    }
    return true;
}

static bool check_type(const BtGqlSchema *schema, const BtGqlType *type, GError **error)
{
    const GPtrArray *members = type->kind == BT_GQL_UNION ? type->possible_types : type->fields;

    if (type->kind != BT_GQL_SCALAR && members->len == 0)
        return bt_fail(error, BT_ERROR_INPUT, "%s is empty", type->name);
    for (guint i = 0; i < type->possible_types->len; i++) {
        const BtGqlType *member = type->possible_types->pdata[i];

        if (member->kind != BT_GQL_OBJECT)
            return bt_fail(error, BT_ERROR_INPUT, "%s includes %s, which is not an object type",
                           type->name, member->name);
    }
    for (guint i = 0; i < type->interfaces->len; i++)
        if (!check_interface(schema, type, type->interfaces->pdata[i], error))
            return false;
    return check_fields(type->name, type->fields, type->kind == BT_GQL_INPUT_OBJECT, error);
}

bool bt_gql_sdl_check(const BtGqlSchema *schema, GError **error)
{
    GHashTableIter mentioned;
    void *name, *type;

    g_hash_table_iter_init(&mentioned, schema->types_by_name);
    while (g_hash_table_iter_next(&mentioned, &name, &type))
        if (!g_ptr_array_find(schema->types, type, NULL))
            return bt_fail(error, BT_ERROR_INPUT, "the type %s is not defined", (char *)name);
    if (!schema->roots[BT_GQL_QUERY] || schema->roots[BT_GQL_QUERY]->kind != BT_GQL_OBJECT)
        return bt_fail(error, BT_ERROR_INPUT, "the schema has no object type for queries");
    for (guint i = 0; i < schema->types->len; i++)
        if (!check_type(schema, schema->types->pdata[i], error))
            return false;
    for (guint i = 0; i < schema->directives->len; i++) {
        const BtGqlDirectiveType *directive = schema->directives->pdata[i];

        if (!check_fields(directive->name, directive->arguments, true, error))
            return false;
    }
    return true;
}
