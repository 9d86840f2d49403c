/* After "# ninja log vN", a line for each output: start, end, mtime, path and the command's hash.
 */
#include "formats/ninja/log.h"

#include "base/each.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/ninja/ninja.h"

#include <sys/stat.h>

#define HEADER "# ninja log v"

enum { OLDEST_VERSION = 5, NEWEST_VERSION = 7 };
enum { START, END, MTIME, OUTPUT, HASH, FIELDS };

typedef struct {
    BtNinjaLog log;
    GHashTable *commands; /* the set of the latest entries, by start, end and hash */
    GHashTable *writers;  /* from an output to its latest entry */
} Parser;

static void free_entry(void *entry)
{
    g_ptr_array_unref(((BtNinjaEntry *)entry)->outputs);
    g_free(entry);
}

static guint hash_entry(const void *data)
{
    const BtNinjaEntry *entry = data;

    return bt_text_hash(entry->hash) + 31 * (guint)entry->start_ms + 65599 * (guint)entry->end_ms;
}

static gboolean same_command(const void *a, const void *b)
{
    const BtNinjaEntry *left = a, *right = b;

    return left->start_ms == right->start_ms && left->end_ms == right->end_ms &&
           bt_equal(left->hash, right->hash);
}

/* The unit shows in the size: nanoseconds since 1970 on Unix, ticks of 100 ns since the end of 2000
 * on Windows, and seconds before Ninja 1.9. Tiny values are placeholders. */
static int64_t mtime_to_ms(int64_t mtime)
{
    const int64_t windows_epoch_ms = INT64_C(978296800000);

    if (mtime >= INT64_C(100000000000000000))
        return mtime / 1000000;
    if (mtime >= INT64_C(100000000000))
        return mtime / 10000 + windows_epoch_ms;
    return mtime > 1000000000 ? mtime * 1000 : BT_UNKNOWN;
}

/* CMake and Meson give these names to a target that is a command and no file. */
static bool is_utility(const char *path)
{
    const char *name = strstr(path, "CMakeFiles/");

    return name ? !strchr(name + strlen("CMakeFiles/"), '/')
                : g_str_has_prefix(path, "meson-internal__");
}

static void add_output(Parser *parser, const BtNinjaEntry *line, const char *output)
{
    BtNinjaEntry *entry = g_hash_table_lookup(parser->commands, line);
    BtNinjaEntry *writer = g_hash_table_lookup(parser->writers, output);
    char *path = g_string_chunk_insert(parser->log.strings, output);

    /* A later run may repeat a command to the millisecond. */
    if (!entry || entry == writer) {
        entry = g_new(BtNinjaEntry, 1);
        *entry = *line;
        entry->hash = g_string_chunk_insert(parser->log.strings, line->hash);
        entry->index = parser->log.entries->len;
        entry->superseded = G_MAXUINT;
        entry->outputs = g_ptr_array_sized_new(1);
        g_ptr_array_add(parser->log.entries, entry);
        g_hash_table_add(parser->commands, entry);
    }
    if (writer)
        writer->superseded = MIN(writer->superseded, entry->index);
    entry->mtime_ms = MAX(entry->mtime_ms, line->mtime_ms);
    entry->regenerates |= bt_equal(path, "build.ninja");
    entry->is_utility |= is_utility(path);
    entry->is_builtin |= bt_equal(path, "clean") || g_str_has_suffix(path, ".util");
    g_ptr_array_add(entry->outputs, path);
    g_hash_table_insert(parser->writers, path, entry);
}

static bool parse_offset(const char *text, int64_t *ms, GError **error)
{
    return (bt_parse_int(text, ms) && *ms >= 0 && *ms <= INT32_MAX) ||
           bt_fail(error, BT_ERROR_INPUT, "'%.40s' is not a time in milliseconds", text);
}

static bool parse_line(Parser *parser, const char *text, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(text, "\t", FIELDS + 1);
    BtNinjaEntry line = {0};
    int64_t mtime;

    if (g_strv_length(fields) != FIELDS || !*fields[OUTPUT] || !*fields[HASH])
        return bt_fail(error, BT_ERROR_INPUT,
                       "expected start, end, mtime, output and hash, with tabs between them");
    if (!parse_offset(fields[START], &line.start_ms, error) ||
        !parse_offset(fields[END], &line.end_ms, error))
        return false;
    if (line.end_ms < line.start_ms)
        return bt_fail(error, BT_ERROR_INPUT, "the command ends before it starts");
    if (!bt_parse_int(fields[MTIME], &mtime))
        return bt_fail(error, BT_ERROR_INPUT, "'%.40s' is not an mtime", fields[MTIME]);
    line.mtime_ms = mtime_to_ms(mtime);
    line.hash = fields[HASH];
    add_output(parser, &line, g_strdelimit(fields[OUTPUT], "\\", '/'));
    return true;
}

static bool is_header(const char *text)
{
    return g_ascii_strncasecmp(text, HEADER, strlen(HEADER)) == 0;
}

static bool parse_header(BtNinjaLog *log, const char *text, const char *name, GError **error)
{
    if (strchr(text, '\r'))
        return bt_fail(error, BT_ERROR_INPUT, "lines must end with LF or CRLF, not with CR alone");
    if (!bt_parse_int(text + strlen(HEADER), &log->version) || log->version < OLDEST_VERSION)
        return bt_fail(error, BT_ERROR_INPUT, "the log's version is '%.20s'; %d and later are read",
                       text + strlen(HEADER), OLDEST_VERSION);
    if (log->version > NEWEST_VERSION)
        bt_warn("%s: version %" G_GINT64_FORMAT " of Ninja's log is unknown; reading it as %d",
                name, log->version, NEWEST_VERSION);
    return true;
}

