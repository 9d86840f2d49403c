/* Resolves the introspection types. A __Type is a BtGqlTypeRef, and the data of every resolver
 * is the schema. */
#include "graphql/introspect.h"

#include "graphql/resolver.h"

static BtGqlResult named_type(BtGqlCall *call, const BtGqlType *type)
{
    if (!type)
        return bt_gql_null();

    BtGqlTypeRef *ref = bt_gql_alloc(call, sizeof *ref);
    *ref = (BtGqlTypeRef){.kind = BT_GQL_REF_NAMED, .name = type->name};
    return bt_gql_object(ref);
}

static BtGqlResult named_types(BtGqlCall *call, const GPtrArray *types)
{
    BtGqlTypeRef *refs = bt_gql_alloc(call, types->len * sizeof *refs);

    for (guint i = 0; i < types->len; i++) {
        const BtGqlType *type = types->pdata[i];
        refs[i] = (BtGqlTypeRef){.kind = BT_GQL_REF_NAMED, .name = type->name};
    }
    return bt_gql_structs(refs, types->len, sizeof *refs);
}

static BtGqlResult all_of(const GPtrArray *array)
{
    return bt_gql_pointers((const void *)array->pdata, array->len);
}

static bool asks(const BtGqlCall *call, const char *field)
{
    return g_str_equal(call->field->name, field);
}

static BtGqlResult resolve_root(BtGqlCall *call, const void *object G_GNUC_UNUSED)
{
    const char *name = json_string_value(json_object_get(call->arguments, "name"));

    return name ? named_type(call, bt_gql_schema_type(call->data, name))
                : bt_gql_object(call->data);
}

static BtGqlResult resolve_schema(BtGqlCall *call, const void *object)
{
    const BtGqlSchema *schema = object;

    if (asks(call, "types"))
        return named_types(call, schema->types);
    if (asks(call, "directives"))
        return all_of(schema->directives);
    if (asks(call, "queryType"))
        return named_type(call, bt_gql_schema_root(schema, BT_GQL_QUERY));
    return bt_gql_null();
}

static BtGqlResult resolve_named_type(BtGqlCall *call, const BtGqlType *type)
{
    static const char *const kinds[] = {
        [BT_GQL_SCALAR] = "SCALAR",
        [BT_GQL_OBJECT] = "OBJECT",
        [BT_GQL_ENUM] = "ENUM",
        [BT_GQL_INPUT_OBJECT] = "INPUT_OBJECT",
    };

    if (asks(call, "kind"))
        return bt_gql_string(kinds[type->kind]);
    if (asks(call, "name"))
        return bt_gql_string(type->name);
    if (asks(call, "description"))
        return bt_gql_string(type->description);
    if ((type->kind == BT_GQL_OBJECT && asks(call, "fields")) ||
        (type->kind == BT_GQL_ENUM && asks(call, "enumValues")) ||
        (type->kind == BT_GQL_INPUT_OBJECT && asks(call, "inputFields")))
        return all_of(type->fields);
    if (type->kind == BT_GQL_OBJECT && asks(call, "interfaces"))
        return bt_gql_pointers(NULL, 0);
    if (type->kind == BT_GQL_INPUT_OBJECT && asks(call, "isOneOf"))
        return bt_gql_bool(false);
    return bt_gql_null();
}

static BtGqlResult resolve_type(BtGqlCall *call, const void *object)
{
    const BtGqlTypeRef *ref = object;

    if (ref->kind == BT_GQL_REF_NAMED)
        return resolve_named_type(call, bt_gql_schema_type_of(call->data, ref));
    if (asks(call, "kind"))
        return bt_gql_string(ref->kind == BT_GQL_REF_LIST ? "LIST" : "NON_NULL");
    return bt_gql_object(asks(call, "ofType") ? ref->of : NULL);
}

static BtGqlResult resolve_field(BtGqlCall *call, const void *object)
{
    const BtGqlField *field = object;

    if (asks(call, "name"))
        return bt_gql_string(field->name);
    if (asks(call, "description"))
        return bt_gql_string(field->description);
    if (asks(call, "args"))
        return all_of(field->arguments);
    if (asks(call, "type"))
        return bt_gql_object(field->type);
    if (asks(call, "isDeprecated"))
        return bt_gql_bool(false);
    if (!asks(call, "defaultValue") || !field->default_value)
        return bt_gql_null();

    g_autofree char *text = bt_gql_value_print(field->default_value);
    return bt_gql_string(g_string_append(bt_gql_scratch(call), text)->str);
}

static BtGqlResult resolve_directive(BtGqlCall *call, const void *object)
{
    const BtGqlDirectiveType *directive = object;

    if (asks(call, "locations"))
        return all_of(directive->locations);
    if (asks(call, "args"))
        return all_of(directive->arguments);
    if (asks(call, "isRepeatable") || asks(call, "isDeprecated"))
        return bt_gql_bool(false);
    if (asks(call, "deprecationReason"))
        return bt_gql_null();
    return bt_gql_string(asks(call, "name") ? directive->name : directive->description);
}

void bt_gql_bind_introspection(BtGqlSchema *schema)
{
    static const struct {
        const char *type;
        BtGqlResolver resolve;
    } resolvers[] = {
        {"__Schema", resolve_schema},   {"__Type", resolve_type},
        {"__Field", resolve_field},     {"__InputValue", resolve_field},
        {"__EnumValue", resolve_field}, {"__Directive", resolve_directive},
    };
    const char *root = bt_gql_schema_root(schema, BT_GQL_QUERY)->name;

    bt_gql_bind(schema, root, "__schema", resolve_root, schema);
    bt_gql_bind(schema, root, "__type", resolve_root, schema);
    for (size_t i = 0; i < G_N_ELEMENTS(resolvers); i++) {
        const BtGqlType *type = bt_gql_schema_type(schema, resolvers[i].type);

        for (guint j = 0; j < type->fields->len; j++) {
            const BtGqlField *field = type->fields->pdata[j];
            bt_gql_bind(schema, type->name, field->name, resolvers[i].resolve, schema);
        }
    }
}
