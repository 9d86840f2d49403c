/* The pieces of XML that occur in several parts. */
#include "export/ctest/writer.h"

#include "base/file.h"
#include "base/gzip.h"

enum { FLUSH_BYTES = 256 << 10 };

void bt_ctest_put_attribute(GString *xml, const char *name, const char *text)
{
    g_string_append(g_string_append(g_string_append_c(xml, ' '), name), "=\"");
    bt_append_html(xml, bt_or(text, ""));
    g_string_append_c(xml, '"');
}

void bt_ctest_put_number_attribute(GString *xml, const char *name, int64_t number)
{
    g_string_append_printf(xml, " %s=\"%" G_GINT64_FORMAT "\"", name, number);
}

void bt_ctest_put_element(GString *xml, const char *name, const char *text)
{
    g_string_append_printf(xml, "<%s>", name);
    bt_append_html(xml, bt_or(text, ""));
    g_string_append_printf(xml, "</%s>\n", name);
}

void bt_ctest_put_number(GString *xml, const char *name, int64_t number)
{
    g_string_append_printf(xml, "<%s>%" G_GINT64_FORMAT "</%s>\n", name, number, name);
}

void bt_ctest_put_base64(GString *xml, const void *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode(bytes, size);

    g_string_append(xml, text);
}

void bt_ctest_put_bytes(GString *xml, const char *name, const void *bytes, size_t size)
{
    if (bt_ctest_is_plain(bytes, size)) {
        g_autofree char *text = g_strndup(bytes, size);
        bt_ctest_put_element(xml, name, text);
        return;
    }
    /* CTest says gzip and sends zlib, and that is what CDash expects. */
    g_autoptr(GString) packed = bt_zlib_compress(bytes, size, 6);
    g_string_append_printf(xml, "<%s encoding=\"base64\" compression=\"gzip\">", name);
    bt_ctest_put_base64(xml, packed->str, packed->len);
    g_string_append_printf(xml, "</%s>\n", name);
}

void bt_ctest_put_measurement(GString *xml, const BtMeasurement *measurement)
{
    bt_ctest_put_attribute(g_string_append(xml, "<NamedMeasurement"), "type", measurement->type);
    bt_ctest_put_attribute(xml, "name", measurement->name);
    bt_append_html(g_string_append(xml, "><Value>"), measurement->text);
    g_string_append(xml, "</Value></NamedMeasurement>\n");
}

char *bt_ctest_camel_case(const char *name)
{
    GString *words = g_string_new(NULL);

    for (const char *at = name; *at; at++) {
        if (g_ascii_isalpha(*at))
            g_string_append_c(words, at == name || at[-1] == '_' ? g_ascii_toupper(*at) : *at);
    }
    return g_string_free(words, false);
}

const char **bt_ctest_put_labels(GString *xml, const char *const *labels, const char *subproject)
{
    size_t count = 0;
    const char **shown = g_new0(const char *, (labels ? g_strv_length((char **)labels) : 0) + 2);

    for (; labels && labels[count]; count++)
        shown[count] = labels[count];
    if (subproject && !g_strv_contains(shown, subproject))
        shown[count] = subproject;
    if (!*shown)
        return shown;
    g_string_append(xml, "<Labels>\n");
    for (const char **label = shown; *label; label++)
        bt_ctest_put_element(xml, "Label", *label);
    g_string_append(xml, "</Labels>\n");
    return shown;
}

const char *bt_ctest_shown_subproject(const BtCtestWriter *writer)
{
    return writer->subprojects->len ? BT_CTEST_INFERRED : NULL;
}

void bt_ctest_note_failure(BtCtestWriter *writer, GError *failure)
{
    if (writer->error)
        g_clear_error(&failure);
    else
        writer->error = failure;
}

bool bt_ctest_flush(BtCtestWriter *writer, bool all)
{
    GString *xml = writer->xml;

    if (!writer->error && (all || xml->len >= FLUSH_BYTES)) {
        bt_file_write_all(writer->fd, xml->str, xml->len, writer->name, &writer->error);
        g_string_truncate(xml, 0);
    }
    return !writer->error;
}
