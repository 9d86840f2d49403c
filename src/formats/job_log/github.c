/* GitHub's job logs. Steps have no markers: each lasts until the line that begins the next. */
#include "base/text.h"
#include "formats/job_log/record.h"

#include <string.h>

#define GROUP "##[group]"
#define STEP_ID "step"
#define GROUP_ID "group"

typedef struct {
    BtLogRecord *record;
    /* A group that is a step's start or a script's own; the line after it tells which. */
    GString *run_title;
    int64_t run_ms;
    bool expects_sha, in_cleanup, completed, has_errors;
} Reader;

static bool start_step(Reader *reader, const char *title, int64_t ms, GError **error)
{
    bt_log_close(reader->record, STEP_ID, ms);
    return bt_log_open(reader->record, STEP_ID, title, ms, error);
}

static bool start_group(Reader *reader, const char *title, int64_t ms, GError **error)
{
    bt_log_close(reader->record, GROUP_ID, ms); /* groups do not nest */
    return bt_log_open(reader->record, GROUP_ID, title, ms, error);
}

/* The runner's own group goes on with the script's first line, or with an action's inputs. */
static bool settle_run(Reader *reader, const char *next, GError **error)
{
    g_autofree char *title = g_strdup(reader->run_title->str);
    const char *command = title + strlen("Run ");
    bool is_step = bt_equal(next, command) || bt_equal(next, "with:") || bt_equal(next, "env:") ||
                   bt_text_after(next, "shell: ") ||
                   (bt_equal(next, "##[endgroup]") && strchr(command, '/'));

    g_string_truncate(reader->run_title, 0);
    return (is_step ? start_step : start_group)(reader, title, reader->run_ms, error);
}

static void read_error(Reader *reader, const char *message)
{
    const char *code = bt_text_after(message, "Process completed with exit code ");
    json_t *fields = reader->record->fields;

    reader->has_errors = true;
    if (json_object_get(fields, "exit_code"))
        return;
    if (code) {
        gint64 number = g_ascii_strtoll(code, NULL, 10);
        json_object_set_new(fields, "exit_code",
                            json_integer(CLAMP(number, G_MININT32, G_MAXUINT32)));
    } else if (bt_equal(message, "The operation was canceled.")) {
        json_object_set_new(fields, "exit_code", json_null());
    }
}

static void read_facts(Reader *reader, const char *text)
{
    const char *job = bt_text_after(text, "Complete job name: ");
    const char *runner = bt_text_after(text, "Runner name: '");
    const char *message = bt_text_after(text, "##[error]");
    const char *sha = text + (*text == '\'');

    if (job)
        bt_log_set_text(reader->record, "job", job, "");
    else if (runner)
        bt_log_set_text(reader->record, "runner", runner, "'");
    else if (message)
        read_error(reader, message);
    else if (reader->expects_sha && strspn(sha, "0123456789abcdef") >= 40)
        bt_log_set_text(reader->record, "sha", sha, "' ");
    reader->expects_sha = bt_text_after(text, "[command]") && strstr(text, " log -1 --format=");
}

static bool read_line(Reader *reader, const char *text, int64_t ms, GError **error)
{
    const char *group = bt_text_after(text, GROUP);

    if (reader->record->sections->len == 0 && !start_step(reader, "Set up job", ms, error))
        return false;
    if (reader->run_title->len > 0 && !settle_run(reader, text, error))
        return false;
    bt_log_see_time(reader->record, ms);
    if (group && bt_text_after(group, "Run ")) {
        g_string_assign(reader->run_title, group);
        reader->run_ms = ms;
    } else if (group) {
        return start_group(reader, group, ms, error);
    } else if (bt_equal(text, "##[endgroup]")) {
        bt_log_close(reader->record, GROUP_ID, ms);
    } else if (!reader->in_cleanup && bt_equal(text, "Post job cleanup.")) {
        reader->in_cleanup = true;
        return start_step(reader, "Post job cleanup", ms, error);
    } else if (bt_equal(text, "Cleaning up orphan processes")) {
        reader->completed = true;
        return start_step(reader, "Complete job", ms, error);
    } else {
        read_facts(reader, text);
    }
    return true;
}

/* A log is joined from blocks, and each may have a byte order mark. A viewer may colour a line. */
static const char *skip_to_time(const char *line)
{
    line = bt_or(bt_text_after(line, "\xef\xbb\xbf"), line);
    for (const char *code; (code = bt_text_after(line, "\033[")) != NULL;) {
        line = code + strspn(code, "0123456789;");
        line += *line != '\0';
    }
    return line;
}

static json_t *read_log(BtInput *log, GError **error)
{
    g_autoptr(BtLogRecord) record = bt_log_record_new("github-log");
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GString) run_title = g_string_new(NULL);
    Reader reader = {.record = record, .run_title = run_title};
    int status;

    for (size_t number = 1; (status = bt_log_read_line(log, line, error)) > 0; number++) {
        const char *text = skip_to_time(line->str);
        int64_t ms;
        size_t prefix = bt_log_line_time(text, &ms);

        if (prefix == 0)
            continue;
        bt_log_plain(plain, text + prefix, strlen(text + prefix));
        if (!read_line(&reader, plain->str, ms, error)) {
            g_prefix_error(error, "%s:%zu: ", bt_input_name(log), number);
            return NULL;
        }
    }
    if (status < 0)
        return NULL;
    if (reader.completed)
        bt_log_close(record, STEP_ID, record->last_ms);
    if (reader.completed && !reader.has_errors)
        json_object_set_new(record->fields, "exit_code", json_integer(0));
    return bt_log_finish(record, bt_input_name(log), error);
}

static bool recognises(const BtInput *input)
{
    const char *head = bt_input_head(input, NULL);

    return bt_log_line_time(bt_skip_blanks(head), NULL) > 0 &&
           (strstr(head, "Z " GROUP) || strstr(head, "Z Current runner version: "));
}

static bool read_into_sink(BtInput *input, BtSink *sink, GError **error)
{
    return bt_log_give(read_log, input, sink, error);
}

const BtFormat bt_format_github_log = {"GitHub job log", recognises, read_into_sink,
                                       BT_FORMAT_STANDS_ALONE};
