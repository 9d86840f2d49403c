#include "formats/launcher.h"

#include "base/log.h"
#include "base/params.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json_fields.h"
#include "formats/json_read.h"
#include "formats/walk.h"

#include <stdlib.h>
#include <sys/stat.h>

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

typedef struct {
    const BtInput *input;
    BtSink *sink;
    BtPart part;
    size_t records;
} Reader;

static void give_targets(const json_t *record, BtSink *sink, GError **fault)
{
    const json_t *targets = bt_json_get_list(record, "targets", JSON_OBJECT, fault);
    const char *source_dir = bt_json_get_text(record, "source_dir", fault);

    sink->folders(sink, source_dir, bt_json_get_text(record, "binary_dir", fault));
    for (size_t i = 0; !*fault && i < json_array_size(targets); i++) {
        const json_t *entry = json_array_get(targets, i);
        g_autofree const char **labels = bt_json_get_texts(entry, "labels", fault);
        BtTarget target = {bt_json_get_text(entry, "name", fault),
                           bt_json_get_text(entry, "type", fault), .labels = labels};

        if (target.name)
            sink->target(sink, &target);
        else if (!*fault)
            bt_fail(fault, BT_ERROR_INPUT, "a target has no 'name'");
    }
}

static int64_t rounded_ms(int64_t us)
{
    return bt_known(us) ? (us + 500) / 1000 : BT_UNKNOWN;
}

static BtCommand read_command(const json_t *record, GError **fault)
{
    BtCommand command = BT_COMMAND_INIT;

    bt_json_require(record, "start_us", fault);
    bt_json_require(record, "wall_us", fault);
    int64_t start_us =
        bt_json_get_number(record, "start_us", BT_MAX_TIME_MS * 1000 - 2 * MAX_AMOUNT, fault);
    int64_t wall_us = bt_json_get_number(record, "wall_us", MAX_AMOUNT, fault);
    /* Both ends are rounded, so that commands which followed each other do not overlap. */
    command.start_ms = rounded_ms(start_us);
    command.duration_ms = *fault ? 0 : rounded_ms(start_us + wall_us) - command.start_ms;
    command.cpu_ms = rounded_ms(bt_json_get_number(record, "cpu_us", MAX_AMOUNT, fault));
    command.peak_rss = bt_json_get_number(record, "peak_rss", MAX_AMOUNT, fault);
    command.page_faults = bt_json_get_number(record, "page_faults", MAX_AMOUNT, fault);
    command.result = bt_json_get_number(record, "result", 255, fault);
    command.kind = bt_json_get_text(record, "kind", fault);
    if (!*fault && !g_strv_contains(bt_command_kind_names, bt_or(command.kind, "")))
        bt_fail(fault, BT_ERROR_INPUT, "'kind' must be compile, link or other");
    command.source = bt_json_get_text(record, "source", fault);
    command.language = bt_json_get_text(record, "language", fault);
    command.target = bt_json_get_text(record, "target", fault);
    command.working_dir = bt_json_get_text(record, "working_dir", fault);
    return command;
}

/* `*copy` is the caller's. */
static BtLaunch read_launch(const json_t *record, const char *path, char **copy, GError **fault)
{
    static const char *const results[] = {[BT_CACHE_UNKNOWN] = "",
                                          [BT_CACHE_UNUSED] = "unused",
                                          [BT_CACHE_MISS] = "miss",
                                          [BT_CACHE_HIT] = "hit",
                                          NULL};
    const char *name = bt_json_get_text(record, "depfile_copy", fault);
    int cache = bt_word_index(results, bt_or(bt_json_get_text(record, "cache", fault), ""));

    if (path && name && !strchr(name, '/')) {
        g_autofree char *folder = g_path_get_dirname(path);
        *copy = g_build_filename(folder, "evidence", name, NULL);
    }
    return (BtLaunch){
        .run = bt_json_get_text(record, "run", fault),
        .goals = bt_json_get_text(record, "goals", fault),
        .on_failure = bt_json_get_text(record, "on_failure", fault),
        .host = bt_json_get_text(record, "host", fault),
        .compiler = bt_json_get_text(record, "compiler", fault),
        .compiler_version = bt_json_get_text(record, "compiler_version", fault),
        .compiler_hash = bt_json_get_text(record, "compiler_hash", fault),
        .depfile = bt_json_get_text(record, "depfile", fault),
        .depfile_copy = *copy && g_utf8_validate(*copy, -1, NULL) ? *copy : NULL,
        .depfile_copy_size = bt_json_get_number(record, "depfile_copy_size", MAX_AMOUNT, fault),
        .start_us = bt_json_get_number(record, "start_us", BT_MAX_TIME_MS * 1000, fault),
        .cache = MAX(cache, BT_CACHE_UNKNOWN),
        .machine.cpu_model = bt_json_get_text(record, "cpu_model", fault),
        .machine.cores = bt_json_get_number(record, "cores", G_MAXINT, fault),
        .machine.job_slots = bt_json_get_number(record, "job_slots", G_MAXINT, fault),
        .machine.memory = bt_json_get_number(record, "memory", MAX_AMOUNT, fault),
    };
}

