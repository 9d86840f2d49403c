#include "cdash/graphql/graphql.h"

#include "base/timestamp.h"
#include "cdash/graphql/connection.h"
#include "graphql/introspect.h"
#include "graphql/sdl.h"

static BtGqlResult time_text(BtGqlCall *call, int64_t ms, BtCdashShape shape)
{
    GString *text = bt_gql_scratch(call);

    bt_append_time(text, ms - ms % 1000);
    g_string_truncate(text, text->len - 1);
    if (shape == BT_CDASH_AS_SECOND)
        g_string_append(text, "+00:00");
    else
        g_string_append_printf(text, ".%03d000Z", (int)(ms % 1000));
    return bt_gql_string(text->str);
}

static BtGqlResult result_of(BtGqlCall *call, BtValue value, BtCdashShape shape)
{
    if (value.type == BT_NULL)
        return bt_gql_null();
    if (value.type == BT_TEXT)
        return bt_gql_string(value.text);
    if (value.type == BT_REAL)
        return bt_gql_float(value.real);
    if (shape == BT_CDASH_AS_SECOND || shape == BT_CDASH_AS_INSTANT)
        return time_text(call, value.integer, shape);
    if (shape == BT_CDASH_AS_BOOLEAN)
        return bt_gql_bool(value.integer != 0);
    /* Sizes are typed Int, as in CDash, but may not fit. JSON writes a whole real the same way. */
    if (shape == BT_CDASH_AS_INT && (value.integer > INT32_MAX || value.integer < INT32_MIN))
        return bt_gql_float((double)value.integer);
    return bt_gql_int(value.integer);
}

static BtGqlResult resolve_leaf(BtGqlCall *call, const void *object)
{
    const BtCdashField *field = call->data;
    BtValue value = bt_cdash_value(call->context, field, (void *)object);

    return bt_cdash_checked(call, result_of(call, value, field->shape));
}

static json_t *read_time(json_t *input)
{
    BtTimeSpan time;
    bool valid = json_is_string(input) && bt_time_parse(json_string_value(input), &time, NULL);

    return valid ? json_incref(input) : NULL;
}

static json_t *read_milliseconds(json_t *input)
{
    return json_is_integer(input) && json_integer_value(input) >= 0 ? json_incref(input) : NULL;
}

static json_t *read_seconds(json_t *input)
{
    return json_is_number(input) && json_number_value(input) >= 0 ? json_incref(input) : NULL;
}

static void *make_schema(void *unused G_GNUC_UNUSED)
{
    const BtCdashModel *model = bt_cdash_model();
    g_autoptr(GError) error = NULL;
    BtGqlSchema *schema = bt_gql_schema_from_sdl(model->sdl->str, &error);

    if (!schema)
        g_error("schema.graphql: %s", error->message);
    bt_gql_bind_introspection(schema);
    for (guint i = 0; i < model->types->len; i++) {
        const BtCdashType *type = model->types->pdata[i];
        for (guint j = 0; j < type->fields->len; j++) {
            const BtCdashField *field = type->fields->pdata[j];
            bt_gql_bind(schema, type->name, field->name,
                        field->related ? bt_cdash_resolve_relation : resolve_leaf, field);
            if (field->shape == BT_CDASH_AS_CONNECTION)
                bt_cdash_bind_connection(schema, field->type_name);
        }
    }
    bt_cdash_bind_page_info(schema);
    bt_gql_bind_scalar(schema, "DateTimeTz", read_time);
    bt_gql_bind_scalar(schema, "DateTimeUtc", read_time);
    bt_gql_bind_scalar(schema, "NonNegativeIntegerMilliseconds", read_milliseconds);
    bt_gql_bind_scalar(schema, "NonNegativeSeconds", read_seconds);
    return schema;
}

const BtGqlSchema *bt_cdash_schema(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, make_schema, NULL);
}
