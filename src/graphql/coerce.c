/* Input coercion. A literal is first converted to JSON, so one set of rules serves it and
 * variables. */
#include "graphql/coerce.h"

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#include <string.h>

enum { BYTES_PER_UNIT = 4 };

static json_t *number_to_json(const BtGqlValue *literal)
{
    int64_t integer;
    double real;

    if (literal->kind == BT_GQL_VALUE_INT && bt_parse_int(literal->text, &integer))
        return json_integer(integer);
    return bt_parse_double(literal->text, &real) ? json_real(real) : json_string(literal->text);
}

static json_t *to_json(BtGqlRun *run, const BtGqlValue *literal);

static json_t *fields_to_json(BtGqlRun *run, const BtGqlArgument *fields)
{
    json_t *object = json_object();

    for (; fields; fields = fields->next) {
        json_t *value = to_json(run, fields->value);
        if (value)
            json_object_set_new(object, fields->name, value);
    }
    return object;
}

static json_t *items_to_json(BtGqlRun *run, const BtGqlValue *items)
{
    json_t *array = json_array();

    for (; items; items = items->next) {
        json_t *value = to_json(run, items);
        json_array_append_new(array, value ? value : json_null());
    }
    return array;
}

/* NULL for a variable that has no value. */
static json_t *to_json(BtGqlRun *run, const BtGqlValue *literal)
{
    switch (literal->kind) {
    case BT_GQL_VALUE_VARIABLE:
        return json_incref(json_object_get(run->variables, literal->text));
    case BT_GQL_VALUE_INT:
    case BT_GQL_VALUE_FLOAT:
        return number_to_json(literal);
    case BT_GQL_VALUE_STRING:
        return json_stringn_nocheck(literal->text, literal->length);
    case BT_GQL_VALUE_ENUM:
        return json_string(literal->text);
    case BT_GQL_VALUE_BOOLEAN:
        return json_boolean(bt_equal(literal->text, "true"));
    case BT_GQL_VALUE_LIST:
        return items_to_json(run, literal->items);
    case BT_GQL_VALUE_OBJECT:
        return fields_to_json(run, literal->fields);
    case BT_GQL_VALUE_NULL:
        break;
    }
    return json_null();
}

static bool is_whole(const json_t *input, double least, double most)
{
    double value = json_number_value(input);

    return json_is_number(input) && value == floor(value) && value >= least && value <= most;
}

static json_t *read_id(json_t *input)
{
    if (!json_is_integer(input))
        return json_is_string(input) ? json_incref(input) : NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    bt_append_int(text, json_integer_value(input));
    return json_string(text->str);
}

static json_t *read_leaf(const BtGqlType *type, json_t *input)
{
    const BtGqlScalarReader *reader = type->slot;
    bool fits = true;

    if (reader)
        return (*reader)(input);
    if (bt_equal(type->name, "ID"))
        return read_id(input);
    if (bt_equal(type->name, "Float"))
        return json_is_number(input) ? json_real(json_number_value(input)) : NULL;
    if (bt_equal(type->name, "Int"))
        return is_whole(input, INT32_MIN, INT32_MAX)
                   ? json_integer((json_int_t)json_number_value(input))
                   : NULL;
    if (type->kind == BT_GQL_ENUM)
        fits = json_is_string(input) && bt_gql_type_field(type, json_string_value(input));
    else if (bt_equal(type->name, "String"))
        fits = json_is_string(input);
    else if (bt_equal(type->name, "Boolean"))
        fits = json_is_boolean(input);
    return fits ? json_incref(input) : NULL;
}

static json_t *coerce_leaf(const BtGqlRun *run, const BtGqlType *type, json_t *input,
                           GError **error)
{
    const char *text = json_string_value(input);

    if (text && strlen(text) != json_string_length(input)) {
        bt_fail(error, BT_ERROR_INPUT, "a string may not hold U+0000");
        return NULL;
    }

    g_autofree char *trimmed =
        text && run->request->trims_strings ? g_strstrip(g_strdup(text)) : NULL;
    json_t *clean = trimmed ? json_string_nocheck(trimmed) : json_incref(input);
    json_t *value = read_leaf(type, clean);
    json_decref(clean);
    if (!value)
        bt_fail(error, BT_ERROR_INPUT, "expected a value of type \"%s\"", type->name);
    return value;
}

static json_t *coerce(BtGqlRun *run, const BtGqlTypeRef *ref, json_t *input, int depth,
                      GError **error);

