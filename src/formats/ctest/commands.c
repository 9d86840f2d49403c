/* The children of Commands, which instrumentation adds to Build.xml and Configure.xml. */
#include "formats/ctest/reader.h"

#include "base/text.h"
#include "formats/ctest/ctest.h"

#include <string.h>

static const struct {
    const char *name;
    size_t field;
    const BtCtestUnit *unit; /* NULL for text */
} attributes[] = {
    {"command", BT_CTEST_FIELD(command.line)},
    {"config", BT_CTEST_FIELD(command.config)},
    {"duration", BT_CTEST_FIELD(command.duration_ms), &bt_ctest_duration_ms},
    {"language", BT_CTEST_FIELD(command.language)},
    {"result", BT_CTEST_FIELD(command.result), &bt_ctest_whole_number},
    {"source", BT_CTEST_FIELD(command.source)},
    {"timeStart", BT_CTEST_FIELD(command.start_ms), &bt_ctest_epoch_ms},
    {"workingDir", BT_CTEST_FIELD(command.working_dir)},
};

static bool read_attribute(BtXmlReader *reader, const char *name, const char *value, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (!bt_xml_same_name(attributes[i].name, name))
            continue;
        void *field = bt_ctest_field(reader, attributes[i].field);
        if (attributes[i].unit)
            return bt_ctest_number(name, value, attributes[i].unit, field, error);
        *(const char **)field = bt_ctest_keep(reader, value);
        return true;
    }
    if (bt_xml_same_name("stdout", name) || bt_xml_same_name("stderr", name)) {
        name = bt_ctest_keep(reader, name);
        BtFile file = {name, name, NULL, bt_ctest_keep(reader, value), strlen(value)};
        g_array_append_val(reader->files, file);
    }
    return true;
}

static void open_command(BtXmlReader *reader, const BtXmlElement *element)
{
    if (!reader->gave_folders && (reader->source_dir || reader->binary_dir))
        reader->sink->folders(reader->sink, reader->source_dir, reader->binary_dir);
    reader->gave_folders = true;

    bt_ctest_begin_step(reader);
    reader->command = BT_COMMAND_INIT;
    reader->command.kind = bt_ctest_snake_case(reader, element->name);
    reader->command.target = reader->target.name;
    reader->command.subproject =
        reader->target.name ? reader->target.subproject : bt_ctest_sole_subproject(reader);
    for (const char *const *pair = element->attributes; *pair; pair += 2) {
        if (*pair[1] && !read_attribute(reader, pair[0], pair[1], element->error))
            return;
    }
}

/* Build.xml has no exit status but this. It also reports earlier builds in the same tree. */
static bool fails_the_part(const BtCommand *command, const BtPart *part)
{
    return bt_known(command->result) && command->result != 0 &&
           bt_equal(command->kind, "cmake_build") &&
           (!bt_known(command->start_ms) || command->start_ms >= part->start_ms);
}

/* One that is not a valid amount stays a measurement. */
static bool take_usage(BtCommand *command, const BtMeasurement *measurement)
{
    bool is_cpu = bt_xml_same_name(measurement->name, BT_CTEST_CPU_SECONDS);
    int64_t *field = is_cpu ? &command->cpu_ms : &command->peak_rss;

    return (is_cpu || bt_xml_same_name(measurement->name, BT_CTEST_PEAK_RSS)) &&
           bt_ctest_number(measurement->name, measurement->text,
                           is_cpu ? &bt_ctest_duration_seconds : &bt_ctest_bytes, field, NULL);
}

static void close_command(BtXmlReader *reader, const BtXmlElement *element)
{
    BtCommand *command = &reader->command;
    BtMeasurement *measurements = (void *)reader->measurements->data;
    size_t kept = 0;

    for (guint i = 0; i < reader->measurements->len; i++) {
        if (!take_usage(command, &measurements[i]))
            measurements[kept++] = measurements[i];
    }
    command->outputs = (const void *)reader->outputs->data;
    command->output_count = reader->outputs->len;
    command->measurements = measurements;
    command->measurement_count = kept;
    command->files = (const void *)reader->files->data;
    command->file_count = reader->files->len;
    bt_ctest_give(reader, BT_RECORD_COMMAND, command, element->error);
    reader->part.failed |= fails_the_part(command, &reader->part);
}

static void open_output(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *name = bt_nonempty(bt_xml_attribute(element, "name"));
    BtOutput output = {.name = bt_ctest_keep(reader, name)};

    bt_ctest_number("size", bt_xml_attribute(element, "size"), &bt_ctest_bytes, &output.size,
                    element->error);
    if (output.size == 0) /* which is what CTest writes for a file that it did not find */
        output.size = BT_UNKNOWN;
    if (name && !*element->error && bt_ctest_has_room(reader, element))
        g_array_append_val(reader->outputs, output);
}

static const BtXmlRule output_rules[] = {{"Output", open_output}, {0}};

static const BtXmlRule command_rules[] = {
    {"NamedMeasurement", bt_ctest_open_measurement, NULL, bt_ctest_measurement_rules},
    {"Outputs", NULL, NULL, output_rules},
    BT_CTEST_EXACT,
    {0},
};

const BtXmlRule bt_ctest_command_rules[] = {
    {"*", open_command, close_command, command_rules},
    {"?buildtrend-command", NULL, bt_ctest_give_exact_step, NULL, BT_RECORD_COMMAND},
    {0},
};
