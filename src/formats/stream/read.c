#include "base/limits.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json_read.h"
#include "formats/stream.h"
#include "formats/stream/layout.h"

#include <string.h>

enum { LEAST_ITEM_BYTES = 3 * BT_STREAM_COUNT_BYTES };

/* What is left of one record. Text and bytes are lent from it. */
typedef struct {
    const char *at, *end;
    GPtrArray *memory; /* of the record's struct and lists */
    const char *bad_field;
} Cursor;

static void *allocate(Cursor *cursor, size_t count, size_t size)
{
    void *memory = g_malloc0_n(count, size);

    g_ptr_array_add(cursor->memory, memory);
    return memory;
}

/* `out` is left alone if there are too few bytes. */
static bool get_raw(Cursor *cursor, void *out, size_t size)
{
    if (size > (size_t)(cursor->end - cursor->at))
        return false;
    memcpy(out, cursor->at, size);
    cursor->at += size;
    return true;
}

static bool get_number(Cursor *cursor, size_t size, guint64 *out)
{
    guint64 bytes = 0;
    bool ok = get_raw(cursor, &bytes, size);

    *out = GUINT64_FROM_LE(bytes);
    return ok;
}

/* Of things that take at least `item_bytes` each, so that a false count allocates nothing. */
static bool get_count(Cursor *cursor, size_t item_bytes, size_t *out)
{
    guint64 count;
    bool ok = get_number(cursor, BT_STREAM_COUNT_BYTES, &count);

    *out = count;
    return ok && count <= (size_t)(cursor->end - cursor->at) / item_bytes;
}

static bool get_bytes(Cursor *cursor, const void **bytes, size_t *size)
{
    if (!get_count(cursor, 1, size) || (int64_t)*size > bt_limits.field_bytes + 1)
        return false;
    *bytes = cursor->at;
    cursor->at += *size;
    return true;
}

static bool get_text(Cursor *cursor, const char **text)
{
    const void *bytes;
    size_t size;

    if (!get_bytes(cursor, &bytes, &size))
        return false;
    *text = size > 0 ? bytes : NULL;
    return !*text || ((*text)[size - 1] == '\0' && g_utf8_validate(*text, (gssize)size - 1, NULL));
}

static bool is_object(const char *text)
{
    g_autoptr(json_t) value = bt_json_parse(text, strlen(text), NULL);

    return json_is_object(value);
}

static bool get_texts(Cursor *cursor, const char ***texts)
{
    size_t count;

    if (!get_count(cursor, BT_STREAM_COUNT_BYTES, &count))
        return false;
    *texts = count > 0 ? allocate(cursor, count + 1, sizeof(char *)) : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!get_text(cursor, &(*texts)[i]) || !(*texts)[i])
            return false;
    }
    return true;
}

static bool get_fields(Cursor *cursor, const BtLayout *layout, void *value);

static bool get_array(Cursor *cursor, const BtLayout *layout, void **items, size_t *count)
{
    if (!get_count(cursor, LEAST_ITEM_BYTES, count))
        return false;
    *items = allocate(cursor, *count, layout->size);
    for (size_t i = 0; i < *count; i++) {
        if (!get_fields(cursor, layout, (char *)*items + i * layout->size))
            return false;
    }
    return true;
}

static bool get_scalar(Cursor *cursor, const BtField *field, void *member)
{
    guint64 bits;

    if (!get_number(cursor, BT_STREAM_NUMBER_BYTES, &bits))
        return false;
    if (field->type == BT_FIELD_FLAG) {
        *(bool *)member = bits;
        return bits <= 1;
    }
    if (field->type == BT_FIELD_CHOICE) {
        *(unsigned *)member = (unsigned)bits;
        return bits <= field->most;
    }
    memcpy(member, &bits, sizeof bits);
    if (field->type == BT_FIELD_SECONDS) {
        double seconds = *(double *)member;
        return isnan(seconds) || (seconds >= 0 && seconds <= BT_MAX_TIME_MS / 1000.0);
    }
    return field->type == BT_FIELD_INTEGER || !bt_known((int64_t)bits) || bits <= BT_MAX_TIME_MS;
}

