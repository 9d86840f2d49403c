/* Targets and commands, as CMake's instrumentation reports them. */
#include "export/ctest/writer.h"

#include "base/spool.h"
#include "formats/ctest/ctest.h"
#include "model/key.h"
#include "model/metric.h"

bool bt_ctest_is_configuring(const BtCommand *command)
{
    return !command->target &&
           (bt_equal(command->kind, "configure") || bt_equal(command->kind, "generate"));
}

/* CDash refuses a Build.xml with any other kind. NULL for a command that encloses others and has
 * no such kind, since CDash would add it to them. */
static const char *shown_kind(const BtCommand *command)
{
    static const char *const kinds[] = {"compile",     "link",          "custom", "install",
                                        "cmake_build", "cmake_install", NULL};

    if (g_strv_contains(kinds, command->kind) || bt_ctest_is_configuring(command))
        return command->kind;
    return bt_command_encloses(command->kind) ? NULL : "custom";
}

/* CDash needs every one of these, known or not. */
static void put_attributes(const BtCtestWriter *writer, GString *xml, BtCommand *shown)
{
    bool compiles = bt_equal(shown->kind, "compile");
    bool has_language = compiles || bt_equal(shown->kind, "link");

    shown->start_ms = shown->start_ms >= 0 ? shown->start_ms : writer->part->start_ms;
    shown->duration_ms = MAX(shown->duration_ms, 0);
    shown->result = (int32_t)(bt_known(shown->result) ? shown->result : 0);
    shown->source = compiles ? shown->source : NULL;
    shown->language = has_language ? shown->language : NULL;
    bt_ctest_put_attribute(xml, "command", shown->line);
    bt_ctest_put_attribute(xml, "workingDir", shown->working_dir);
    bt_ctest_put_number_attribute(xml, "result", shown->result);
    bt_ctest_put_number_attribute(xml, "timeStart", shown->start_ms);
    bt_ctest_put_number_attribute(xml, "duration", shown->duration_ms);
    if (compiles)
        bt_ctest_put_attribute(xml, "source", shown->source);
    if (has_language)
        bt_ctest_put_attribute(xml, "language", shown->language);
    if (has_language || shown->config)
        bt_ctest_put_attribute(xml, "config", shown->config);
}

static void put_streams(GString *xml, const BtCommand *command, GArray *shown)
{
    for (size_t i = 0; i < command->file_count; i++) {
        const BtFile *file = &command->files[i];
        bool is_stream = bt_equal(file->kind, "stdout") || bt_equal(file->kind, "stderr");
        bool repeats = shown->len > 1 ||
                       (shown->len && bt_equal(g_array_index(shown, BtFile, 0).kind, file->kind));

        if (is_stream && !repeats && file->size && bt_ctest_is_plain(file->bytes, file->size)) {
            BtFile read = {file->kind, file->kind, NULL, file->bytes, file->size};
            bt_ctest_put_attribute(xml, file->kind, file->bytes);
            g_array_append_val(shown, read);
        }
    }
}

static void put_outputs(GString *xml, const BtCommand *command, GArray *shown)
{
    if (command->output_count == 0)
        return;
    g_string_append(xml, "<Outputs>\n");
    for (size_t i = 0; i < command->output_count; i++) {
        BtOutput output = command->outputs[i];

        bt_ctest_put_attribute(g_string_append(xml, "<Output"), "name", output.name);
        bt_ctest_put_number_attribute(xml, "size", MAX(output.size, 0));
        g_string_append(xml, "/>\n");
        output.size = output.size > 0 ? output.size : BT_UNKNOWN;
        if (bt_nonempty(output.name))
            g_array_append_val(shown, output);
    }
    g_string_append(xml, "</Outputs>\n");
}

static void put_usage(GString *xml, const char *name, double value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    bt_append_double(text, value);
    bt_ctest_put_measurement(xml, &(BtMeasurement){name, "numeric/double", text->str});
}

