/* Answers as JSON. */
#include "base/number.h"
#include "base/text.h"
#include "cdash/rest/rest.h"
#include "formats/json_write.h"

#include <string.h>

/* NULL unless `value` is text that looks like a plain decimal number. */
static json_t *as_number(const json_t *value)
{
    const char *text = json_string_value(value);
    int64_t whole;
    double real;

    if (!text || text[strspn(text, "-.0123456789")])
        return NULL;
    if (bt_parse_int(text, &whole))
        return json_integer(whole);
    return strchr(text, '.') && bt_parse_double(text, &real) ? json_real(real) : NULL;
}

static void cast_numbers(json_t *answer)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    g_ptr_array_add(pending, answer);
    while (pending->len) {
        json_t *container = g_ptr_array_remove_index(pending, pending->len - 1);
        for (size_t i = 0; i < json_array_size(container); i++)
            g_ptr_array_add(pending, json_array_get(container, i));
        for (void *at = json_object_iter(container); at;
             at = json_object_iter_next(container, at)) {
            json_t *value = json_object_iter_value(at);
            bool is_revision = bt_equal(json_object_iter_key(at), "files");
            json_t *number = is_revision ? NULL : as_number(value);
            if (number)
                json_object_iter_set_new(container, at, number);
            else if (json_is_object(value) || json_is_array(value))
                g_ptr_array_add(pending, value);
        }
    }
}

void bt_rest_write_json(GString *out, json_t *answer, GHashTable *query)
{
    if (json_is_null(answer))
        return;
    if (!g_hash_table_contains(query, "keeptext"))
        cast_numbers(answer);
    bt_json_append(out, answer);
}
