/* Rebuilds steps from their command templates and numbers. */
#include "store/command_template.h"

#include "base/text.h"
#include "model/credential.h"
#include "model/mask.h"
#include "store/numbers.h"

#include <string.h>

struct BtCommandTemplateReader {
    GHashTable *command_templates; /* id to BtCommandTemplate */
    GStringChunk *templates;
    BtSlots slots;
    /* For the current step. The buffers are used again, so a row costs no allocation. */
    GPtrArray *buffers;
    guint buffers_used;
    GArray *outputs, *measurements;
    GPtrArray *labels;
};

static void free_buffer(void *buffer)
{
    g_string_free(buffer, true);
}

BtCommandTemplateReader *bt_command_template_reader_new(void)
{
    BtCommandTemplateReader *reader = g_new0(BtCommandTemplateReader, 1);

    reader->command_templates = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    reader->templates = g_string_chunk_new(64 * 1024);
    reader->buffers = g_ptr_array_new_with_free_func(free_buffer);
    reader->outputs = g_array_new(false, false, sizeof(BtOutput));
    reader->measurements = g_array_new(false, false, sizeof(BtMeasurement));
    reader->labels = g_ptr_array_new();
    return reader;
}

void bt_command_template_reader_free(BtCommandTemplateReader *reader)
{
    g_hash_table_unref(reader->command_templates);
    g_string_chunk_free(reader->templates);
    g_ptr_array_unref(reader->buffers);
    g_array_unref(reader->outputs);
    g_array_unref(reader->measurements);
    g_ptr_array_unref(reader->labels);
    g_free(reader);
}

void bt_command_template_reader_set_folders(BtCommandTemplateReader *reader, const char *source_dir,
                                            const char *binary_dir)
{
    reader->slots =
        (BtSlots){{[BT_SLOT_SOURCE_DIR] = source_dir, [BT_SLOT_BINARY_DIR] = binary_dir}};
}

void bt_command_template_reader_add(BtCommandTemplateReader *reader, BtRows *rows)
{
    BtCommandTemplate *command_template = g_new(BtCommandTemplate, 1);

    g_hash_table_insert(reader->command_templates, GINT_TO_POINTER(bt_rows_int(rows)),
                        command_template);
    for (int i = 0; i < BT_TEMPLATE_FIELDS; i++) {
        const char *text = bt_rows_text(rows);
        command_template->field[i] = text ? g_string_chunk_insert(reader->templates, text) : NULL;
    }
}

static const BtCommandTemplate *begin_step(BtCommandTemplateReader *reader, int64_t template_id)
{
    static const BtCommandTemplate blank;
    const BtCommandTemplate *command_template =
        g_hash_table_lookup(reader->command_templates, GINT_TO_POINTER(template_id));

    reader->buffers_used = 0;
    return command_template ? command_template : &blank;
}

static GString *next_buffer(BtCommandTemplateReader *reader)
{
    if (reader->buffers_used == reader->buffers->len)
        g_ptr_array_add(reader->buffers, g_string_new(NULL));
    return g_string_truncate(reader->buffers->pdata[reader->buffers_used++], 0);
}

static const char *take_item(BtCommandTemplateReader *reader, const char **list)
{
    GString *text = next_buffer(reader);

    *list = bt_template_expand(text, *list, &reader->slots);
    return text->str;
}

static const char *expand(BtCommandTemplateReader *reader, const char *stored)
{
    return stored ? take_item(reader, &stored) : NULL;
}

static const char *take_number(BtCommandTemplateReader *reader, BtNumbers *numbers)
{
    GString *text = next_buffer(reader);

    bt_numbers_unpack(numbers, text);
    return text->str;
}

static const char *const *read_labels(BtCommandTemplateReader *reader,
                                      const BtCommandTemplate *command_template)
{
    g_ptr_array_set_size(reader->labels, 0);
    for (const char *list = command_template->field[BT_TEMPLATE_LABELS]; bt_nonempty(list);)
        g_ptr_array_add(reader->labels, (char *)take_item(reader, &list));
    g_ptr_array_add(reader->labels, NULL);
    return (const char *const *)reader->labels->pdata;
}

static const BtMeasurement *read_measurements(BtCommandTemplateReader *reader,
                                              const BtCommandTemplate *command_template,
                                              BtNumbers *numbers, size_t *count)
{
    g_array_set_size(reader->measurements, 0);
    for (const char *list = command_template->field[BT_TEMPLATE_MEASUREMENTS]; bt_nonempty(list);) {
        BtMeasurement measurement;
        measurement.name = take_item(reader, &list);
        measurement.type = take_item(reader, &list);
        measurement.text = bt_measurement_is_packed(measurement.type) ? take_number(reader, numbers)
                                                                      : take_item(reader, &list);
        if (bt_measurement_is_secret(&measurement)) /* as 0.1.0 has stored it */
            measurement.text = BT_MASK;
        g_array_append_val(reader->measurements, measurement);
    }
    *count = reader->measurements->len;
    return (const BtMeasurement *)(void *)reader->measurements->data;
}