static void put_measurements(GString *xml, BtCommand *shown, GArray *measurements)
{
    for (size_t i = 0; i < shown->measurement_count; i++) {
        const BtMeasurement *measurement = &shown->measurements[i];

        if (!bt_equal(measurement->name, BT_CTEST_CPU_SECONDS) &&
            !bt_equal(measurement->name, BT_CTEST_PEAK_RSS)) {
            bt_ctest_put_measurement(xml, measurement);
            g_array_append_vals(measurements, measurement, 1);
        }
    }
    if (bt_known(shown->cpu_ms))
        put_usage(xml, BT_CTEST_CPU_SECONDS, bt_ms_to_seconds(shown->cpu_ms));
    if (bt_known(shown->peak_rss))
        put_usage(xml, BT_CTEST_PEAK_RSS, (double)shown->peak_rss);
    /* The reader knows no other as a measurement, so those go into the exact instruction. */
    for (const BtMetric *it = &bt_metrics[BT_COMMAND_DURATION + 1]; it->column; it++) {
        if (!bt_equal(it->name, BT_CTEST_CPU_SECONDS) && !bt_equal(it->name, BT_CTEST_PEAK_RSS))
            bt_command_set(shown, it, BT_UNKNOWN);
    }
    shown->measurements = (const void *)measurements->data;
    shown->measurement_count = measurements->len;
}

/* Whether the key is the one that the command will get anyway. Configure.xml names no folders. */
static bool has_usual_key(const BtBuild *build, const BtCommand *command)
{
    g_autoptr(GString) key = g_string_new(NULL);
    bool has_folders = !bt_ctest_is_configuring(command);
    BtCommand keyless = *command;

    keyless.key = NULL;
    bt_command_key(key, &keyless, has_folders ? build->source_dir : NULL,
                   has_folders ? build->binary_dir : NULL);
    return bt_equal(key->str, command->key);
}

static void put_command(BtCtestWriter *writer, GString *xml, const BtCommand *stored,
                        bool in_target)
{
    g_autoptr(GArray) files = bt_ctest_load_files(writer, BT_STEP_COMMAND, stored->position);
    BtCommand command = *stored;

    command.sources = BT_UNKNOWN;
    command.files = (const void *)files->data;
    command.file_count = files->len;
    if (!shown_kind(&command)) {
        bt_ctest_append_exact(xml, BT_RECORD_COMMAND, &BT_COMMAND_INIT, &command, true);
        return;
    }

    g_autoptr(GArray) streams = g_array_new(false, false, sizeof(BtFile));
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(BtOutput));
    g_autoptr(GArray) measurements = g_array_new(false, false, sizeof(BtMeasurement));
    g_autofree char *element = bt_ctest_camel_case(shown_kind(&command));
    BtCommand shown = command;

    shown.kind = shown_kind(&command);
    shown.subproject = bt_ctest_shown_subproject(writer);
    shown.key = NULL;
    shown.target = in_target ? command.target : NULL;
    command.key = has_usual_key(writer->build, &command) ? NULL : command.key;
    put_attributes(writer, g_string_append(g_string_append_c(xml, '<'), element), &shown);
    put_streams(xml, &command, streams);
    put_outputs(g_string_append(xml, ">\n"), &command, outputs);
    put_measurements(xml, &shown, measurements);
    shown.files = (const void *)streams->data;
    shown.file_count = streams->len;
    shown.outputs = (const void *)outputs->data;
    shown.output_count = outputs->len;
    bt_ctest_append_exact(xml, BT_RECORD_COMMAND, &shown, &command, false);
    g_string_append_printf(xml, "</%s>\n", element);
}

/* The store gives commands in their own order, and XML needs them by target. Their text waits in
 * a spool, so that a build of any size takes little memory. */
typedef struct {
    BtCtestWriter *writer;
    bool configuring;
    BtSpool *spool;
    GHashTable *extents; /* by target, each a GArray of Extent */
    GArray *untargeted;
    GString *text;
} Sorter;

typedef struct {
    int64_t offset;
    size_t size;
} Extent;

