#include "views/cells.h"

#include "base/text.h"

#include <string.h>

enum { FEW_MEASUREMENTS = 16 };

static GString *separate(GString *out)
{
    return out->len > 1 ? g_string_append_c(out, ',') : out;
}

BtValue bt_labels_cell(GString *out, const char *const *labels)
{
    for (g_string_assign(out, "["); labels && *labels; labels++)
        bt_append_json_string(separate(out), *labels);
    return bt_text(g_string_append_c(out, ']')->str);
}

BtValue bt_outputs_cell(GString *out, const BtOutput *outputs, size_t count)
{
    g_string_assign(out, "[");
    for (size_t i = 0; i < count; i++) {
        bt_append_json_string(g_string_append(separate(out), "{\"name\":"), outputs[i].name);
        g_string_append(out, ",\"size\":");
        if (bt_known(outputs[i].size))
            bt_append_int(out, outputs[i].size);
        else
            g_string_append(out, "null");
        g_string_append_c(out, '}');
    }
    return bt_text(g_string_append_c(out, ']')->str);
}

/* Such text is a JSON number as it stands, which saves converting it twice. */
static bool is_plain_number(const char *text)
{
    size_t whole = strspn(text, "0123456789");
    size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;

    return whole > 0 && whole < 16 && (whole == 1 || *text != '0') &&
           text[whole + (decimals ? decimals + 1 : 0)] == '\0';
}

static void append_measurement(GString *out, const BtMeasurement *measurement)
{
    bool numeric = g_str_has_prefix(measurement->type, "numeric");
    bool verbatim = numeric && is_plain_number(measurement->text);
    double number = verbatim ? 0 : bt_measurement_number(measurement);

    if (numeric && isnan(number))
        return;
    bt_append_json_string(separate(out), measurement->name);
    g_string_append_c(out, ':');
    if (verbatim)
        g_string_append(out, measurement->text);
    else if (isnan(number))
        bt_append_json_string(out, measurement->text);
    else
        bt_append_double(out, number);
}

static bool comes_again(const BtMeasurement *at, const BtMeasurement *end)
{
    for (const BtMeasurement *later = at + 1; later < end; later++) {
        if (strcmp(later->name, at->name) == 0)
            return true;
    }
    return false;
}

BtValue bt_measurements_cell(GString *out, const BtMeasurement *measurements, size_t count)
{
    g_autoptr(GHashTable) last =
        count > FEW_MEASUREMENTS ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;

    for (size_t i = 0; last && i < count; i++)
        g_hash_table_insert(last, (char *)measurements[i].name, (void *)&measurements[i]);
    g_string_assign(out, "{");
    for (size_t i = 0; i < count; i++) {
        const BtMeasurement *at = &measurements[i];
        if (last ? g_hash_table_lookup(last, at->name) == at
                 : !comes_again(at, measurements + count))
            append_measurement(out, at);
    }
    return bt_text(g_string_append_c(out, '}')->str);
}

bool bt_has_labels(BtWanted wanted, const char *const *labels)
{
    while (*wanted && labels && g_strv_contains(labels, *wanted))
        wanted++;
    return !*wanted;
}
