/* Splits steps into command templates and numbers. A packed field is a mark, then its template and
 * a NUL. */
#include "store/command_template.h"

#include "base/text.h"
#include "store/numbers.h"

#include <string.h>

enum { ABSENT = '-', PRESENT = '+' };

static size_t open_field(GString *packed)
{
    return g_string_append_c(packed, PRESENT)->len;
}

static void close_field(GString *packed, size_t from, const BtSlots *slots)
{
    if (slots)
        bt_template_fold(packed, from, slots);
    g_string_append_c(packed, '\0');
}

static void add_text(GString *packed, const char *text, const BtSlots *slots)
{
    if (!text) {
        g_string_append_c(packed, ABSENT);
        return;
    }
    size_t from = open_field(packed);
    bt_template_append(packed, text);
    close_field(packed, from, slots);
}

/* Starts `packed` with the fields up to the outputs. */
static void add_texts(GString *packed, const BtCommandTemplate *texts, const BtSlots *slots)
{
    g_string_truncate(packed, 0);
    for (int i = 0; i < BT_TEMPLATE_OUTPUTS; i++)
        add_text(packed, texts->field[i], i == BT_TEMPLATE_LINE ? slots : NULL);
}

static void add_labels(GString *packed, const char *const *labels)
{
    size_t from = open_field(packed);

    for (; labels && *labels; labels++)
        bt_template_append_item(packed, *labels);
    close_field(packed, from, NULL);
}

static void add_measurements(GString *packed, GString *numbers, const BtMeasurement *measurements,
                             size_t count)
{
    size_t from = open_field(packed);

    for (const BtMeasurement *at = measurements; count > 0; count--, at++) {
        bt_template_append_item(packed, at->name);
        bt_template_append_item(packed, at->type);
        if (bt_measurement_is_packed(at->type))
            bt_numbers_pack(numbers, bt_or(at->text, ""));
        else
            bt_template_append_item(packed, at->text);
    }
    close_field(packed, from, NULL);
}

/* The size of a lone output is the command's, which has a column. */
static void add_outputs(GString *packed, GString *numbers, const BtCommand *command,
                        const BtSlots *slots)
{
    size_t from = open_field(packed);

    for (size_t i = 0; i < command->output_count; i++) {
        bt_template_append_item(packed, command->outputs[i].name);
        if (command->output_count > 1) {
            g_autoptr(GString) size = g_string_new(NULL);
            if (bt_known(command->outputs[i].size))
                bt_append_int(size, command->outputs[i].size);
            bt_numbers_pack(numbers, size->str);
        }
    }
    close_field(packed, from, slots);
}

void bt_command_template_of_target(GString *packed, const BtTarget *target)
{
    BtCommandTemplate texts = {
        {[BT_TEMPLATE_ROLE] = target->cmake_type, [BT_TEMPLATE_SUBPROJECT] = target->subproject}};

    add_texts(packed, &texts, NULL);
    add_text(packed, NULL, NULL);
    add_labels(packed, target->labels);
    add_text(packed, NULL, NULL);
}

void bt_command_template_of_command(GString *packed, GString *numbers, const BtCommand *command)
{
    BtSlots slots = {{[BT_SLOT_NAME] = command->output_count ? command->outputs[0].name : NULL,
                      [BT_SLOT_SOURCE] = command->source}};
    BtCommandTemplate texts = {{
        [BT_TEMPLATE_ROLE] = command->kind,
        [BT_TEMPLATE_TARGET] = command->target,
        [BT_TEMPLATE_SUBPROJECT] = command->subproject,
        [BT_TEMPLATE_LANGUAGE] = command->language,
        [BT_TEMPLATE_CONFIG] = command->config,
        [BT_TEMPLATE_LINE] = command->line,
        [BT_TEMPLATE_FOLDER] = command->working_dir,
    }};

    add_texts(packed, &texts, &slots);
    add_outputs(packed, numbers, command, &slots);
    add_text(packed, NULL, NULL);
    add_measurements(packed, numbers, command->measurements, command->measurement_count);
}

void bt_command_template_of_test(GString *packed, GString *numbers, const BtTest *test,
                                 const char *key)
{
    BtCommandTemplate texts = {{
        [BT_TEMPLATE_ROLE] = test->details,
        [BT_TEMPLATE_SUBPROJECT] = test->subproject,
        [BT_TEMPLATE_LINE] = test->line,
        [BT_TEMPLATE_FOLDER] = test->path,
        [BT_TEMPLATE_NAME] = bt_equal(test->name, key) ? NULL : test->name,
        [BT_TEMPLATE_SOURCE] = test->suite,
    }};

    add_texts(packed, &texts, NULL);
    add_text(packed, NULL, NULL);
    add_labels(packed, test->labels);
    add_measurements(packed, numbers, test->measurements, test->measurement_count);
}

void bt_command_template_fold(GString *packed, const BtCommandTemplate *command_template,
                              const BtSlots *folders)
{
    g_string_truncate(packed, 0);
    for (int i = 0; i < BT_TEMPLATE_FIELDS; i++) {
        if (command_template->field[i]) {
            size_t from = open_field(packed);
            close_field(g_string_append(packed, command_template->field[i]), from,
                        i >= BT_TEMPLATE_LINE && i != BT_TEMPLATE_LABELS ? folders : NULL);
        } else {
            g_string_append_c(packed, ABSENT);
        }
    }
}

BtCommandTemplate bt_command_template_unpack(const char *packed)
{
    BtCommandTemplate command_template;

    for (int i = 0; i < BT_TEMPLATE_FIELDS; i++) {
        command_template.field[i] = *packed++ == PRESENT ? packed : NULL;
        if (command_template.field[i])
            packed += strlen(packed) + 1;
    }
    return command_template;
}
