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

        at += is_no_break;
        line->str[kept++] = (char)(is_no_break || !line->str[at] ? ' ' : line->str[at]);
    }
    g_string_truncate(line, kept);
    return status;
}

size_t bt_log_line_time(const char *line, int64_t *ms)
{
    static const char shape[] = "0000-00-00T00:00:00.";
    char text[sizeof "0000-00-00T00:00:00.123456789Z"];
    size_t size = 0;
    BtTimeSpan span;

    for (; shape[size]; size++) {
        if (shape[size] == '0' ? !g_ascii_isdigit(line[size]) : line[size] != shape[size])
            return 0;
    }
    size += strspn(line + size, "0123456789");
    if (line[size++] != 'Z' || line[size] != ' ' || size >= sizeof text)
        return 0;
    if (ms) {
        memcpy(text, line, size);
        text[size] = '\0';
        if (!bt_time_parse_event(text, &span, NULL))
            return 0;
        *ms = span.start_ms;
    }
    return size + 1;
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
