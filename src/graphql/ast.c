#include "graphql/ast.h"

#include "base/text.h"

static void error_free(void *data)
{
    BtGqlError *error = data;

    g_free(error->message);
    g_array_unref(error->locations);
    g_free(error);
}

GPtrArray *bt_gql_errors_new(void)
{
    return g_ptr_array_new_with_free_func(error_free);
}

BtGqlError *bt_gql_errors_add(GPtrArray *errors, const BtGqlLocation *at, const char *format, ...)
{
    BtGqlError *error = g_new(BtGqlError, 1);
    va_list arguments;

    va_start(arguments, format);
    error->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error->locations = g_array_new(false, false, sizeof(BtGqlLocation));
    if (at)
        g_array_append_vals(error->locations, at, 1);
    g_ptr_array_add(errors, error);
    return error;
}

void bt_gql_document_free(BtGqlDocument *document)
{
    g_hash_table_unref(document->fragments_by_name);
    g_ptr_array_unref(document->memory);
    g_free(document);
}

const BtGqlFragment *bt_gql_document_fragment(const BtGqlDocument *document, const char *name)
{
    return g_hash_table_lookup(document->fragments_by_name, name);
}

const BtGqlValue *bt_gql_argument_value(const BtGqlArgument *arguments, const char *name)
{
    for (; arguments; arguments = arguments->next)
        if (bt_equal(arguments->name, name))
            return arguments->value;
    return NULL;
}

const BtGqlDirective *bt_gql_directive_find(const BtGqlDirective *directives, const char *name)
{
    while (directives && !bt_equal(directives->name, name))
        directives = directives->next;
    return directives;
}

const char *bt_gql_operation_keyword(BtGqlOperationKind kind)
{
    static const char *const keywords[] = {"query", "mutation", "subscription"};

    return keywords[kind];
}

const BtGqlTypeRef *bt_gql_ref_nullable(const BtGqlTypeRef *ref)
{
    return ref->kind == BT_GQL_REF_NON_NULL ? ref->of : ref;
}

char *bt_gql_ref_print(const BtGqlTypeRef *ref)
{
    if (ref->kind == BT_GQL_REF_NAMED)
        return g_strdup(ref->name);

    g_autofree char *inner = bt_gql_ref_print(ref->of);
    return g_strdup_printf(ref->kind == BT_GQL_REF_LIST ? "[%s]" : "%s!", inner);
}

static void append_string(GString *out, const BtGqlValue *value)
{
    g_string_append_c(out, '"');
    for (size_t i = 0; i < value->length; i++) {
        unsigned char byte = value->text[i];

        if (byte == '"' || byte == '\\')
            g_string_append_c(out, '\\');
        if (byte < ' ')
            g_string_append_printf(out, "\\u%04X", byte);
        else
            g_string_append_c(out, byte);
    }
    g_string_append_c(out, '"');
}

static void append_value(GString *out, const BtGqlValue *value)
{
    switch (value->kind) {
    case BT_GQL_VALUE_STRING:
        append_string(out, value);
        break;
    case BT_GQL_VALUE_LIST:
        g_string_append_c(out, '[');
        for (const BtGqlValue *item = value->items; item; item = item->next) {
            append_value(out, item);
            g_string_append(out, item->next ? ", " : "");
        }
        g_string_append_c(out, ']');
        break;
    case BT_GQL_VALUE_OBJECT:
        g_string_append_c(out, '{');
        for (const BtGqlArgument *field = value->fields; field; field = field->next) {
            g_string_append_printf(out, "%s: ", field->name);
            append_value(out, field->value);
            g_string_append(out, field->next ? ", " : "");
        }
        g_string_append_c(out, '}');
        break;
    default:
        g_string_append(out, value->kind == BT_GQL_VALUE_VARIABLE ? "$" : "");
        g_string_append(out, value->text);
    }
}

char *bt_gql_value_print(const BtGqlValue *value)
{
    GString *out = g_string_new(NULL);

    append_value(out, value);
    return g_string_free(out, false);
}
