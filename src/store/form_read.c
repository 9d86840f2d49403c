/* Puts steps together from their forms and numbers. */
#include "store/form.h"

#include "base/text.h"
#include "model/credential.h"
#include "model/mask.h"
#include "store/numbers.h"

#include <string.h>

struct BtFormReader {
    GHashTable *forms; /* id to BtForm */
    GStringChunk *templates;
    BtSlots slots;
    /* For the step in hand. The buffers are used again, so a row costs no allocation. */
    GPtrArray *buffers;
    guint buffers_used;
    GArray *outputs, *measurements;
    GPtrArray *labels;
};

static void free_buffer(void *buffer)
{
    g_string_free(buffer, true);
}

BtFormReader *bt_form_reader_new(void)
{
    BtFormReader *reader = g_new0(BtFormReader, 1);

    reader->forms = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    reader->templates = g_string_chunk_new(64 * 1024);
    reader->buffers = g_ptr_array_new_with_free_func(free_buffer);
    reader->outputs = g_array_new(false, false, sizeof(BtOutput));
    reader->measurements = g_array_new(false, false, sizeof(BtMeasurement));
    reader->labels = g_ptr_array_new();
    return reader;
}

void bt_form_reader_free(BtFormReader *reader)
{
    g_hash_table_unref(reader->forms);
    g_string_chunk_free(reader->templates);
    g_ptr_array_unref(reader->buffers);
    g_array_unref(reader->outputs);
    g_array_unref(reader->measurements);
    g_ptr_array_unref(reader->labels);
    g_free(reader);
}

void bt_form_reader_set_folders(BtFormReader *reader, const char *source_dir,
                                const char *binary_dir)
{
    reader->slots =
        (BtSlots){{[BT_SLOT_SOURCE_DIR] = source_dir, [BT_SLOT_BINARY_DIR] = binary_dir}};
}

void bt_form_reader_add(BtFormReader *reader, BtRows *rows)
{
    BtForm *form = g_new(BtForm, 1);

    g_hash_table_insert(reader->forms, GINT_TO_POINTER(bt_rows_int(rows)), form);
    for (int i = 0; i < BT_FORM_FIELDS; i++) {
        const char *text = bt_rows_text(rows);
        form->field[i] = text ? g_string_chunk_insert(reader->templates, text) : NULL;
    }
}

static const BtForm *begin_step(BtFormReader *reader, int64_t form_id)
{
    static const BtForm blank;
    const BtForm *form = g_hash_table_lookup(reader->forms, GINT_TO_POINTER(form_id));

    reader->buffers_used = 0;
    return form ? form : &blank;
}

static GString *next_buffer(BtFormReader *reader)
{
    if (reader->buffers_used == reader->buffers->len)
        g_ptr_array_add(reader->buffers, g_string_new(NULL));
    return g_string_truncate(reader->buffers->pdata[reader->buffers_used++], 0);
}

static const char *take_item(BtFormReader *reader, const char **list)
{
    GString *text = next_buffer(reader);

    *list = bt_template_expand(text, *list, &reader->slots);
    return text->str;
}

static const char *expand(BtFormReader *reader, const char *stored)
{
    return stored ? take_item(reader, &stored) : NULL;
}

static const char *take_number(BtFormReader *reader, BtNumbers *numbers)
{
    GString *text = next_buffer(reader);

    bt_numbers_unpack(numbers, text);
    return text->str;
}

static const char *const *read_labels(BtFormReader *reader, const BtForm *form)
{
    g_ptr_array_set_size(reader->labels, 0);
    for (const char *list = form->field[BT_FORM_LABELS]; bt_nonempty(list);)
        g_ptr_array_add(reader->labels, (char *)take_item(reader, &list));
    g_ptr_array_add(reader->labels, NULL);
    return (const char *const *)reader->labels->pdata;
}

