#include "formats/launcher.h"

#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json_read.h"

#include <string.h>

#define MARK "buildtrend_launch"

enum { VERSION = 1 };

/* Far above any real figure, and low enough to be added up. */
#define MAX_AMOUNT (INT64_C(1) << 50)

static bool recognises(const BtInput *input)
{
    static const char key[] = "\"" MARK "\"";
    const char *head = bt_input_head(input, NULL);
    const char *mark = *bt_skip_blanks(head) == '{' ? strstr(head, key) : NULL;

    return mark && *bt_skip_blanks(mark + strlen(key)) == ':';
}

/* The getters leave *out alone if the field is absent or null. */
static json_t *field(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);

    return json_is_null(value) ? NULL : value;
}

static bool get_text(const json_t *object, const char *name, const char **out, GError **error)
{
    const json_t *value = field(object, name);

    if (value && !json_is_string(value))
        return bt_fail(error, BT_ERROR_INPUT, "'%s' must be text", name);
    if (value)
        *out = bt_nonempty(json_string_value(value));
    return true;
}

static bool get_number(const json_t *object, const char *name, int64_t max, int64_t *out,
                       GError **error)
{
    const json_t *value = field(object, name);
    double number = json_number_value(value);

    if (value && !(json_is_number(value) && number >= 0 && number <= (double)max))
        return bt_fail(error, BT_ERROR_INPUT, "'%s' must be a number from 0 to %" G_GINT64_FORMAT,
                       name, max);
    if (value)
        *out = llround(number);
    return true;
}

static bool get_list(const json_t *object, const char *name, json_type of, const json_t **out,
                     GError **error)
{
    const json_t *list = field(object, name);
    bool fits = !list || json_is_array(list);

    for (size_t i = 0; fits && i < json_array_size(list); i++)
        fits = json_typeof(json_array_get(list, i)) == of;
    *out = list;
    return fits || bt_fail(error, BT_ERROR_INPUT, "'%s' must be a list of %s", name,
                           of == JSON_STRING ? "texts" : "objects");
}

static bool require(const json_t *object, const char *name, GError **error)
{
    return field(object, name) || bt_fail(error, BT_ERROR_INPUT, "'%s' is missing", name);
}

static bool give_target(const json_t *entry, BtSink *sink, GError **error)
{
    BtTarget target = {0};
    const json_t *labels;

    if (!get_text(entry, "name", &target.name, error) ||
        !get_text(entry, "type", &target.cmake_type, error) ||
        !get_list(entry, "labels", JSON_STRING, &labels, error))
        return false;
    if (!target.name)
        return bt_fail(error, BT_ERROR_INPUT, "a target has no 'name'");

    g_autofree const char **texts = g_new0(const char *, json_array_size(labels) + 1);
    for (size_t i = 0; i < json_array_size(labels); i++)
        texts[i] = json_string_value(json_array_get(labels, i));
    target.labels = texts;
    sink->target(sink, &target);
    return true;
}

static bool give_targets(const json_t *record, BtSink *sink, GError **error)
{
    const char *source_dir = NULL, *binary_dir = NULL;
    const json_t *targets;

    if (!get_text(record, "source_dir", &source_dir, error) ||
        !get_text(record, "binary_dir", &binary_dir, error) ||
        !get_list(record, "targets", JSON_OBJECT, &targets, error))
        return false;
    sink->folders(sink, source_dir, binary_dir);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        if (!give_target(json_array_get(targets, i), sink, error))
            return false;
    }
    return true;
}

static int64_t rounded_ms(int64_t us)
{
    return bt_known(us) ? (us + 500) / 1000 : BT_UNKNOWN;
}

