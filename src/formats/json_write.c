#include "formats/json_write.h"

#include <yajl/yajl_gen.h>

/* Each container has a generator of its own: one could nest only 128 deep, and would not let a
 * caller take a value back. */
struct BtJsonWriter {
    yajl_gen yajl;
    GString *out;
    yajl_gen_status (*close)(yajl_gen yajl);
};

static BtJsonWriter *begin(GString *out, yajl_gen_status (*open)(yajl_gen),
                           yajl_gen_status (*close)(yajl_gen))
{
    BtJsonWriter *writer = g_new(BtJsonWriter, 1);

    *writer = (BtJsonWriter){yajl_gen_alloc(NULL), out, close};
    yajl_gen_config(writer->yajl, yajl_gen_print_callback, bt_json_print, out);
    if (open)
        open(writer->yajl);
    return writer;
}

BtJsonWriter *bt_json_begin_object(GString *out)
{
    return begin(out, yajl_gen_map_open, yajl_gen_map_close);
}

BtJsonWriter *bt_json_begin_array(GString *out)
{
    return begin(out, yajl_gen_array_open, yajl_gen_array_close);
}

BtJsonWriter *bt_json_begin_bare(GString *out)
{
    return begin(out, NULL, NULL);
}

GString *bt_json_end(BtJsonWriter *writer)
{
    GString *out = writer->out;

    if (writer->close)
        writer->close(writer->yajl);
    yajl_gen_free(writer->yajl);
    g_free(writer);
    return out;
}

void bt_json_escape_controls(GString *json)
{
    if (!strpbrk(json->str, "\x7f\xc2"))
        return;
    g_autofree char *rest = g_strdup(json->str);
    g_string_truncate(json, 0);
    for (const guchar *at = (const guchar *)rest; *at; at++) {
        if (*at == 0x7F || (*at == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0))
            g_string_append_printf(json, "\\u%04x", *at == 0x7F ? *at : *++at);
        else
            g_string_append_c(json, (char)*at);
    }
}

static void put_text(BtJsonWriter *writer, const char *text)
{
    size_t size = strlen(text);
    unsigned char bits = 0;

    for (size_t i = 0; i < size; i++) /* much quicker than validating what is ASCII */
        bits |= (unsigned char)text[i];
    g_autofree char *valid = bits & 0x80 ? g_utf8_make_valid(text, -1) : NULL;
    yajl_gen_string(writer->yajl, (const unsigned char *)bt_or(valid, text),
                    valid ? strlen(valid) : size);
}

static yajl_gen start_value(BtJsonWriter *writer, const char *key)
{
    if (!writer->close)
        yajl_gen_reset(writer->yajl, NULL);
    else if (key)
        put_text(writer, key);
    return writer->yajl;
}

GString *bt_json_next(BtJsonWriter *writer, const char *key)
{
    if (writer->close)
        yajl_gen_number(start_value(writer, key), "", 0); /* it alone takes text as it is */
    return writer->out;
}

/* yajl's own numbers have 20 digits, and come from printf. */
void bt_json_put(BtJsonWriter *writer, const char *key, BtValue value)
{
    if (value.type == BT_INT) {
        bt_append_int(bt_json_next(writer, key), value.integer);
    } else if (value.type == BT_REAL) {
        bt_append_double(bt_json_next(writer, key), value.real);
    } else if (value.type == BT_TEXT) {
        start_value(writer, key);
        put_text(writer, value.text);
    } else {
        yajl_gen_null(start_value(writer, key));
    }
}

void bt_json_put_bool(BtJsonWriter *writer, const char *key, bool value)
{
    yajl_gen_bool(start_value(writer, key), value);
}

void bt_json_append_value(GString *out, BtValue value)
{
    BtJsonWriter *writer = bt_json_begin_bare(out);

    bt_json_put(writer, NULL, value);
    bt_json_end(writer);
}

static void put_tree(BtJsonWriter *writer, const char *key, json_t *value, bool sorts)
{
    if (json_is_object(value)) {
        BtJsonWriter *object = bt_json_begin_object(bt_json_next(writer, key));
        g_autoptr(GPtrArray) keys = g_ptr_array_new();

        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
            g_ptr_array_add(keys, (void *)json_object_iter_key(at));
        if (sorts)
            g_ptr_array_sort(keys, bt_compare_texts);
        for (guint i = 0; i < keys->len; i++)
            put_tree(object, keys->pdata[i], json_object_get(value, keys->pdata[i]), sorts);
        bt_json_end(object);
    } else if (json_is_array(value)) {
        BtJsonWriter *array = bt_json_begin_array(bt_json_next(writer, key));

        for (size_t i = 0; i < json_array_size(value); i++)
            put_tree(array, NULL, json_array_get(value, i), sorts);
        bt_json_end(array);
    } else if (json_is_boolean(value)) {
        bt_json_put_bool(writer, key, json_is_true(value));
    } else if (json_is_integer(value)) {
        bt_append_int(bt_json_next(writer, key), json_integer_value(value));
    } else {
        bt_json_put(writer, key,
                    json_is_real(value) ? bt_real(json_real_value(value))
                                        : bt_text(json_string_value(value)));
    }
}

static void append_tree(GString *out, const json_t *value, bool sorts)
{
    BtJsonWriter *writer = bt_json_begin_bare(out);

    put_tree(writer, NULL, (json_t *)value, sorts);
    bt_json_end(writer);
}

void bt_json_append(GString *out, const json_t *value)
{
    append_tree(out, value, true);
}

void bt_json_append_in_order(GString *out, const json_t *value)
{
    append_tree(out, value, false);
}

char *bt_json_dump(const json_t *value)
{
    GString *text = g_string_new(NULL);

    append_tree(text, value, true);
    return g_string_free(text, false);
}
