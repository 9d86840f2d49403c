#include "formats/ctest/exact.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "formats/ctest/reader.h"
#include "formats/json_read.h"

#include <string.h>

static void *keep(GPtrArray *memory, void *block)
{
    g_ptr_array_add(memory, block);
    return block;
}

static bool is_object(const char *text)
{
    g_autoptr(json_t) value = bt_json_parse(text, strlen(text), NULL);

    return json_is_object(value);
}

static bool set_list(const json_t *json, const char ***texts, GPtrArray *memory)
{
    *texts = keep(memory, g_new0(char *, json_array_size(json) + 1));
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!((*texts)[i] = keep(memory, g_strdup(json_string_value(json_array_get(json, i))))))
            return false;
    }
    return json_is_array(json);
}

/* What they point to is added to `memory`. */
static bool set_fields(const BtLayout *layout, const json_t *fields, void *value, GPtrArray *memory,
                       GError **error);

static bool set_array(const BtLayout *layout, const json_t *json, char **items, size_t *count,
                      GPtrArray *memory)
{
    *count = json_array_size(json);
    *items = keep(memory, g_malloc0_n(*count, layout->size));
    for (size_t i = 0; i < *count; i++) {
        const json_t *item = json_array_get(json, i);
        if (!json_is_object(item) ||
            !set_fields(layout, item, *items + i * layout->size, memory, NULL))
            return false;
    }
    return json_is_array(json);
}

static bool set_field(const BtField *field, const json_t *json, void *value, GPtrArray *memory)
{
    void *member = (char *)value + field->offset, *count = (char *)value + field->count_offset;
    int64_t whole = json_is_integer(json) ? json_integer_value(json) : BT_UNKNOWN;
    double real = json_is_number(json) ? json_number_value(json) : NAN;

    switch (field->type) {
    case BT_FIELD_TEXTS:
        return set_list(json, member, memory);
    case BT_FIELD_INTEGER:
        *(int64_t *)member = whole;
        return json_is_null(json) || bt_known(whole);
    case BT_FIELD_MS:
        *(int64_t *)member = whole;
        return json_is_null(json) || (whole >= 0 && whole <= BT_MAX_TIME_MS);
    case BT_FIELD_SECONDS:
        *(double *)member = real;
        return json_is_null(json) || (real >= 0 && real <= BT_MAX_TIME_MS / 1000.0);
    case BT_FIELD_CHOICE:
        *(unsigned *)member = (unsigned)whole;
        return whole >= 0 && whole <= field->most;
    case BT_FIELD_FLAG:
        *(bool *)member = json_is_true(json);
        return json_is_boolean(json);
    case BT_FIELD_DIGEST:
        return false;
    case BT_FIELD_BYTES:
        *(void **)member = keep(memory, g_base64_decode(bt_or(json_string_value(json), ""), count));
        return json_is_string(json);
    case BT_FIELD_ARRAY:
        return set_array(field->items, json, member, count, memory);
    default:
        *(char **)member = keep(memory, g_strdup(json_string_value(json)));
        return json_is_null(json) || (json_is_string(json) && (field->type != BT_FIELD_JSON ||
                                                               is_object(*(char **)member)));
    }
}

static bool set_fields(const BtLayout *layout, const json_t *fields, void *value, GPtrArray *memory,
                       GError **error)
{
    for (const BtField *field = layout->fields; field->name; field++) {
        const json_t *json = json_object_get(fields, field->name);

        if ((json && !set_field(field, json, value, memory)) ||
            (field->type == BT_FIELD_REQUIRED_TEXT &&
             !G_STRUCT_MEMBER(char *, value, field->offset)))
            return bt_fail(error, BT_ERROR_INPUT, "<?buildtrend?> gives the %s no valid '%s'",
                           layout->name, field->name);
    }
    return true;
}

void bt_ctest_note_exact(BtXmlReader *reader, const BtXmlElement *element)
{
    json_decref(reader->exact);
    reader->exact = bt_json_parse(element->text, element->text_size, element->error);
    if (json_is_array(reader->exact))
        bt_fail(element->error, BT_ERROR_INPUT, "it is not one JSON object");
    g_prefix_error(element->error, "in <%s?>: ", element->name);
}

bool bt_ctest_make_exact(BtXmlReader *reader, BtRecordKind kind, void *value, GError **error)
{
    g_autoptr(json_t) fields = g_steal_pointer(&reader->exact);

    return !fields || set_fields(&bt_stream_layouts[kind], fields, value, reader->buffers, error);
}

void bt_ctest_give(BtXmlReader *reader, BtRecordKind kind, void *step, GError **error)
{
    if (!*error && bt_ctest_make_exact(reader, kind, step, error))
        bt_stream_layouts[kind].give(reader->sink, step, error);
}

void bt_ctest_give_exact_step(BtXmlReader *reader, const BtXmlElement *element)
{
    BtRecordKind kind = (BtRecordKind)element->tag;
    void *step = kind == BT_RECORD_SECTION  ? (void *)&BT_SECTION_INIT
                 : kind == BT_RECORD_HEADER ? (void *)&BT_HEADER_INIT
                                            : (void *)&BT_COMMAND_INIT;

    bt_ctest_begin_step(reader);
    bt_ctest_note_exact(reader, element);
    bt_ctest_give(reader, kind, step, element->error);
}
