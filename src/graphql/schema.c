#include "graphql/schema.h"

#include "base/text.h"

static void drop_index(void *data)
{
    BtGqlType *type = data;

    g_clear_pointer(&type->fields_by_name, g_hash_table_unref);
}

BtGqlSchema *bt_gql_schema_new(void)
{
    BtGqlSchema *schema = g_new0(BtGqlSchema, 1);

    schema->types = g_ptr_array_new();
    schema->directives = g_ptr_array_new();
    schema->types_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, drop_index);
    schema->memory = g_ptr_array_new_with_free_func(g_free);
    schema->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    return schema;
}

void bt_gql_schema_free(BtGqlSchema *schema)
{
    g_hash_table_unref(schema->types_by_name);
    g_ptr_array_unref(schema->types);
    g_ptr_array_unref(schema->directives);
    g_ptr_array_unref(schema->arrays);
    g_ptr_array_unref(schema->memory);
    g_free(schema);
}

BtGqlType *bt_gql_schema_root(const BtGqlSchema *schema, BtGqlOperationKind kind)
{
    return kind == BT_GQL_QUERY ? schema->query : NULL;
}

BtGqlType *bt_gql_schema_type(const BtGqlSchema *schema, const char *name)
{
    return g_hash_table_lookup(schema->types_by_name, name);
}

BtGqlType *bt_gql_schema_type_of(const BtGqlSchema *schema, const BtGqlTypeRef *ref)
{
    return bt_gql_schema_type(schema, ref->name);
}

const BtGqlDirectiveType *bt_gql_schema_directive(const BtGqlSchema *schema, const char *name)
{
    for (guint i = 0; i < schema->directives->len; i++) {
        const BtGqlDirectiveType *directive = schema->directives->pdata[i];

        if (bt_equal(directive->name, name))
            return directive;
    }
    return NULL;
}

BtGqlField *bt_gql_schema_field(const BtGqlSchema *schema, const BtGqlType *parent,
                                const char *name)
{
    BtGqlField *field = bt_gql_type_field(parent, name);
    if (!field && (parent == schema->query || bt_equal(name, "__typename")))
        return bt_gql_fields_find(schema->meta_fields, name);
    return field;
}

BtGqlField *bt_gql_type_field(const BtGqlType *type, const char *name)
{
    return g_hash_table_lookup(type->fields_by_name, name);
}

BtGqlField *bt_gql_fields_find(const GPtrArray *fields, const char *name)
{
    for (guint i = 0; i < fields->len; i++) {
        BtGqlField *field = fields->pdata[i];

        if (bt_equal(field->name, name))
            return field;
    }
    return NULL;
}

bool bt_gql_type_is_leaf(const BtGqlType *type)
{
    return type->kind == BT_GQL_SCALAR || type->kind == BT_GQL_ENUM;
}

bool bt_gql_type_is_composite(const BtGqlType *type)
{
    return type->kind == BT_GQL_OBJECT;
}

bool bt_gql_type_is_input(const BtGqlType *type)
{
    return type->kind != BT_GQL_OBJECT;
}

bool bt_gql_ref_is_subtype(const BtGqlTypeRef *given, const BtGqlTypeRef *wanted)
{
    if (wanted->kind != BT_GQL_REF_NON_NULL)
        given = bt_gql_ref_nullable(given);
    if (given->kind != wanted->kind)
        return false;
    return given->kind == BT_GQL_REF_NAMED ? bt_equal(given->name, wanted->name)
                                           : bt_gql_ref_is_subtype(given->of, wanted->of);
}