static void give_command(Reader *reader, const json_t *record, GError **fault)
{
    BtCommand command = read_command(record, fault);
    BtTarget target = {command.target, bt_json_get_text(record, "target_type", fault)};
    const json_t *listed = bt_json_get_list(record, "outputs", JSON_OBJECT, fault);
    g_autofree BtOutput *outputs = g_new(BtOutput, json_array_size(listed));
    g_autofree const char **arguments = bt_json_get_texts(record, "arguments", fault);
    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(listed); i++) {
        bt_json_require(json_array_get(listed, i), "name", fault);
        outputs[i].name = bt_or(bt_json_get_text(json_array_get(listed, i), "name", fault), "");
        outputs[i].size = bt_json_get_number(json_array_get(listed, i), "size", MAX_AMOUNT, fault);
    }
    if (*fault)
        return;
    for (const char **word = arguments; *word; word++)
        bt_append_shell_word(line, *word);

    g_autofree char *copy = NULL;
    g_autoptr(GError) flaw = NULL;
    BtLaunch launch = read_launch(record, bt_input_path(reader->input), &copy, &flaw);
    if (flaw)
        bt_note("%s: %s; the command's evidence is left out", bt_input_name(reader->input),
                flaw->message);
    command.launch = &launch;
    command.launch_count = !flaw && (launch.run || launch.host || launch.cache || launch.depfile);
    command.outputs = outputs;
    command.output_count = json_array_size(listed);
    command.line = bt_nonempty(line->str);
    if (target.name && target.cmake_type)
        reader->sink->target(reader->sink, &target);
    reader->sink->command(reader->sink, &command);
    bt_part_extend(&reader->part, command.start_ms, command.start_ms + command.duration_ms);
}

static bool take_record(void *context, json_t *record, G_GNUC_UNUSED size_t line, GError **error)
{
    Reader *reader = context;
    const json_t *targets = json_object_get(record, "targets");
    g_autoptr(GError) fault = NULL;

    bt_json_require(record, MARK, &fault);
    int64_t version = bt_json_get_number(record, MARK, G_MAXINT, &fault);
    if (!fault && version != VERSION)
        bt_fail(&fault, BT_ERROR_INPUT,
                "this record is of version %" G_GINT64_FORMAT
                ", and only %d is known; use the buildtrend that came with the launcher",
                version, VERSION);
    else if (targets && !json_is_null(targets))
        give_targets(record, reader->sink, &fault);
    else
        give_command(reader, record, &fault);
    g_prefix_error(&fault, "record %zu: ", ++reader->records);
    return bt_check(fault, error);
}

static bool read_records(BtInput *input, BtSink *sink, GError **error)
{
    Reader reader = {input, sink, BT_PART_INIT};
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
    reader.part.kind = "launcher";
    reader.part.digest = bt_input_digest(input);
    return sink->part(sink, &reader.part, &receipt, error);
}

static int64_t last_mark_ms(const GPtrArray *files)
{
    int64_t last_ms = BT_UNKNOWN;
    struct stat status;

    for (guint i = 0; i < files->len; i++) {
        if (g_str_has_suffix(files->pdata[i], ".buildtrend-lost") &&
            stat(files->pdata[i], &status) == 0)
            last_ms = MAX(last_ms, (int64_t)status.st_mtime * 1000);
    }
    return last_ms;
}

int64_t bt_launcher_last_loss_ms(const char *folder, const GPtrArray *files)
{
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *beside = g_strconcat(bt_or(real, folder), ".lost", NULL);
    g_autoptr(GPtrArray) more = bt_walk(beside);
    int64_t inside_ms = last_mark_ms(files), beside_ms = last_mark_ms(more);

    return MAX(inside_ms, beside_ms);
}

const BtFormat bt_format_launcher = {"launcher", recognises, read_records};
