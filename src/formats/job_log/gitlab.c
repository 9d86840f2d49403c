/* GitLab's job logs: section markers, and what the runner says of the job. A section's title is its
 * marker's name, since headings vary between jobs. An end with no start is left out with a
 * warning. */
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/job_log/record.h"

#include <string.h>

#define DIGITS "0123456789"
#define ERASE_LINE "\033[0K"
#define GREETING "Running with gitlab-"

enum { MAX_NAME = 255, MAX_OPTIONS = 128, MAX_TIME = 24 };
enum { MAX_MARKER = MAX_NAME + MAX_OPTIONS + MAX_TIME + 20 };

typedef struct {
    const char *begin, *end; /* in the line */
    bool starts, has_collapsed;
    int64_t ms;
    char name[MAX_NAME + 1];
} Marker;

typedef struct {
    BtLogRecord *record;
    GString *plain;
    size_t line; /* where the text that is being read began */
    bool greeted;
    size_t strays, first_stray_line; /* markers that were left out */
    char first_stray[MAX_NAME + 1];
} Reader;

/* GitLab allows fewer names and times than this, but scripts print them all the same. */
static bool parse_marker(const char *text, Marker *marker)
{
    const char *start = bt_text_after(text, "section_start:");
    const char *time = start ? start : bt_text_after(text, "section_end:");
    const char *name = time ? time + strspn(time, DIGITS ".") : "";

    if (*name != ':' || name++ - time > MAX_TIME)
        return false;
    double seconds = g_ascii_strtod(time, NULL);
    while (seconds >= 1e11) /* milliseconds or nanoseconds */
        seconds /= 1000;
    *marker = (Marker){.begin = text, .starts = start != NULL, .ms = llround(seconds * 1000)};
    memcpy(marker->name, name, strnlen(name, MAX_NAME));
    marker->end = name + strcspn(marker->name, "[\r\n\033\\\"'");
    marker->name[marker->end - name] = '\0';
    if (!*g_strchomp(marker->name) || (strchr(marker->name, ' ') && *marker->end == '\033' &&
                                       !bt_text_after(marker->end, ERASE_LINE)))
        return false;
    if (*marker->end == '[') {
        const char *bracket = memchr(marker->end, ']', strnlen(marker->end, MAX_OPTIONS));
        if (!bracket)
            return false;
        marker->has_collapsed = bt_text_after(marker->end, "[collapsed=") != NULL;
        marker->end = bracket + 1;
    }
    marker->end += strspn(marker->end, " ");
    /* The echo of a command has a backslash or a quote here. */
    return *marker->end == '\0' || strchr("\r\n\033", *marker->end);
}

static bool find_marker(const char *text, Marker *marker)
{
    for (; (text = strchr(text, 's')); text++) {
        if (text[1] == 'e' && parse_marker(text, marker))
            return true;
    }
    return false;
}

static bool ends_with_marker(const GString *text)
{
    Marker marker = {.end = text->str + text->len - MIN(text->len, MAX_MARKER)};

    while (find_marker(marker.end, &marker)) {
        if (*marker.end == '\0')
            return true;
    }
    return false;
}

/* "53a5e1e0 as detached HEAD (ref is main)..." or, from older runners, "53a5e1e0 as main...". */
static void read_checkout(BtLogRecord *record, const char *text)
{
    size_t size = strspn(text, DIGITS "abcdef");
    const char *ref = size >= 7 ? bt_text_after(text + size, " as ") : NULL;

    if (!ref || !g_str_has_suffix(ref, "..."))
        return;
    const char *detached = bt_text_after(ref, "detached HEAD (ref is ");
    ref = bt_or(detached, ref);
    ref = bt_or(bt_text_after(ref, "refs/"), ref);
    g_autofree char *branch = g_strndup(ref, strlen(ref) - strlen("..."));
    bt_log_set_text(record, "sha", text, " ");
    bt_log_set_text(record, "branch", branch, detached ? ")" : "");
}