/* A bad line is left out, as Ninja does: it may have been stopped while writing it. But a log with
 * mostly bad lines is no log. */
static bool parse(Parser *parser, BtInput *input, GError **error)
{
    const char *name = bt_input_name(input);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GError) first_fault = NULL;
    size_t bad = 0;
    int status;

    for (size_t number = 1; (status = bt_input_read_line(input, line, error)) > 0; number++) {
        bt_fix_encoding(line);
        const char *text = g_strstrip(line->str);
        /* Lines are held until the newest run is known, so each counts as a step. */
        if (!bt_check_steps((int64_t)number - 1, error) ||
            (is_header(text) && !parse_header(&parser->log, text, name, error))) {
            g_prefix_error(error, "%s:%zu: ", name, number);
            return false;
        }
        if (*text && *text != '#' && !parse_line(parser, text, bad ? NULL : &first_fault) && !bad++)
            g_prefix_error(&first_fault, "%s:%zu: ", name, number);
    }
    if (status == 0 && bad > MAX(parser->log.entries->len, 1))
        return bt_fail(error, BT_ERROR_INPUT, "%s", first_fault->message);
    if (status == 0 && bad)
        bt_warn("%s; %zu %s left out", first_fault->message, bad,
                bad == 1 ? "line is" : "lines are");
    return status == 0;
}

/* Known only if the file in `folder` is still the one that the command wrote. */
static int64_t size_of(const char *folder, const char *output, const BtCommand *command)
{
    if (!folder || !bt_known(command->start_ms) || g_path_is_absolute(output))
        return BT_UNKNOWN;

    g_autofree char *path = g_build_filename(folder, output, NULL);
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return BT_UNKNOWN;
    int64_t slack_ms = status.st_mtim.tv_nsec ? 5 * BT_NINJA_SLACK_MS : 1000;
    bool unchanged =
        bt_file_time_ms(status.st_mtim) >= command->start_ms - slack_ms &&
        bt_file_time_ms(status.st_mtim) <= command->start_ms + command->duration_ms + slack_ms;
    return unchanged ? status.st_size : BT_UNKNOWN;
}

static void give_command(BtSink *sink, BtNinjaLog *log, const BtNinjaEntry *entry,
                         int64_t origin_ms, const char *folder)
{
    g_autofree BtOutput *outputs = g_new(BtOutput, entry->outputs->len);
    BtCommand command = BT_COMMAND_INIT;
    const char *cmake_type = bt_ninja_describe(log, entry, &command);

    if (bt_known(origin_ms))
        command.start_ms = origin_ms + entry->start_ms;
    command.duration_ms = entry->end_ms - entry->start_ms;
    command.result = 0; /* a command that fails leaves no line */
    command.outputs = outputs;
    command.output_count = entry->outputs->len;
    for (guint i = 0; i < entry->outputs->len; i++) {
        const char *output = entry->outputs->pdata[i];
        outputs[i] = (BtOutput){output, size_of(folder, output, &command)};
    }
    if (cmake_type)
        sink->target(sink, &(BtTarget){.name = command.target, .cmake_type = cmake_type});
    sink->command(sink, &command);
}

static BtPart timed_part(const GPtrArray *run, int64_t origin_ms)
{
    int64_t start_ms = INT64_MAX, end_ms = 0;
    BtPart part = BT_PART_INIT;

    BT_EACH_POINTER (const BtNinjaEntry, entry, run) {
        start_ms = MIN(start_ms, entry->start_ms);
        end_ms = MAX(end_ms, entry->end_ms);
    }
    if (bt_known(origin_ms)) {
        part.start_ms = origin_ms + start_ms;
        part.end_ms = origin_ms + end_ms;
    } else if (run->len > 0) {
        part.seconds = bt_ms_to_seconds(end_ms - start_ms);
    }
    return part;
}

static bool read_log(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(free_entry);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
    g_autoptr(GHashTable) commands = g_hash_table_new(hash_entry, same_command);
    g_autoptr(GHashTable) writers = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(GHashTable) targets = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) customs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) libraries = g_hash_table_new(g_str_hash, g_str_equal);
    Parser parser = {
        {.entries = entries, strings, .targets = targets, customs, libraries}, commands, writers};

    if (!parse(&parser, input, error))
        return false;

    const char *path = bt_input_path(input);
    struct stat status;
    int64_t origin_ms;

    parser.log.written_ms =
        path && stat(path, &status) == 0 ? bt_file_time_ms(status.st_mtim) : BT_UNKNOWN;
    g_autoptr(GPtrArray) run = bt_ninja_newest_run(&parser.log, &origin_ms);
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;

    bt_ninja_learn_names(&parser.log, run);
    if (parser.log.binary_dir)
        sink->folders(sink, NULL, parser.log.binary_dir);
    BT_EACH_POINTER (const BtNinjaEntry, entry, run)
        give_command(sink, &parser.log, entry, origin_ms, folder);
    return bt_format_give_part(sink, timed_part(run, origin_ms), "ninja", input, error);
}

static bool recognises_log(const BtInput *input)
{
    return is_header(bt_skip_blanks(bt_input_head(input, NULL)));
}

const BtFormat bt_format_ninja_log = {"ninja-log", recognises_log, read_log};