static void read_outputs(BtCommandTemplateReader *reader, const BtCommandTemplate *command_template,
                         int64_t size, BtNumbers *numbers, BtCommand *command)
{
    g_array_set_size(reader->outputs, 0);
    for (const char *list = command_template->field[BT_TEMPLATE_OUTPUTS]; bt_nonempty(list);) {
        BtOutput output = {take_item(reader, &list), size};
        if ((*list || reader->outputs->len > 0) &&
            !bt_parse_int(take_number(reader, numbers), &output.size))
            output.size = BT_UNKNOWN;
        g_array_append_val(reader->outputs, output);
    }
    command->outputs = (const BtOutput *)(void *)reader->outputs->data;
    command->output_count = reader->outputs->len;
}

void bt_command_template_read_target(BtCommandTemplateReader *reader, int64_t template_id,
                                     BtTarget *target)
{
    const BtCommandTemplate *command_template = begin_step(reader, template_id);

    target->cmake_type = expand(reader, command_template->field[BT_TEMPLATE_ROLE]);
    target->subproject = expand(reader, command_template->field[BT_TEMPLATE_SUBPROJECT]);
    target->labels = read_labels(reader, command_template);
}

void bt_command_template_read_command(BtCommandTemplateReader *reader, int64_t template_id,
                                      const BtCommandTemplate *step, int64_t size, BtValue numbers,
                                      BtCommand *command)
{
    const BtCommandTemplate *command_template = begin_step(reader, template_id);
    const char *const *field = command_template->field;
    BtNumbers rest = bt_numbers_in(numbers);

    reader->slots.text[BT_SLOT_NAME] = expand(
        reader, (field[BT_TEMPLATE_NAME] ? command_template : step)->field[BT_TEMPLATE_NAME]);
    reader->slots.text[BT_SLOT_SOURCE] = expand(
        reader, (field[BT_TEMPLATE_SOURCE] ? command_template : step)->field[BT_TEMPLATE_SOURCE]);
    command->source = bt_nonempty(reader->slots.text[BT_SLOT_SOURCE]);
    command->kind = bt_or(expand(reader, field[BT_TEMPLATE_ROLE]), "custom");
    command->target = expand(reader, field[BT_TEMPLATE_TARGET]);
    command->subproject = expand(reader, field[BT_TEMPLATE_SUBPROJECT]);
    command->language = expand(reader, field[BT_TEMPLATE_LANGUAGE]);
    command->config = expand(reader, field[BT_TEMPLATE_CONFIG]);
    command->line = expand(reader, field[BT_TEMPLATE_LINE]);
    command->working_dir = expand(reader, field[BT_TEMPLATE_FOLDER]);
    read_outputs(reader, command_template, size, &rest, command);
    command->measurements =
        read_measurements(reader, command_template, &rest, &command->measurement_count);
}

void bt_command_template_read_test(BtCommandTemplateReader *reader, int64_t template_id,
                                   BtValue numbers, BtTest *test)
{
    const BtCommandTemplate *command_template = begin_step(reader, template_id);
    BtNumbers rest = bt_numbers_in(numbers);

    if (command_template->field[BT_TEMPLATE_NAME])
        test->name = expand(reader, command_template->field[BT_TEMPLATE_NAME]);
    test->suite = expand(reader, command_template->field[BT_TEMPLATE_SOURCE]);
    test->details = expand(reader, command_template->field[BT_TEMPLATE_ROLE]);
    test->subproject = expand(reader, command_template->field[BT_TEMPLATE_SUBPROJECT]);
    test->line = expand(reader, command_template->field[BT_TEMPLATE_LINE]);
    test->path = expand(reader, command_template->field[BT_TEMPLATE_FOLDER]);
    test->labels = read_labels(reader, command_template);
    test->measurements =
        read_measurements(reader, command_template, &rest, &test->measurement_count);
}

char **bt_command_template_numeric_names(const char *measurements)
{
    g_auto(GStrv) items = bt_template_to_list(measurements);
    GPtrArray *names = g_ptr_array_new();

    for (guint i = 0, count = g_strv_length(items); i + 1 < count;
         i += bt_measurement_is_packed(items[i + 1]) ? 2 : 3) {
        if (bt_measurement_is_packed(items[i + 1]))
            g_ptr_array_add(names, g_strdup(items[i]));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}