static json_t *coerce_fields(BtGqlRun *run, const GPtrArray *declared, const json_t *input,
                             int depth, GError **error)
{
    json_t *object = json_object();

    for (guint i = 0; i < declared->len; i++) {
        const BtGqlField *field = declared->pdata[i];
        json_t *given = json_incref(json_object_get(input, field->name));

        if (!given && field->default_value)
            given = to_json(run, field->default_value);
        if (!given && field->type->kind != BT_GQL_REF_NON_NULL)
            continue;

        json_t *value = coerce(run, field->type, given, depth + 1, error);
        json_decref(given);
        if (!value) {
            g_prefix_error(error, "%s: ", field->name);
            json_decref(object);
            return NULL;
        }
        json_object_set_new(object, field->name, value);
    }
    return object;
}

static json_t *coerce_object(BtGqlRun *run, const BtGqlType *type, json_t *input, int depth,
                             GError **error)
{
    if (!json_is_object(input)) {
        bt_fail(error, BT_ERROR_INPUT, "expected an object of type \"%s\"", type->name);
        return NULL;
    }
    for (void *at = json_object_iter(input); at; at = json_object_iter_next(input, at)) {
        if (!bt_gql_type_field(type, json_object_iter_key(at))) {
            bt_fail(error, BT_ERROR_INPUT, "field \"%s\" is not defined by type \"%s\"",
                    json_object_iter_key(at), type->name);
            return NULL;
        }
    }
    return coerce_fields(run, type->fields, input, depth, error);
}

static json_t *coerce_list(BtGqlRun *run, const BtGqlTypeRef *item_type, json_t *input, int depth,
                           GError **error)
{
    bool is_lone = !json_is_array(input);
    json_t *array = json_array();

    for (size_t i = 0; i < (is_lone ? 1 : json_array_size(input)); i++) {
        json_t *item =
            coerce(run, item_type, is_lone ? input : json_array_get(input, i), depth + 1, error);
        if (!item) {
            g_prefix_error(error, "item %zu: ", i);
            json_decref(array);
            return NULL;
        }
        json_array_append_new(array, item);
    }
    return array;
}

/* `input` may be NULL, which counts as null. */
static json_t *coerce(BtGqlRun *run, const BtGqlTypeRef *ref, json_t *input, int depth,
                      GError **error)
{
    int64_t cost = BT_GQL_ALLOCATION_COST + (int64_t)json_string_length(input) / BYTES_PER_UNIT;

    if (!bt_gql_spend(run, cost)) {
        bt_check(run->refusal, error);
        return NULL;
    }
    if (depth > BT_GQL_MAX_NESTING) {
        bt_fail(error, BT_ERROR_LIMIT, "the value is nested deeper than the limit of %d levels",
                BT_GQL_MAX_NESTING);
        return NULL;
    }
    if (!input || json_is_null(input)) {
        if (ref->kind != BT_GQL_REF_NON_NULL)
            return json_null();
        bt_fail(error, BT_ERROR_INPUT, "a value that is not null is required");
        return NULL;
    }
    ref = bt_gql_ref_nullable(ref);
    if (ref->kind == BT_GQL_REF_LIST)
        return coerce_list(run, ref->of, input, depth, error);

    const BtGqlType *type = bt_gql_schema_type_of(run->schema, ref);
    return type->kind == BT_GQL_INPUT_OBJECT ? coerce_object(run, type, input, depth, error)
                                             : coerce_leaf(run, type, input, error);
}

bool bt_gql_read_variables(BtGqlRun *run, GPtrArray *errors)
{
    for (const BtGqlVariable *each = run->operation->variables; each; each = each->next) {
        g_autoptr(GError) error = NULL;
        json_t *given = json_incref(json_object_get(run->request->variables, each->name));

        if (!given && each->default_value)
            given = to_json(run, each->default_value);
        if (given)
            json_object_set_new(run->variables, each->name, given);
        json_decref(coerce(run, each->type, given, 0, &error));
        if (error) {
            bt_gql_errors_add(errors, &each->at, "Variable \"$%s\" got an invalid value: %s.",
                              each->name, error->message);
            return false;
        }
    }
    return true;
}

json_t *bt_gql_coerce_arguments(BtGqlRun *run, const GPtrArray *declared,
                                const BtGqlArgument *given, GError **error)
{
    json_t *input = fields_to_json(run, given);
    json_t *arguments = coerce_fields(run, declared, input, 0, error);

    json_decref(input);
    return arguments;
}