static bool get_field(Cursor *cursor, const BtField *field, void *value)
{
    void *member = (char *)value + field->offset, *count = (char *)value + field->count_offset;

    if (field->is_optional && cursor->at == cursor->end) {
        if (field->type == BT_FIELD_INTEGER)
            *(int64_t *)member = BT_UNKNOWN;
        return true;
    }
    switch (field->type) {
    case BT_FIELD_TEXT:
        return get_text(cursor, member);
    case BT_FIELD_REQUIRED_TEXT:
        return get_text(cursor, member) && *(const char **)member;
    case BT_FIELD_JSON:
        return get_text(cursor, member) &&
               (!*(const char **)member || is_object(*(const char **)member));
    case BT_FIELD_TEXTS:
        return get_texts(cursor, member);
    case BT_FIELD_DIGEST:
        return get_raw(cursor, member, sizeof(BtDigest));
    case BT_FIELD_BYTES:
        return get_bytes(cursor, member, count);
    case BT_FIELD_ARRAY:
        return get_array(cursor, field->items, member, count);
    default:
        return get_scalar(cursor, field, member);
    }
}

static bool get_fields(Cursor *cursor, const BtLayout *layout, void *value)
{
    for (const BtField *field = layout->fields; field->name; field++) {
        if (!get_field(cursor, field, value)) {
            cursor->bad_field = field->name;
            return false;
        }
    }
    return true;
}

void *bt_stream_decode(const BtLayout *layout, const char *bytes, size_t size, GPtrArray *memory,
                       GError **error)
{
    Cursor cursor = {bytes, bytes + size, memory};
    void *value = allocate(&cursor, 1, MAX(layout->size, 1));

    if (get_fields(&cursor, layout, value) && cursor.at == cursor.end)
        return value;
    bt_fail(error, BT_ERROR_INPUT, "the %s has a bad %s", layout->name,
            bt_or(cursor.bad_field, "length"));
    return NULL;
}

/* Grows as bytes come, so that a false size allocates nothing. */
static bool read_exactly(BtInput *input, GString *bytes, size_t size, GError **error)
{
    return bt_input_append(input, g_string_truncate(bytes, 0), size, error) &&
           (bytes->len == size ||
            bt_fail(error, BT_ERROR_INPUT, "%s: it is cut off", bt_input_name(input)));
}

static bool read_records(BtInput *input, BtSink *sink, GString *bytes, GError **error)
{
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);

    for (size_t number = 1; read_exactly(input, bytes, 1 + BT_STREAM_COUNT_BYTES, error);
         number++) {
        guchar kind = (guchar)bytes->str[0];
        const void *value = NULL;
        guint64 size;

        get_number(&(Cursor){bytes->str + 1, bytes->str + bytes->len}, BT_STREAM_COUNT_BYTES,
                   &size);
        if (kind >= BT_RECORD_KINDS)
            bt_fail(error, BT_ERROR_INPUT, "its kind, %d, needs a newer buildtrend", kind);
        else if (size > BT_STREAM_MAX_RECORD)
            bt_fail(error, BT_ERROR_LIMIT, "it exceeds the limit of %d bytes",
                    BT_STREAM_MAX_RECORD);
        else if (read_exactly(input, bytes, size, error))
            value = bt_stream_decode(&bt_stream_layouts[kind], bytes->str, size, memory, error);
        else
            return false;
        if (!value)
            g_prefix_error(error, "%s: record %zu: ", bt_input_name(input), number);
        else if (kind == BT_RECORD_END)
            return true;
        if (!value || !bt_stream_layouts[kind].give(sink, value, error))
            return false;
        g_ptr_array_set_size(memory, 0);
    }
    return false;
}

static bool read_stream(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);

    if (bt_input_read_line(input, bytes, error) < 0)
        return false;
    if (!bt_equal(bytes->str, BT_STREAM_MAGIC BT_STREAM_VERSION))
        return bt_fail(error, BT_ERROR_INPUT,
                       "%s: it was sent by a buildtrend that does not match this one, " BT_VERSION,
                       bt_input_name(input));
    return read_records(input, sink, bytes, error) &&
           bt_input_append(input, g_string_truncate(bytes, 0), 1, error) &&
           (bytes->len == 0 || bt_fail(error, BT_ERROR_INPUT, "%s: there is data after its end",
                                       bt_input_name(input)));
}

static bool recognises(const BtInput *input)
{
    return g_str_has_prefix(bt_input_head(input, NULL), BT_STREAM_MAGIC);
}

const BtFormat bt_format_stream = {"buildtrend's stream", recognises, read_stream,
                                   .role = BT_FORMAT_FORWARDED};
