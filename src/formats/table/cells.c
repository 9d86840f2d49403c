#include "formats/table/rows.h"

#include "base/log.h"
#include "base/params.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json_write.h"

enum { SHOWN_CHARACTERS = 40, WARNINGS_SHOWN = 10 };

static void refuse(BtTableReader *reader, const char *column, const char *problem)
{
    if (reader->failure)
        return;
    g_autofree char *value = bt_json_dump(json_object_get(reader->row, column));
    g_autofree char *shown = bt_text_shorten(value, SHOWN_CHARACTERS);
    bt_fail(&reader->failure, BT_ERROR_INPUT, "column '%s': %s %s", column, shown, problem);
}

static const char *as_text(BtTableReader *reader, const json_t *value)
{
    g_autofree char *text = value && !json_is_string(value) ? bt_json_dump(value) : NULL;

    return text ? g_string_chunk_insert(reader->row_text, text) : json_string_value(value);
}

const char *bt_cell_text(BtTableReader *reader, const char *column)
{
    const json_t *value = bt_json_given(reader->row, column);

    if (!json_is_array(value) && !json_is_object(value))
        return as_text(reader, value);
    refuse(reader, column, "is not text");
    return NULL;
}

const char *bt_cell_choice(BtTableReader *reader, const char *column, const char *const *choices)
{
    const char *text = bt_cell_text(reader, column);

    if (!text)
        return NULL;
    int index = bt_word_index(choices, text);
    if (index >= 0)
        return choices[index];
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    g_autofree char *problem = g_strconcat("is not one of ", list, NULL);
    refuse(reader, column, problem);
    return NULL;
}

double bt_cell_seconds(BtTableReader *reader, const char *column)
{
    const json_t *value = bt_json_given(reader->row, column);
    double seconds = bt_json_number(value);

    if (!value || (seconds >= 0 && seconds <= bt_ms_to_seconds(BT_MAX_TIME_MS)))
        return seconds;
    refuse(reader, column, "is not a number of seconds, such as 12.5");
    return NAN;
}

static int64_t as_integer(const json_t *value)
{
    double number = bt_json_number(value);

    return fabs(number) <= 0x1p53 && number == floor(number) ? (int64_t)number : BT_UNKNOWN;
}

int64_t bt_cell_amount(BtTableReader *reader, const char *column, BtMetricUnit unit)
{
    const json_t *value = bt_json_given(reader->row, column);

    if (unit == BT_UNIT_SECONDS)
        return bt_seconds_to_ms(bt_cell_seconds(reader, column));
    if (value && (unit == BT_UNIT_BYTES ? as_integer(value) < 0 : !bt_known(as_integer(value))))
        refuse(reader, column,
               unit == BT_UNIT_BYTES ? "is not a number of bytes" : "is not a whole number");
    return as_integer(value);
}

int64_t bt_cell_time(BtTableReader *reader, const char *column)
{
    const char *text = bt_cell_text(reader, column);
    BtTimeSpan time;

    if (!text || reader->failure)
        return BT_UNKNOWN;
    if (bt_time_parse_event(text, &time, &reader->failure))
        return time.start_ms;
    g_prefix_error(&reader->failure, "column '%s': ", column);
    return BT_UNKNOWN;
}

bool bt_cell_flag(BtTableReader *reader, const char *column)
{
    const char *word =
        bt_cell_choice(reader, column, BT_CHOICES("true", "yes", "1", "false", "no", "0"));

    return word && g_strv_contains(BT_CHOICES("true", "yes", "1"), word);
}

const char *const *bt_cell_labels(BtTableReader *reader)
{
    const json_t *list = bt_json_given(reader->row, "labels");
    const char *text = json_is_array(list) ? NULL : bt_cell_text(reader, "labels");
    g_auto(GStrv) words = g_strsplit_set(bt_or(text, ""), ";,", -1);

    g_ptr_array_set_size(reader->labels, 0);
    for (char **word = words; *word; word++) {
        if (*g_strstrip(*word))
            g_ptr_array_add(reader->labels, g_string_chunk_insert(reader->row_text, *word));
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *label = json_string_value(json_array_get(list, i));
        if (!label)
            refuse(reader, "labels", "is not a list of strings");
        else if (*label)
            g_ptr_array_add(reader->labels, (char *)label);
    }
    g_ptr_array_add(reader->labels, NULL);
    return (const char *const *)reader->labels->pdata;
}

static void add_output(BtTableReader *reader, const char *column, const json_t *item)
{
    const json_t *size = json_object_get(item, "size");
    BtOutput output = {
        json_string_value(json_is_object(item) ? json_object_get(item, "name") : item),
        as_integer(size)};

    if (!output.name || (size && !json_is_null(size) && output.size < 0))
        refuse(reader, column, "is not a list of names, or of {name, size}");
    else
        g_array_append_val(reader->outputs, output);
}

void bt_cell_outputs(BtTableReader *reader, BtCommand *command)
{
    const char *column = bt_json_given(reader->row, "outputs") ? "outputs" : "output";
    const json_t *list = bt_json_given(reader->row, column);
    BtOutput whole = {bt_or(bt_cell_text(reader, "key"), ""),
                      bt_cell_amount(reader, "size", BT_UNIT_BYTES)};

    g_array_set_size(reader->outputs, 0);
    if (list && !json_is_array(list))
        add_output(reader, column, list);
    for (size_t i = 0; i < json_array_size(list); i++)
        add_output(reader, column, json_array_get(list, i));
    if (reader->outputs->len == 0 && bt_known(whole.size))
        g_array_append_val(reader->outputs, whole);
    command->outputs = (const void *)reader->outputs->data;
    command->output_count = reader->outputs->len;
    if (bt_known(whole.size) && !bt_known(bt_command_size(command)))
        g_array_index(reader->outputs, BtOutput, 0).size = whole.size;
}

static void add_measurement(BtTableReader *reader, const char *name, const json_t *value)
{
    BtMeasurement measurement = {name, json_is_number(value) ? "numeric/double" : "text/string",
                                 as_text(reader, value)};

    if (!json_is_null(value))
        g_array_append_val(reader->measurements, measurement);
}

static void warn_ignored(BtTableReader *reader, const char *column)
{
    if (g_hash_table_size(reader->ignored) < WARNINGS_SHOWN &&
        g_hash_table_add(reader->ignored, g_strdup(column)))
        bt_warn("%s: '%.60s' is not a known column; what is not a number in it is left out",
                bt_input_name(reader->input), column);
}

const BtMeasurement *bt_cell_measurements(BtTableReader *reader, size_t *count)
{
    json_t *listed = bt_json_given(reader->row, "measurements"), *value;
    const char *name;
    BtTableType type;

    g_array_set_size(reader->measurements, 0);
    if (listed && !json_is_object(listed))
        refuse(reader, "measurements", "is not a JSON object");
    json_object_foreach(listed, name, value) add_measurement(reader, name, value);
    json_object_foreach((json_t *)reader->row, name, value)
    {
        bt_table_column(name, &type);
        if (type == BT_TABLE_OTHER && json_is_number(value))
            add_measurement(reader, name, value);
        else if (type == BT_TABLE_OTHER && bt_json_given(reader->row, name))
            warn_ignored(reader, name);
    }
    *count = reader->measurements->len;
    return (const void *)reader->measurements->data;
}
