/* NamedMeasurement, of a command or a test: a value, an attached file or an image. */
#include "formats/ctest/reader.h"

#include "base/text.h"

#include <string.h>

static bool is_what_it_claims(const BtFile *image)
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

/* A test made these up, so a bad one costs only itself. */
static bool add_file(BtCtestReader *reader, const BtXmlElement *element, GError **error)
{
    BtFile *file = &reader->file;
    g_autoptr(GError) problem = NULL;

    if (!bt_ctest_unpack(reader, element, reader->packing, &file->bytes, &file->size, &problem)) {
        if (problem->code == BT_ERROR_LIMIT) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        bt_xml_warn(element, "the %s '%s' is ignored: %s", file->kind, file->name,
                    problem->message);
    } else if (bt_equal(file->kind, "image") && !is_what_it_claims(file)) {
        bt_xml_warn(element, "the image '%s' is ignored: it is not %s", file->name, file->type);
    } else if (file->size) {
        g_array_append_val(reader->files, *file);
    }
    return true;
}

/* Spares nearly every value the cost of being converted twice. */
static bool is_plain_decimal(const char *text)
{
    const char *at = text;

    for (int points = 0; g_ascii_isdigit(*at) || (*at == '.' && at > text && !points++);)
        at++;
    return !*at;
}

static bool close_value(void *context, const BtXmlElement *element, GError **error)
{
    BtCtestReader *reader = context;

    if (reader->file.kind)
        return add_file(reader, element, error);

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
    return true;
}

bool bt_ctest_open_measurement(void *context, const BtXmlElement *element, GError **error)
{
    BtCtestReader *reader = context;
    BtMeasurement measurement = {
        .name = bt_ctest_keep(reader, bt_or(bt_xml_attribute(element, "name"), "")),
        .type = bt_ctest_keep(reader, bt_or(bt_xml_attribute(element, "type"), "")),
        .text = "",
    };

    reader->file.kind = NULL;
    if (strncmp(measurement.type, "image/", strlen("image/")) == 0) {
        reader->file = (BtFile){"image", measurement.name, measurement.type};
        return bt_ctest_note_packing(reader, element, error);
    }
    if (bt_xml_same_name(measurement.type, "file")) {
        /* An archive is kept as it came, which is how CDash's clients expect it back. */
        bool archived = bt_equal(bt_xml_attribute(element, "compression"), "tar/gzip");

        measurement.name =
            bt_ctest_keep(reader, bt_or(bt_xml_attribute(element, "filename"), measurement.name));
        reader->file =
            (BtFile){"attachment", measurement.name, archived ? "application/gzip" : NULL};
    }
    g_array_append_val(reader->measurements, measurement);
    return !reader->file.kind || bt_ctest_note_packing(reader, element, error);
}

const BtXmlRule bt_ctest_measurement_rules[] = {{"Value", NULL, close_value}, {0}};
