#include "views/cells.h"

#include "base/text.h"
#include "formats/json_write.h"

#include <string.h>

enum { FEW_MEASUREMENTS = 16 };

BtValue bt_labels_cell(GString *out, const char *const *labels)
{
    BtJsonWriter *list = bt_json_begin_array(g_string_truncate(out, 0));

    for (; labels && *labels; labels++)
        bt_json_put(list, NULL, bt_text(*labels));
    return bt_text(bt_json_end(list)->str);
}

BtValue bt_outputs_cell(GString *out, const BtOutput *outputs, size_t count)
{
    BtJsonWriter *list = bt_json_begin_array(g_string_truncate(out, 0));

    for (size_t i = 0; i < count; i++) {
        BtJsonWriter *output = bt_json_begin_object(bt_json_next(list, NULL));
        bt_json_put(output, "name", bt_text(outputs[i].name));
        bt_json_put(output, "size", bt_int(outputs[i].size));
        bt_json_end(output);
    }
    return bt_text(bt_json_end(list)->str);
}

/* Such text is a JSON number as it stands, which saves converting it twice. */
static bool is_plain_number(const char *text)
{
    size_t whole = strspn(text, "0123456789");
    size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;

    return whole > 0 && whole < 16 && (whole == 1 || *text != '0') &&
           text[whole + (decimals ? decimals + 1 : 0)] == '\0';
}

static void put_measurement(BtJsonWriter *object, const BtMeasurement *measurement)
{
    bool numeric = g_str_has_prefix(measurement->type, "numeric");
    bool verbatim = numeric && is_plain_number(measurement->text);
    double number = verbatim ? 0 : bt_measurement_number(measurement);

    if (verbatim)
        g_string_append(bt_json_next(object, measurement->name), measurement->text);
    else if (!isnan(number))
        bt_json_put(object, measurement->name, bt_real(number));
    else if (!numeric)
        bt_json_put(object, measurement->name, bt_text(measurement->text));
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
    BtJsonWriter *object = bt_json_begin_object(g_string_truncate(out, 0));
    for (size_t i = 0; i < count; i++) {
        const BtMeasurement *at = &measurements[i];
        if (last ? g_hash_table_lookup(last, at->name) == at
                 : !comes_again(at, measurements + count))
            put_measurement(object, at);
    }
    return bt_text(bt_json_end(object)->str);
}

bool bt_has_labels(BtWanted wanted, const char *const *labels)
{
    while (*wanted && labels && g_strv_contains(labels, *wanted))
        wanted++;
    return !*wanted;
}
