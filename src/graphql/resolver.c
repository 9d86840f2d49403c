#include "graphql/resolver.h"

void bt_gql_bind(BtGqlSchema *schema, const char *type, const char *field, BtGqlResolver resolve,
                 const void *data)
{
    const BtGqlType *parent = bt_gql_schema_type(schema, type);
    BtGqlField *bound = parent ? bt_gql_schema_field(schema, parent, field) : NULL;

    if (!bound) {
        g_critical("the schema has no field %s.%s", type, field);
        return;
    }

    BtGqlBinding *binding = g_new(BtGqlBinding, 1);
    *binding = (BtGqlBinding){resolve, data};
    g_ptr_array_add(schema->memory, binding);
    bound->slot = binding;
}

void bt_gql_bind_scalar(BtGqlSchema *schema, const char *type, BtGqlScalarReader read)
{
    BtGqlScalarReader *reader = g_new(BtGqlScalarReader, 1);

    *reader = read;
    g_ptr_array_add(schema->memory, reader);
    bt_gql_schema_type(schema, type)->slot = reader;
}

BtGqlResult bt_gql_fail(BtGqlCall *call, json_t *extensions, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *message = g_utf8_make_valid(text, -1);
    json_decref(call->run->failure);
    call->run->failure = json_pack("{ss}", "message", message);
    if (extensions)
        json_object_set_new(call->run->failure, "extensions", extensions);
    return bt_gql_null();
}

bool bt_gql_charge(BtGqlCall *call, int64_t units, GError **error)
{
    return bt_gql_spend(call->run, units) || bt_check(call->run->refusal, error);
}

void *bt_gql_alloc(BtGqlCall *call, size_t bytes)
{
    void *memory = g_malloc0(bytes);

    g_ptr_array_add(call->run->temporaries, memory);
    return memory;
}

GString *bt_gql_scratch(BtGqlCall *call)
{
    return g_string_truncate(call->run->scratch, 0);
}
