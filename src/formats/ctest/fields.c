/* Handlers that put an element's text where it belongs, and the checks on numbers. */
#include "formats/ctest/reader.h"

#include "base/text.h"
#include "base/timestamp.h"

#include <string.h>

#define LONGEST_MS (3650 * BT_DAY_MS)
#define LARGEST_EXACT (INT64_C(1) << 53)

static const BtCtestUnit epoch_seconds = {"a time in seconds since 1970", 1000, 0, BT_MAX_TIME_MS};
const BtCtestUnit bt_ctest_epoch_ms = {"a time in milliseconds since 1970", 1, 0, BT_MAX_TIME_MS};
const BtCtestUnit bt_ctest_duration_seconds = {"a duration in seconds", 1000, 0, LONGEST_MS};
const BtCtestUnit bt_ctest_duration_ms = {"a duration in milliseconds", 1, 0, LONGEST_MS};
const BtCtestUnit bt_ctest_bytes = {"a size in bytes", 1, 0, LARGEST_EXACT};
const BtCtestUnit bt_ctest_whole_number = {"a whole number", 1, -LARGEST_EXACT, LARGEST_EXACT};

bool bt_ctest_number(const char *name, const char *text, const BtCtestUnit *unit, int64_t *out,
                     GError **error)
{
    int64_t whole;
    double value = NAN;

    if (!text)
        return true;
    if (bt_parse_int(text, &whole)) /* the usual case, and much quicker */
        value = (double)whole;
    else if (!bt_parse_double(text, &value) && !*bt_skip_blanks(text))
        return true;
    value *= unit->scale;
    if (!(value >= (double)unit->least && value <= (double)unit->most)) {
        g_autofree char *shown = bt_text_shorten(text, 40);
        return bt_fail(error, BT_ERROR_INPUT, "%s is '%s', which is not %s", name, shown,
                       unit->meaning);
    }
    *out = llround(value);
    return true;
}

const char *bt_ctest_keep(BtXmlReader *reader, const char *text)
{
    return text ? g_string_chunk_insert_len(reader->step_text, text, (gssize)strlen(text)) : NULL;
}

const char *bt_ctest_snake_case(BtXmlReader *reader, const char *name)
{
    char words[64];
    size_t size = 0;

    for (const char *at = name; *at && size + 2 <= sizeof words; at++) {
        if (at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]))
            words[size++] = '_';
        if (g_ascii_isalnum(*at) || *at == '_')
            words[size++] = g_ascii_tolower(*at);
    }
    return g_string_chunk_insert_len(reader->step_text, words, (gssize)size);
}

bool bt_ctest_has_room(const BtXmlReader *reader, const BtXmlElement *element)
{
    enum { MOST = 100000 };

    return reader->measurements->len + reader->labels->len + reader->outputs->len +
                   reader->files->len <
               MOST ||
           bt_fail(element->error, BT_ERROR_LIMIT,
                   "a step's measurements, labels and files exceed the limit of %d", MOST);
}

void bt_ctest_begin_step(BtXmlReader *reader)
{
    g_string_chunk_clear(reader->step_text);
    g_array_set_size(reader->measurements, 0);
    g_array_set_size(reader->outputs, 0);
    g_array_set_size(reader->files, 0);
    g_ptr_array_set_size(reader->buffers, 0);
    g_string_truncate(reader->gathered, 0);
}

const char *bt_ctest_keep_word(BtXmlReader *reader, const char *text)
{
    return text ? bt_nonempty(g_strstrip(g_string_chunk_insert(reader->part_text, text))) : NULL;
}

void bt_ctest_part_text(BtXmlReader *reader, const BtXmlElement *element)
{
    *(const char **)bt_ctest_field(reader, element->tag) =
        bt_nonempty(g_string_chunk_insert(reader->part_text, element->text));
}

void bt_ctest_part_word(BtXmlReader *reader, const BtXmlElement *element)
{
    *(const char **)bt_ctest_field(reader, element->tag) =
        bt_ctest_keep_word(reader, element->text);
}

void bt_ctest_step_text(BtXmlReader *reader, const BtXmlElement *element)
{
    *(const char **)bt_ctest_field(reader, element->tag) =
        bt_ctest_keep(reader, bt_nonempty(element->text));
}

void bt_ctest_any_number(BtXmlReader *reader, const BtXmlElement *element)
{
    bt_parse_int(element->text, bt_ctest_field(reader, element->tag));
}

void bt_ctest_epoch(BtXmlReader *reader, const BtXmlElement *element)
{
    bt_ctest_number(element->name, element->text, &epoch_seconds,
                    bt_ctest_field(reader, element->tag), element->error);
}

void bt_ctest_elapsed_minutes(BtXmlReader *reader, const BtXmlElement *element)
{
    double minutes;

    /* Nothing is derived from it, so a wrong one is no reason to refuse the part. */
    if (bt_parse_double(element->text, &minutes))
        json_object_set_new(reader->details, "elapsed_minutes", json_real(minutes));
}

json_t *bt_ctest_detail_list(BtXmlReader *reader, const char *name)
{
    if (!json_object_get(reader->details, name))
        json_object_set_new(reader->details, name, json_array());
    return json_object_get(reader->details, name);
}

void bt_ctest_begin_record(BtXmlReader *reader, const char *list)
{
    bt_ctest_begin_step(reader);
    reader->record = json_object();
    json_array_append_new(bt_ctest_detail_list(reader, list), reader->record);
}

void bt_ctest_record_text(BtXmlReader *reader, const BtXmlElement *element)
{
    json_object_set_new(reader->record, bt_ctest_snake_case(reader, element->name),
                        json_string(element->text));
}
