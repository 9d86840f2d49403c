/* GitHub's job logs. Steps have no markers: each lasts until the line that begins the next. A
 * composite action's steps count as the job's. The job has failed if it was canceled, or if its
 * last step or a post step failed or timed out; after any other error its outcome is unknown. */
#include "base/text.h"
#include "formats/job_log/record.h"

#include <string.h>

#define GROUP "##[group]"
#define STEP_ID "step"
#define GROUP_ID "group"
#define GREETING "Current runner version: "

/* What the log has shown so far. It shows neither `continue-on-error` nor a step's `if`. */
typedef enum {
    PASSED,
    UNCLEAR,      /* the job went on after an error */
    ACTION_ERROR, /* an action fails by logging an error last; one that goes on may only annotate */
    STEP_FAILED,
    CANCELED,
} Outcome;

typedef struct {
    BtLogRecord *record;
    char *job, *step; /* as gh names them before each line; NULL where it does not */
    /* A group that is a step's start or a script's own; the line after it tells which. */
    char *run_title;
    int64_t run_ms;
    Outcome outcome;
    bool greeted, expects_sha, in_script, in_cleanup, completed;
} Reader;

static void clear_reader(Reader *reader)
{
    g_clear_pointer(&reader->record, bt_log_record_free);
    g_free(reader->job);
    g_free(reader->step);
    g_free(reader->run_title);
    *reader = (Reader){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

/* Neither steps nor groups nest. */
static bool start(Reader *reader, const char *id, const char *title, int64_t ms, GError **error)
{
    if (bt_log_find_open(reader->record, id) >= 0)
        bt_log_close(reader->record, id, ms);
    return bt_log_open(reader->record, id, title, ms, error);
}

/* Where gh names the steps, they need no guessing. With no title, the section goes on. */
static bool guess_step(Reader *reader, const char *title, int64_t ms, GError **error)
{
    reader->in_script = false;
    if (reader->outcome == ACTION_ERROR || reader->outcome == STEP_FAILED)
        reader->outcome = reader->in_cleanup || reader->completed ? STEP_FAILED : UNCLEAR;
    return reader->step || !title || start(reader, STEP_ID, title, ms, error);
}

/* The runner's own group goes on with the script's first line, or with an action's inputs. */
static bool classify_run_group(Reader *reader, const char *next, GError **error)
{
    g_autofree char *title = g_steal_pointer(&reader->run_title);
    const char *command = title + strlen("Run ");
    bool is_script = bt_equal(next, command) || bt_text_after(next, "shell: ");

    if (!is_script && !bt_equal(next, "with:") && !bt_equal(next, "env:") &&
        !(bt_equal(next, "##[endgroup]") && strchr(command, '/')))
        return start(reader, GROUP_ID, title, reader->run_ms, error);
    bool ok = guess_step(reader, title, reader->run_ms, error);
    reader->in_script = is_script;
    return ok;
}

static void read_error(Reader *reader, const char *message)
{
    const char *code = bt_text_after(message, "Process completed with exit code ");
    gint64 number = code ? g_ascii_strtoll(code, NULL, 10) : 0;
    bool timed_out = bt_text_after(message, "The action ") && strstr(message, " has timed out");
    bool canceled = bt_equal(message, "The operation was canceled.") ||
                    bt_text_after(message, "The runner has received a shutdown signal");
    /* The runner reports a script's failure, so the script's own errors are annotations. */
    Outcome outcome = canceled            ? CANCELED
                      : code || timed_out ? STEP_FAILED
                      : reader->in_script ? PASSED
                                          : ACTION_ERROR;

    if (outcome <= reader->outcome)
        return;
    reader->outcome = outcome;
    json_object_set_new(reader->record->fields, "exit_code",
                        code ? json_integer(CLAMP(number, G_MININT32, G_MAXUINT32)) : json_null());
}

static void read_facts(Reader *reader, const char *text)
{
    const char *job = bt_text_after(text, "Complete job name: ");
    const char *runner = bt_text_after(text, "Runner name: '");
    const char *message = bt_text_after(text, "##[error]");
    const char *sha = text + (*text == '\'');

    if (reader->outcome == ACTION_ERROR && *text && !bt_text_after(text, "##["))
        reader->outcome = UNCLEAR;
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
    BtLogRecord *record = reader->record;

    if (reader->run_title && !classify_run_group(reader, text, error))
        return false;
    reader->greeted |= bt_text_after(text, GREETING) || (group && record->first_ms == ms);
    bt_log_see_time(record, ms);
    if (group && bt_text_after(group, "Run ")) {
        reader->run_title = g_strdup(group);
        reader->run_ms = ms;
    } else if (group) {
        return start(reader, GROUP_ID, group, ms, error);
    } else if (bt_equal(text, "##[endgroup]") && bt_log_find_open(record, GROUP_ID) >= 0) {
        bt_log_close(record, GROUP_ID, ms);
    } else if (bt_equal(text, "Post job cleanup.")) {
        bool is_first = !reader->in_cleanup;
        reader->in_cleanup = true;
        return guess_step(reader, is_first ? "Post job cleanup" : NULL, ms, error);
    } else if (bt_equal(text, "Cleaning up orphan processes")) {
        reader->completed = true;
        return guess_step(reader, "Complete job", ms, error);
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

/* Returns the text after the time, or NULL. gh puts the job, a tab, the step and a tab before the
 * time; `fields` gets what the line has of those. */
static const char *split_line(const char *line, char ***fields, int64_t *ms)
{
    line = skip_to_time(line);
    *fields = g_strsplit(line, "\t", bt_log_line_time(line, NULL) ? 1 : 3);
    guint count = g_strv_length(*fields);
    const char *time = count % 2 ? skip_to_time((*fields)[count - 1]) : "";
    size_t size = bt_log_line_time(time, ms);

    return size ? time + size : NULL;
}

static bool finish_job(Reader *reader, BtInput *log, BtSink *sink, GError **error)
{
    g_auto(Reader) job = *reader;
    json_t *fields = job.record->fields;

    *reader = (Reader){0};
    if (job.completed)
        bt_log_close(job.record, STEP_ID, job.record->last_ms);
    if (job.completed && job.outcome == PASSED)
        json_object_set_new(fields, "exit_code", json_integer(0));
    job.record->gap = !job.completed ? "is cut off" : job.greeted ? NULL : "lacks its start";
    if (job.outcome == UNCLEAR) {
        json_object_del(fields, "exit_code");
        job.record->gap = "continues after an error, which may or may not have failed the job";
        for (guint i = 0; i < job.record->sections->len; i++)
            bt_log_section(job.record, (int)i)->incomplete = true;
    }
    return bt_log_give(bt_log_finish(job.record, bt_input_name(log), error), log, sink, error);
}

static bool follow_names(Reader *reader, const char *job, const char *step, int64_t ms,
                         GError **error)
{
    bool is_first = !reader->record;

    if (is_first) {
        reader->record = bt_log_record_new("github-log");
        reader->job = g_strdup(job);
        if (job)
            bt_log_set_text(reader->record, "job", job, "");
    }
    if (!is_first && (!step || bt_equal(step, reader->step)))
        return true;
    g_free(reader->step);
    reader->step = g_strdup(step);
    reader->greeted |= bt_equal(step, "Set up job");
    reader->completed |= bt_equal(step, "Complete job");
    return start(reader, STEP_ID, bt_or(step, "Set up job"), ms, error);
}

static bool read_log(BtInput *log, BtSink *sink, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) plain = g_string_new(NULL);
    g_auto(Reader) reader = {0};
    int status = bt_log_check_line_ends(log, error) ? 1 : -1;

    for (size_t number = 1; status > 0 && (status = bt_log_read_line(log, line, error)) > 0;
         number++) {
        g_auto(GStrv) fields = NULL;
        int64_t ms;
        const char *text = split_line(line->str, &fields, &ms);
        const char *job = text && fields[1] ? fields[0] : NULL;
        const char *step = job && !bt_equal(fields[1], "UNKNOWN STEP") ? fields[1] : NULL;

        if (!text || (reader.record && !job != !reader.job))
            continue;
        bt_log_plain(plain, text, strlen(text));
        if (reader.record &&
            (g_strcmp0(job, reader.job) != 0 ||
             (reader.completed && bt_text_after(text, GREETING))) &&
            !finish_job(&reader, log, sink, error))
            return false;
        if (!follow_names(&reader, job, step, ms, error) ||
            !read_line(&reader, plain->str, ms, error)) {
            g_prefix_error(error, "%s:%zu: ", bt_input_name(log), number);
            return false;
        }
    }
    if (status == 0 && !reader.record)
        reader.record = bt_log_record_new("github-log"); /* to be refused as empty */
    return status == 0 && finish_job(&reader, log, sink, error);
}

static bool recognises(const BtInput *input)
{
    const char *head = bt_skip_blanks(bt_input_head(input, NULL));
    g_auto(GStrv) fields = NULL;

    return (strstr(head, "Z " GROUP) || strstr(head, "Z " GREETING)) &&
           split_line(head, &fields, NULL);
}

const BtFormat bt_format_github_log = {"GitHub job log", recognises, read_log,
                                       BT_FORMAT_LISTS_JOBS};
