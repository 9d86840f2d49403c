#include "formats/ctest/exact.h"

#include "base/text.h"
#include "formats/json_write.h"

#include <string.h>

bool bt_ctest_is_plain(const void *bytes, size_t size)
{
    const char *text = bytes;

    if (size && !g_utf8_validate(text, (gssize)size, NULL))
        return false;
    for (const char *at = text; size && at < text + size; at = g_utf8_next_char(at)) {
        gunichar c = (guchar)*at < 0x80 ? (guchar)*at : g_utf8_get_char(at);

        if (bt_is_unprintable(c) && c != '\t' && c != '\n' && c != '\r')
            return false;
    }
    return true;
}

static bool round_trips(const char *shown, const char *exact)
{
    return bt_equal(shown, exact) && (!exact || bt_ctest_is_plain(exact, strlen(exact)));
}

/* The reader drops the blanks around a label, and one that is empty. */
static bool list_round_trips(const char *const *shown, const char *const *exact)
{
    for (; shown && exact && *shown && *exact; shown++, exact++) {
        if (!round_trips(*shown, *exact) || !**exact || g_ascii_isspace(**exact) ||
            g_ascii_isspace((*exact)[strlen(*exact) - 1]))
            return false;
    }
    return !(shown && *shown) && !(exact && *exact);
}

#define MEMBER(type, value) G_STRUCT_MEMBER(type, value, field->offset)
#define COUNT(value) G_STRUCT_MEMBER(size_t, value, field->count_offset)

static const void *item(const BtField *field, const void *value, size_t index)
{
    return MEMBER(const char *, value) + index * field->items->size;
}

static BtValue scalar(const BtField *field, const void *value)
{
    if (field->type == BT_FIELD_INTEGER || field->type == BT_FIELD_MS)
        return bt_int(MEMBER(int64_t, value));
    if (field->type == BT_FIELD_SECONDS)
        return bt_real(MEMBER(double, value));
    return field->type == BT_FIELD_CHOICE ? bt_int(MEMBER(int, value))
                                          : bt_text(MEMBER(const char *, value));
}

static bool field_round_trips(const BtField *field, const void *shown, const void *exact)
{
    switch (field->type) {
    case BT_FIELD_TEXT: /* the reader takes an empty one for none */
    case BT_FIELD_JSON:
    case BT_FIELD_REQUIRED_TEXT:
        return round_trips(MEMBER(const char *, shown), MEMBER(const char *, exact)) &&
               (field->type == BT_FIELD_REQUIRED_TEXT ||
                !bt_equal(MEMBER(const char *, exact), ""));
    case BT_FIELD_TEXTS:
        return list_round_trips(MEMBER(const char *const *, shown),
                                MEMBER(const char *const *, exact));
    case BT_FIELD_INTEGER:
    case BT_FIELD_MS:
        return MEMBER(int64_t, shown) == MEMBER(int64_t, exact);
    case BT_FIELD_SECONDS:
        return MEMBER(double, shown) == MEMBER(double, exact) ||
               (isnan(MEMBER(double, shown)) && isnan(MEMBER(double, exact)));
    case BT_FIELD_CHOICE:
        return MEMBER(int, shown) == MEMBER(int, exact);
    case BT_FIELD_FLAG:
        return MEMBER(bool, shown) == MEMBER(bool, exact);
    case BT_FIELD_BYTES: /* they are lent to `shown`, or left out */
        return COUNT(shown) == COUNT(exact);
    case BT_FIELD_ARRAY:
        for (size_t i = 0; i < MIN(COUNT(shown), COUNT(exact)); i++) {
            for (const BtField *inner = field->items->fields; inner->name; inner++) {
                if (!field_round_trips(inner, item(field, shown, i), item(field, exact, i)))
                    return false;
            }
        }
        return COUNT(shown) == COUNT(exact);
    default:
        return true;
    }
}

static void put_field(BtJsonWriter *object, const BtField *field, const void *value)
{
    if (field->type == BT_FIELD_TEXTS) {
        BtJsonWriter *array = bt_json_begin_array(bt_json_next(object, field->name));
        for (const char *const *text = MEMBER(const char *const *, value); text && *text; text++)
            bt_json_put(array, NULL, bt_text(*text));
        bt_json_end(array);
    } else if (field->type == BT_FIELD_ARRAY) {
        BtJsonWriter *array = bt_json_begin_array(bt_json_next(object, field->name));
        for (size_t i = 0; i < COUNT(value); i++) {
            BtJsonWriter *members = bt_json_begin_object(bt_json_next(array, NULL));
            for (const BtField *inner = field->items->fields; inner->name; inner++)
                put_field(members, inner, item(field, value, i));
            bt_json_end(members);
        }
        bt_json_end(array);
    } else if (field->type == BT_FIELD_BYTES) {
        g_autofree char *text = g_base64_encode(MEMBER(const void *, value), COUNT(value));
        bt_json_put(object, field->name, bt_text(text));
    } else if (field->type == BT_FIELD_FLAG) {
        bt_json_put_bool(object, field->name, MEMBER(bool, value));
    } else {
        bt_json_put(object, field->name, scalar(field, value));
    }
}

void bt_ctest_append_exact(GString *out, BtRecordKind kind, const void *shown, const void *exact,
                           bool alone)
{
    const BtLayout *layout = &bt_stream_layouts[kind];
    g_autoptr(GString) text = g_string_new(NULL);
    BtJsonWriter *object = bt_json_begin_object(text);

    for (const BtField *field = layout->fields; field->name; field++) {
        if (!field_round_trips(field, shown, exact))
            put_field(object, field, exact);
    }
    if (bt_equal(bt_json_end(object)->str, "{}"))
        return;
    g_string_append_printf(out, "<?buildtrend%s%s ", alone ? "-" : "", alone ? layout->name : "");
    /* These occur only in strings, where JSON's own escapes hide them from XML. */
    for (const char *at = text->str; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (bt_is_unprintable(c) || strchr("<>&", *at))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    g_string_append(out, "?>\n");
}
