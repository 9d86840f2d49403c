#include "formats/json.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"

#include <string.h>

static bool nests_within(json_t *value, int64_t levels)
{
    if (!json_is_array(value) && !json_is_object(value))
        return true;
    if (levels == 0)
        return false;
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!nests_within(json_array_get(value, i), levels - 1))
            return false;
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        if (!nests_within(json_object_iter_value(at), levels - 1))
            return false;
    }
    return true;
}

static void prefix_place(GError **error, const char *text, size_t offset, size_t line)
{
    size_t column = 0;

    for (size_t i = 0; i < offset; i++) {
        if (text[i] == '\n' && i + 1 < offset) {
            line++;
            column = 0;
        } else if ((text[i] & 0xc0) != 0x80) {
            column++;
        }
    }
    g_prefix_error(error, "%zu:%zu: ", line, MAX(column, 1));
}

static json_t *parse_at(const char *text, size_t size, size_t *offset, size_t first_line,
                        GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) value = json_loadb(text + *offset, size - *offset,
                                         JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &fault);
    size_t end = MIN(*offset + (size_t)fault.position, size);

    if (value && nests_within(value, bt_limits.nesting)) {
        *offset = end;
        return g_steal_pointer(&value);
    }
    if (value || json_error_code(&fault) == json_error_stack_overflow)
        bt_fail(error, BT_ERROR_LIMIT,
                "JSON is nested deeper than the limit of %" G_GINT64_FORMAT " levels",
                bt_limits.nesting);
    else if (json_error_code(&fault) == json_error_premature_end_of_input)
        bt_fail(error, BT_ERROR_INPUT, "the JSON is cut off");
    else
        bt_fail(error, BT_ERROR_INPUT, "invalid JSON: %s", fault.text);
    prefix_place(error, text, end, first_line);
    return NULL;
}

json_t *bt_json_parse_next(const GString *text, size_t *offset, size_t first_line, GError **error)
{
    return parse_at(text->str, text->len, offset, first_line, error);
}

json_t *bt_json_parse(const char *text, size_t size, GError **error)
{
    size_t end = 0;
    g_autoptr(json_t) value = parse_at(text, size, &end, 1, error);

    end += strspn(text + end, BT_BLANKS);
    if (!value || end == size)
        return g_steal_pointer(&value);
    bt_fail(error, BT_ERROR_INPUT, "more text follows the JSON");
    prefix_place(error, text, end + 1, 1);
    return NULL;
}

static void append_object(GString *out, json_t *object)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        g_ptr_array_add(keys, (void *)json_object_iter_key(at));
    g_ptr_array_sort(keys, bt_compare_texts);
    g_string_append_c(out, '{');
    for (guint i = 0; i < keys->len; i++) {
        bt_append_json_string(g_string_append(out, i ? ", " : ""), keys->pdata[i]);
        bt_json_append(g_string_append(out, ": "), json_object_get(object, keys->pdata[i]));
    }
    g_string_append_c(out, '}');
}

void bt_json_append(GString *out, const json_t *value)
{
    if (json_is_object(value)) {
        append_object(out, (json_t *)value);
    } else if (json_is_array(value)) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++)
            bt_json_append(g_string_append(out, i ? ", " : ""), json_array_get(value, i));
        g_string_append_c(out, ']');
    } else if (json_is_integer(value)) {
        bt_append_int(out, json_integer_value(value));
    } else if (json_is_real(value)) {
        bt_append_double(out, json_real_value(value));
    } else if (json_is_boolean(value)) {
        g_string_append(out, json_is_true(value) ? "true" : "false");
    } else {
        bt_append_json_string(out, json_string_value(value));
    }
}