static const BtMeasurement *read_measurements(BtFormReader *reader, const BtForm *form,
                                              BtNumbers *numbers, size_t *count)
{
    g_array_set_size(reader->measurements, 0);
    for (const char *list = form->field[BT_FORM_MEASUREMENTS]; bt_nonempty(list);) {
        BtMeasurement measurement;
        measurement.name = take_item(reader, &list);
        measurement.type = take_item(reader, &list);
        measurement.text = bt_form_packs(measurement.type) ? take_number(reader, numbers)
                                                           : take_item(reader, &list);
        if (bt_measurement_is_secret(&measurement)) /* as 0.1.0 has stored it */
            measurement.text = BT_MASK;
        g_array_append_val(reader->measurements, measurement);
    }
    *count = reader->measurements->len;
    return (const BtMeasurement *)(void *)reader->measurements->data;
}

static void read_outputs(BtFormReader *reader, const BtForm *form, int64_t size, BtNumbers *numbers,
                         BtCommand *command)
{
    g_array_set_size(reader->outputs, 0);
    for (const char *list = form->field[BT_FORM_OUTPUTS]; bt_nonempty(list);) {
        BtOutput output = {take_item(reader, &list), size};
        if ((*list || reader->outputs->len > 0) &&
            !bt_parse_int(take_number(reader, numbers), &output.size))
            output.size = BT_UNKNOWN;
        g_array_append_val(reader->outputs, output);
    }
    command->outputs = (const BtOutput *)(void *)reader->outputs->data;
    command->output_count = reader->outputs->len;
}

void bt_form_read_target(BtFormReader *reader, int64_t form_id, BtTarget *target)
{
    const BtForm *form = begin_step(reader, form_id);

    target->cmake_type = expand(reader, form->field[BT_FORM_ROLE]);
    target->subproject = expand(reader, form->field[BT_FORM_SUBPROJECT]);
    target->labels = read_labels(reader, form);
}

void bt_form_read_command(BtFormReader *reader, int64_t form_id, const BtForm *step, int64_t size,
                          BtValue numbers, BtCommand *command)
{
    const BtForm *form = begin_step(reader, form_id);
    const char *const *field = form->field;
    BtNumbers rest = bt_numbers_in(numbers);

    reader->slots.text[BT_SLOT_NAME] =
        expand(reader, (field[BT_FORM_NAME] ? form : step)->field[BT_FORM_NAME]);
    reader->slots.text[BT_SLOT_SOURCE] =
        expand(reader, (field[BT_FORM_SOURCE] ? form : step)->field[BT_FORM_SOURCE]);
    command->source = bt_nonempty(reader->slots.text[BT_SLOT_SOURCE]);
    command->kind = bt_or(expand(reader, field[BT_FORM_ROLE]), "custom");
    command->target = expand(reader, field[BT_FORM_TARGET]);
    command->subproject = expand(reader, field[BT_FORM_SUBPROJECT]);
    command->language = expand(reader, field[BT_FORM_LANGUAGE]);
    command->config = expand(reader, field[BT_FORM_CONFIG]);
    command->line = expand(reader, field[BT_FORM_LINE]);
    command->working_dir = expand(reader, field[BT_FORM_FOLDER]);
    read_outputs(reader, form, size, &rest, command);
    command->measurements = read_measurements(reader, form, &rest, &command->measurement_count);
}

void bt_form_read_test(BtFormReader *reader, int64_t form_id, BtValue numbers, BtTest *test)
{
    const BtForm *form = begin_step(reader, form_id);
    BtNumbers rest = bt_numbers_in(numbers);

    if (form->field[BT_FORM_NAME])
        test->name = expand(reader, form->field[BT_FORM_NAME]);
    test->suite = expand(reader, form->field[BT_FORM_SOURCE]);
    test->details = expand(reader, form->field[BT_FORM_ROLE]);
    test->subproject = expand(reader, form->field[BT_FORM_SUBPROJECT]);
    test->line = expand(reader, form->field[BT_FORM_LINE]);
    test->path = expand(reader, form->field[BT_FORM_FOLDER]);
    test->labels = read_labels(reader, form);
    test->measurements = read_measurements(reader, form, &rest, &test->measurement_count);
}

char **bt_form_numeric_names(const char *measurements)
{
    g_auto(GStrv) items = bt_template_to_list(measurements);
    GPtrArray *names = g_ptr_array_new();

    for (guint i = 0, count = g_strv_length(items); i + 1 < count;
         i += bt_form_packs(items[i + 1]) ? 2 : 3) {
        if (bt_form_packs(items[i + 1]))
            g_ptr_array_add(names, g_strdup(items[i]));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}