static bool read_costs(const json_t *record, BtCommand *command, GError **error)
{
    int64_t start_us = 0, wall_us = 0, cpu_us = BT_UNKNOWN;

    if (!require(record, "start_us", error) || !require(record, "wall_us", error) ||
        !get_number(record, "start_us", BT_MAX_TIME_MS * 1000 - 2 * MAX_AMOUNT, &start_us, error) ||
        !get_number(record, "wall_us", MAX_AMOUNT, &wall_us, error) ||
        !get_number(record, "cpu_us", MAX_AMOUNT, &cpu_us, error))
        return false;
    /* Both ends are rounded, so that commands which followed each other do not overlap. */
    command->start_ms = rounded_ms(start_us);
    command->duration_ms = rounded_ms(start_us + wall_us) - command->start_ms;
    command->cpu_ms = rounded_ms(cpu_us);
    return get_number(record, "peak_rss", MAX_AMOUNT, &command->peak_rss, error) &&
           get_number(record, "page_faults", MAX_AMOUNT, &command->page_faults, error) &&
           get_number(record, "result", 255, &command->result, error);
}

static bool read_names(const json_t *record, BtCommand *command, GError **error)
{
    if (!get_text(record, "kind", &command->kind, error))
        return false;
    if (!command->kind || !g_strv_contains(bt_command_kind_names, command->kind))
        return bt_fail(error, BT_ERROR_INPUT, "'kind' must be compile, link or other");
    return get_text(record, "source", &command->source, error) &&
           get_text(record, "language", &command->language, error) &&
           get_text(record, "target", &command->target, error) &&
           get_text(record, "working_dir", &command->working_dir, error);
}

static bool read_outputs(const json_t *list, BtOutput *outputs, GError **error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);

        outputs[i] = (BtOutput){.size = BT_UNKNOWN};
        if (!require(entry, "name", error) || !get_text(entry, "name", &outputs[i].name, error) ||
            !get_number(entry, "size", MAX_AMOUNT, &outputs[i].size, error))
            return false;
        outputs[i].name = bt_or(outputs[i].name, "");
    }
    return true;
}

static char *join_arguments(const json_t *arguments)
{
    GString *line = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(arguments); i++)
        bt_append_shell_word(line, json_string_value(json_array_get(arguments, i)));
    return g_string_free(line, false);
}

/* `*copy` is the caller's. */
static bool read_launch(const json_t *record, const char *path, BtLaunch *launch, char **copy,
                        GError **error)
{
    static const char *const results[] = {[BT_CACHE_UNKNOWN] = "",
                                          [BT_CACHE_UNUSED] = "unused",
                                          [BT_CACHE_MISS] = "miss",
                                          [BT_CACHE_HIT] = "hit",
                                          NULL};
    BtMachine *machine = &launch->machine;
    const char *cache = "", *name = NULL;

    *launch = (BtLaunch){.machine = {NULL, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN}};
    if (!get_text(record, "run", &launch->run, error) ||
        !get_text(record, "goals", &launch->goals, error) ||
        !get_text(record, "on_failure", &launch->on_failure, error) ||
        !get_text(record, "host", &launch->host, error) ||
        !get_text(record, "compiler", &launch->compiler, error) ||
        !get_text(record, "compiler_version", &launch->compiler_version, error) ||
        !get_text(record, "compiler_hash", &launch->compiler_hash, error) ||
        !get_text(record, "cache", &cache, error) ||
        !get_text(record, "depfile", &launch->depfile, error) ||
        !get_text(record, "depfile_copy", &name, error) ||
        !get_number(record, "depfile_copy_size", MAX_AMOUNT, &launch->depfile_copy_size, error) ||
        !get_number(record, "start_us", BT_MAX_TIME_MS * 1000, &launch->start_us, error) ||
        !get_text(record, "cpu_model", &machine->cpu_model, error) ||
        !get_number(record, "cores", G_MAXINT, &machine->cores, error) ||
        !get_number(record, "job_slots", G_MAXINT, &machine->job_slots, error) ||
        !get_number(record, "memory", MAX_AMOUNT, &machine->memory, error))
        return false;
    launch->cache = MAX(bt_word_index(results, bt_or(cache, "")), BT_CACHE_UNKNOWN);
    if (path && name && !strchr(name, '/')) {
        g_autofree char *folder = g_path_get_dirname(path);

        *copy = g_build_filename(folder, "evidence", name, NULL);
        launch->depfile_copy = g_utf8_validate(*copy, -1, NULL) ? *copy : NULL;
    }
    return true;
}