static bool spool_command(void *context, const BtCommand *command)
{
    Sorter *sorter = context;
    BtCtestWriter *writer = sorter->writer;

    if (bt_ctest_is_configuring(command) != sorter->configuring)
        return true;

    GArray *extents =
        command->target ? g_hash_table_lookup(sorter->extents, command->target) : NULL;
    put_command(writer, g_string_truncate(sorter->text, 0), command, extents != NULL);

    Extent extent = {bt_spool_size(sorter->spool), sorter->text->len};
    g_array_append_val(extents ? extents : sorter->untargeted, extent);
    return !writer->error &&
           bt_spool_write(sorter->spool, sorter->text->str, extent.size, &writer->error);
}

static void copy_commands(const Sorter *sorter, const GArray *extents)
{
    BtCtestWriter *writer = sorter->writer;
    GString *xml = writer->xml;

    if (extents->len == 0)
        return;
    g_string_append(xml, "<Commands>\n");
    for (guint i = 0; i < extents->len && bt_ctest_flush(writer, false); i++) {
        Extent extent = g_array_index(extents, Extent, i);
        size_t used = xml->len;
        char *into = g_string_set_size(xml, used + extent.size)->str + used;

        bt_spool_read(sorter->spool, extent.offset, into, extent.size, &writer->error);
    }
    g_string_append(xml, "</Commands>\n");
}

static bool note_target(void *context, const BtTarget *target)
{
    const Sorter *sorter = context;

    g_hash_table_insert(sorter->extents, g_strdup(target->name),
                        g_array_new(false, false, sizeof(Extent)));
    return true;
}

static bool put_target(void *context, const BtTarget *target)
{
    const Sorter *sorter = context;
    GString *xml = sorter->writer->xml;
    const GArray *extents = g_hash_table_lookup(sorter->extents, target->name);
    BtTarget shown = {bt_or(target->name, "(empty)"), bt_or(target->cmake_type, "UNKNOWN"),
                      bt_ctest_shown_subproject(sorter->writer)};
    BtTarget exact = *target;

    if (!extents) /* it arrived after the commands were read */
        return true;
    bt_ctest_put_attribute(g_string_append(xml, "<Target"), "name", shown.name);
    bt_ctest_put_attribute(xml, "type", shown.cmake_type);
    g_autofree const char **labels =
        bt_ctest_put_labels(g_string_append(xml, ">\n"), target->labels, target->subproject);
    shown.labels = labels;
    copy_commands(sorter, extents);
    exact.has_totals = true; /* some may not come from its commands */
    bt_ctest_append_exact(xml, BT_RECORD_TARGET, &shown, &exact, false);
    g_string_append(xml, "</Target>\n");
    return bt_ctest_flush(sorter->writer, false);
}

static void write_commands(BtCtestWriter *writer, bool configuring)
{
    g_autoptr(BtSpool) spool = bt_spool_new();
    g_autoptr(GHashTable) extents =
        g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) untargeted = g_array_new(false, false, sizeof(Extent));
    g_autoptr(GString) text = g_string_new(NULL);
    Sorter sorter = {writer, configuring, spool, extents, untargeted, text};
    bool has_targets = !configuring && writer->build->targets > 0;
    GError *failure = NULL;

    if ((!has_targets ||
         bt_store_each_target(writer->store, writer->build, note_target, &sorter, &failure)) &&
        bt_store_each_command(writer->store, writer->build, 0, spool_command, &sorter, &failure) &&
        has_targets) {
        g_string_append(writer->xml, "<Targets>\n");
        bt_store_each_target(writer->store, writer->build, put_target, &sorter, &failure);
        g_string_append(writer->xml, "</Targets>\n");
    }
    bt_ctest_note_failure(writer, failure);
    copy_commands(&sorter, untargeted);
}

void bt_ctest_write_configure_commands(BtCtestWriter *writer)
{
    write_commands(writer, true);
}

void bt_ctest_write_build_commands(BtCtestWriter *writer)
{
    write_commands(writer, false);
}