static int failure_code(const char *reason)
{
    const char *last_word = strrchr(reason, ' ');
    int64_t code = 1;

    if (strstr(reason, "exit code ") || strstr(reason, "exit status "))
        bt_parse_int(last_word, &code);
    return code > 0 && code <= G_MAXINT ? (int)code : 1;
}

static void read_message(Reader *reader, const char *text)
{
    BtLogRecord *record = reader->record;
    const char *checkout = bt_text_after(text, "Checking out ");
    const char *failure = bt_text_after(text, "ERROR: Job failed");
    const char *runner = bt_text_after(text, "on ");

    if (record->sections->len == 0 && bt_text_after(text, GREETING))
        reader->greeted = true;
    else if (record->sections->len == 0 && reader->greeted && runner)
        bt_log_set_text(record, "runner", runner, " ,");
    else if (bt_text_after(text, "Job's log exceeded limit of "))
        record->gap = "hit the runner's size limit (output_limit)";
    else if (checkout)
        read_checkout(record, checkout);
    else if (failure || bt_equal(text, "Job succeeded"))
        json_object_set_new(record->fields, "exit_code",
                            json_integer(failure ? failure_code(failure) : 0));
}

/* Reads the text between markers. Returns whether any of it shows after its last CR. */
static bool read_text(Reader *reader, const char *text, const char *end)
{
    for (;;) {
        const char *stop = memchr(text, '\r', (size_t)(end - text));

        bt_log_plain(reader->plain, text, (size_t)((stop ? stop : end) - text));
        read_message(reader, reader->plain->str);
        if (!stop)
            return reader->plain->len > 0;
        text = stop + 1;
    }
}

/* The recorder numbers its markers, so there it is the heading that stays the same. */
static bool is_numbered(const char *name)
{
    const char *tail = strrchr(name, '_');

    return tail && tail[1] && tail[1 + strspn(tail + 1, DIGITS)] == '\0' &&
           !bt_text_after(name, "section_script_step_");
}

/* The recorder does not know of the sections around its own, so its keys do not name them. */
static void leave_out_enclosing(BtLogRecord *record)
{
    for (int index = record->innermost; index >= 0;) {
        BtLogSection *outer = bt_log_section(record, index);

        if (!is_numbered(outer->id))
            outer->title = NULL;
        index = outer->parent;
    }
}

static bool start_section(Reader *reader, const Marker *marker, const char *end, GError **error)
{
    const char *heading = marker->end + strspn(marker->end, "\r");
    const char *stop = memchr(heading, '\r', (size_t)(end - heading));

    if (bt_log_find_open(reader->record, marker->name) >= 0)
        bt_log_close(reader->record, marker->name, marker->ms)->incomplete = true;
    bt_log_plain(reader->plain, heading, (size_t)((stop ? stop : end) - heading));
    bool by_heading = is_numbered(marker->name) && reader->plain->len > 0;
    if (by_heading && marker->has_collapsed)
        leave_out_enclosing(reader->record);
    return bt_log_open(reader->record, marker->name, by_heading ? reader->plain->str : marker->name,
                       marker->ms, error);
}

/* The text after the marker goes up to `end`. */
static bool take_marker(Reader *reader, const Marker *marker, const char *end, GError **error)
{
    /* Scripts that only want a fold print a time such as 0. */
    bool is_timed = marker->ms > 0 && marker->ms + BT_DAY_MS > reader->record->first_ms;

    if (is_timed && marker->starts)
        return start_section(reader, marker, end, error);
    if (is_timed && bt_log_close(reader->record, marker->name, marker->ms))
        return true;
    if (is_timed && !reader->greeted && reader->record->innermost < 0)
        reader->record->gap = "lacks its start";
    if (reader->strays++ == 0) {
        reader->first_stray_line = reader->line;
        g_strlcpy(reader->first_stray, marker->name, sizeof reader->first_stray);
    }
    return true;
}

