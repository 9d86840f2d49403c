/* NamedMeasurement, of a command or a test: a value, an attached file or an image. */
#include "formats/ctest/reader.h"

#include "base/text.h"

#include <string.h>

static bool matches_media_type(const BtFile *image)
{
    static const struct {
        const char *type, *signature;
    } signatures[] = {
        {"image/png", "\x89PNG\r\n\x1A\n"},
        {"image/jpeg", "\xFF\xD8\xFF"},
        {"image/jpg", "\xFF\xD8\xFF"},
        {"image/gif", "GIF8"},
        {"image/webp", "RIFF"},
        {"image/bmp", "BM"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++) {
        size_t size = strlen(signatures[i].signature);

        if (g_ascii_strcasecmp(image->type, signatures[i].type) == 0)
            return image->size >= size && memcmp(image->bytes, signatures[i].signature, size) == 0;
    }
    return image->size > 0;
}

/* These come from the test, so a bad one is left out and the rest is kept. */
static void add_file(BtXmlReader *reader, const BtXmlElement *element)
{
    BtFile *file = &reader->file;
    g_autoptr(GError) damage = NULL;

    if (!bt_ctest_decode(reader, element, &file->bytes, &file->size, &damage)) {
        if (damage)
            bt_xml_warn(element, "the %s '%s' is ignored: %s", file->kind, file->name,
                        damage->message);
    } else if (bt_equal(file->kind, "image") && !matches_media_type(file)) {
        bt_xml_warn(element, "the image '%s' is ignored: it is not %s", file->name, file->type);
    } else if (file->size) {
        g_array_append_val(reader->files, *file);
    }
}

/* Avoids converting most values twice. */
static bool is_plain_decimal(const char *text)
{
    const char *at = text;

    for (int points = 0; g_ascii_isdigit(*at) || (*at == '.' && at > text && !points++);)
        at++;
    return !*at;
}

static void close_value(BtXmlReader *reader, const BtXmlElement *element)
{
    if (reader->file.kind) {
        add_file(reader, element);
        return;
    }
    BtMeasurement *measurement =
        &g_array_index(reader->measurements, BtMeasurement, reader->measurements->len - 1);
    measurement->text =
        g_string_chunk_insert_len(reader->step_text, element->text, (gssize)element->text_size);
    if (!is_plain_decimal(measurement->text) && g_str_has_prefix(measurement->type, "numeric") &&
        isnan(bt_measurement_number(measurement))) {
        g_autofree char *shown = bt_text_shorten(measurement->text, 40);
        bt_xml_warn(element, "the measurement '%s' is '%s', which is not a number",
                    measurement->name, shown);
    }
}

void bt_ctest_open_measurement(BtXmlReader *reader, const BtXmlElement *element)
{
    BtMeasurement measurement = {
        .name = bt_ctest_keep(reader, bt_or(bt_xml_attribute(element, "name"), "")),
        .type = bt_ctest_keep(reader, bt_or(bt_xml_attribute(element, "type"), "")),
        .text = "",
    };

    reader->file.kind = NULL;
    if (g_str_has_prefix(measurement.type, "image/")) {
        reader->file = (BtFile){"image", measurement.name, measurement.type};
    } else if (bt_xml_same_name(measurement.type, "file")) {
        /* An archive is kept as it came, which is how CDash's clients expect it back. */
        bool archived = bt_equal(bt_xml_attribute(element, "compression"), "tar/gzip");

        measurement.name =
            bt_ctest_keep(reader, bt_or(bt_xml_attribute(element, "filename"), measurement.name));
        reader->file =
            (BtFile){"attachment", measurement.name, archived ? "application/gzip" : NULL};
    }
    if (reader->file.kind)
        bt_ctest_read_encoding(reader, element);
    if (!*element->error && bt_ctest_has_room(reader, element) &&
        !bt_equal(reader->file.kind, "image"))
        g_array_append_val(reader->measurements, measurement);
}

const BtXmlRule bt_ctest_measurement_rules[] = {{"Value", NULL, close_value}, {0}};
