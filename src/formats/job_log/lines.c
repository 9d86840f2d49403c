/* The text of a log: its lines, their times and their terminal controls. */
#include "base/timestamp.h"
#include "formats/job_log/record.h"

#include <string.h>

int bt_log_read_line(BtInput *log, GString *line, GError **error)
{
    int status = bt_input_read_line(log, line, error);
    size_t kept = 0;

    for (size_t at = 0; at < line->len; at++) {
        bool is_no_break = line->str[at] == '\xc2' && line->str[at + 1] == '\xa0';
        bool is_escape =
            line->str[at] == '^' && strncmp(line->str + at, "^[[", 3) == 0; /* as gh shows one */

        at += is_no_break || is_escape;
        line->str[kept++] = (char)(is_escape                       ? '\033'
                                   : is_no_break || !line->str[at] ? ' '
                                                                   : line->str[at]);
    }
    g_string_truncate(line, kept);
    return status;
}

size_t bt_log_line_time(const char *line, int64_t *ms)
{
    size_t size = strspn(line, "0123456789-T:.");
    char text[sizeof "0000-00-00T00:00:00.123456789Z"];
    BtTimeSpan span = {0};

    if (size <= strlen("0000-00-00T00:00:00.") || size + 2 > sizeof text || line[size] != 'Z' ||
        (line[size + 1] != ' ' && line[size + 1] != '\0'))
        return 0;
    g_strlcpy(text, line, size + 2);
    if (ms && !bt_time_parse_event(text, &span, NULL))
        return 0;
    if (ms)
        *ms = span.start_ms;
    return size + 1 + (line[size + 1] != '\0');
}

/* Within a log a CR also belongs to markers and progress bars, so it cannot stand for LF. */
bool bt_log_check_line_ends(const BtInput *log, GError **error)
{
    const char *head = bt_input_head(log, NULL);
    const char *at = strchr(head, '\n') ? NULL : strchr(head, '\r');

    for (; at; at = strpbrk(at + 1, "\r\t")) {
        if (bt_log_line_time(at + 1, NULL) > 0)
            return bt_fail(error, BT_ERROR_INPUT,
                           "%s: its lines end with CR alone; save it with LF", bt_input_name(log));
    }
    return true;
}

void bt_log_plain(GString *out, const char *text, size_t size)
{
    g_string_truncate(out, 0);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\033' && i + 1 < size && text[i + 1] == '[') {
            i += 2;
            while (i < size && text[i] >= ' ' && text[i] < '@')
                i++;
        } else if (text[i] == ' ' || text[i] == '\t') {
            if (out->len > 0)
                g_string_append_c(out, ' ');
        } else if (!g_ascii_iscntrl(text[i])) {
            g_string_append_c(out, text[i]);
        }
    }
    g_string_truncate(out, strlen(g_strchomp(out->str)));
}