static bool read_line(Reader *reader, const GString *line, bool is_last, GError **error)
{
    const char *line_end = line->str + line->len;
    Marker marker, next;
    bool found = find_marker(line->str, &next);
    bool follows_text = read_text(reader, line->str, found ? next.begin : line_end);

    while (found) {
        marker = next;
        found = find_marker(marker.end, &next);
        const char *end = found ? next.begin : line_end;
        /* With nothing after it, it may be ordinary text, or have lost the end of its name. */
        bool is_doubtful = !*marker.end && (follows_text || (is_last && marker.starts));

        if (!is_doubtful && !take_marker(reader, &marker, end, error))
            return false;
        follows_text = read_text(reader, marker.end, end);
    }
    return true;
}

/* The length of a prefix such as "2026-05-08T09:28:43.725057Z 00O+", or 0. */
static size_t prefix_size(const char *line)
{
    size_t size = bt_log_line_time(line, NULL);
    const char *stream = line + size;

    if (size == 0 || !g_ascii_isxdigit(stream[0]) || !g_ascii_isxdigit(stream[1]) ||
        (stream[2] != 'O' && stream[2] != 'E') || !strchr(" +", stream[3]))
        return 0;
    return size + (stream[3] ? 4 : 3);
}

/* Joins the lines that the runner's prefixes, or a CR saved as LF, have split. */
static bool read_lines(Reader *reader, BtInput *log, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) held = g_string_new(NULL);

    for (size_t number = 1;; number++) {
        int status = bt_log_read_line(log, line, error);

        if (status < 0)
            return false;
        if (status > 0 && line->len == 0)
            continue;
        size_t prefix = prefix_size(line->str);
        const char *text = line->str + prefix;
        bool continues = prefix > 0 && text[-1] == '+';

        if ((continues || bt_text_after(text, ERASE_LINE)) && ends_with_marker(held)) {
            g_string_append_c(held, '\r');
        } else if (!continues) {
            if (!read_line(reader, held, status == 0, error)) {
                g_prefix_error(error, "%s:%zu: ", bt_input_name(log), reader->line);
                return false;
            }
            g_string_truncate(held, 0);
            reader->line = number;
        }
        if (status == 0)
            return true;
        if ((int64_t)g_string_append(held, text)->len > bt_limits.field_bytes)
            return bt_fail(error, BT_ERROR_LIMIT,
                           "%s:%zu: a line exceeds the limit of %" G_GINT64_FORMAT " bytes",
                           bt_input_name(log), reader->line, bt_limits.field_bytes);
    }
}

json_t *bt_gitlab_log_read(BtInput *log, GError **error)
{
    g_autoptr(BtLogRecord) record = bt_log_record_new("gitlab-log");
    g_autoptr(GString) plain = g_string_new(NULL);
    Reader reader = {.record = record, .plain = plain, .line = 1};

    if (!bt_log_check_line_ends(log, error) || !read_lines(&reader, log, error))
        return NULL;
    if (reader.strays > 0)
        bt_warn("%s:%zu: the marker of '%s' has no start or no valid time; %zu left out",
                bt_input_name(log), reader.first_stray_line, reader.first_stray, reader.strays);
    /* A runner that prints its version also prints the outcome. */
    if ((reader.greeted || record->innermost >= 0) && !json_object_get(record->fields, "exit_code"))
        record->gap = bt_or(record->gap, "is cut off");
    return bt_log_finish(record, bt_input_name(log), error);
}

static bool recognises(const BtInput *input)
{
    const char *head = bt_input_head(input, NULL);
    Marker marker;

    return g_strstr_len(head, 100, GREETING) || find_marker(head, &marker);
}

static bool read_into_sink(BtInput *input, BtSink *sink, GError **error)
{
    return bt_log_give(bt_gitlab_log_read(input, error), input, sink, error);
}

const BtFormat bt_format_gitlab_log = {"GitLab job log", recognises, read_into_sink,
                                       BT_FORMAT_STANDALONE};