static bool give_command(const json_t *record, const BtInput *input, BtSink *sink, BtPart *part,
                         GError **error)
{
    BtCommand command = BT_COMMAND_INIT;
    BtTarget target = {0};
    const json_t *output_list, *arguments;

    if (!read_costs(record, &command, error) || !read_names(record, &command, error) ||
        !get_text(record, "target_type", &target.cmake_type, error) ||
        !get_list(record, "outputs", JSON_OBJECT, &output_list, error) ||
        !get_list(record, "arguments", JSON_STRING, &arguments, error))
        return false;
    g_autofree BtOutput *outputs = g_new(BtOutput, json_array_size(output_list));
    if (!read_outputs(output_list, outputs, error))
        return false;
    g_autofree char *line = join_arguments(arguments);
    g_autofree char *copy = NULL;
    g_autoptr(GError) fault = NULL;
    BtLaunch launch;

    if (!read_launch(record, bt_input_path(input), &launch, &copy, &fault))
        bt_note("%s: %s; the command's evidence is left out", bt_input_name(input), fault->message);
    command.launch = &launch;
    command.launch_count = !fault && (launch.run || launch.host || launch.cache || launch.depfile);
    command.outputs = outputs;
    command.output_count = json_array_size(output_list);
    command.line = bt_nonempty(line);
    target.name = command.target;
    if (target.name && target.cmake_type)
        sink->target(sink, &target);
    sink->command(sink, &command);
    bt_part_widen(part, command.start_ms, command.start_ms + command.duration_ms);
    return true;
}

static bool give_record(const json_t *record, const BtInput *input, BtSink *sink, BtPart *part,
                        GError **error)
{
    int64_t version = 0;

    if (!require(record, MARK, error) || !get_number(record, MARK, G_MAXINT, &version, error))
        return false;
    if (version != VERSION)
        return bt_fail(error, BT_ERROR_INPUT,
                       "this record is of version %" G_GINT64_FORMAT
                       ", and only %d is known; use the buildtrend that came with the launcher",
                       version, VERSION);
    return field(record, "targets") ? give_targets(record, sink, error)
                                    : give_command(record, input, sink, part, error);
}

typedef struct {
    const BtInput *input;
    BtSink *sink;
    BtPart *part;
    size_t records;
} Reader;

static bool take_record(void *context, json_t *record, G_GNUC_UNUSED size_t line, GError **error)
{
    Reader *reader = context;

    reader->records++;
    if (give_record(record, reader->input, reader->sink, reader->part, error))
        return true;
    g_prefix_error(error, "record %zu: ", reader->records);
    return false;
}

static bool read_records(BtInput *input, BtSink *sink, GError **error)
{
    BtPart part = BT_PART_INIT;
    Reader reader = {input, sink, &part};
    const char *const *fields = BT_CHOICES(
        MARK, "start_us", "wall_us", "cpu_us", "peak_rss", "page_faults", "result", "kind",
        "source", "language", "target", "target_type", "working_dir", "outputs", "arguments", "run",
        "goals", "on_failure", "host", "compiler", "compiler_version", "compiler_hash", "cache",
        "depfile", "depfile_copy", "depfile_copy_size", "cpu_model", "cores", "job_slots", "memory",
        "source_dir", "binary_dir", "targets");
    BtJsonVisitor visitor = {
        .take = take_record, .context = &reader, .fields = fields, .many = true};
    BtReceipt receipt;

    if (!bt_json_read(input, &visitor, error))
        return false;
    part.kind = "launcher";
    part.digest = bt_input_digest(input);
    return sink->part(sink, &part, &receipt, error);
}

const BtFormat bt_format_launcher = {"launcher", recognises, read_records};
