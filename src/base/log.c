#include "base/log.h"

#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

enum { WARNINGS_SHOWN = 10 };
enum { PROGRESS_INTERVAL_US = 200 * 1000, PROGRESS_COLUMNS = 78 };

static GMutex lock;
static int progress_columns; /* of the line that is shown */
static gint64 progress_due_us;

/* With blanks, so that nothing we print has an escape code, whatever NO_COLOR and TERM say. */
static void erase_progress(void)
{
    if (progress_columns)
        fprintf(stderr, "\r%*s\r", progress_columns, "");
    progress_columns = 0;
}

/* Messages quote users' text, which must not drive the terminal or forge a log line. */
static G_GNUC_PRINTF(1, 0) GString *printable(const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    GString *line = g_string_new(NULL);

    bt_append_printable(line, text);
    return line;
}

void bt_note(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autoptr(GString) line = printable(format, args);
    va_end(args);
    g_mutex_lock(&lock);
    erase_progress();
    fprintf(stderr, "%s\n", line->str);
    g_mutex_unlock(&lock);
}

bool bt_warning_is_shown(size_t *count)
{
    return ++*count <= WARNINGS_SHOWN;
}

void bt_warn_suppressed_count(const char *input_name, size_t count)
{
    if (count > WARNINGS_SHOWN)
        bt_warn("%s: %zu more warnings", input_name, count - WARNINGS_SHOWN);
}

void bt_progress(const char *format, ...)
{
    gint64 now = g_get_monotonic_time();

    g_mutex_lock(&lock);
    if (progress_due_us == 0)
        progress_due_us = isatty(STDERR_FILENO) ? now + PROGRESS_INTERVAL_US : G_MAXINT64;
    if (now >= progress_due_us) {
        va_list args;

        va_start(args, format);
        g_autoptr(GString) line = printable(format, args);
        va_end(args);
        g_autofree char *fitted = bt_text_shorten(line->str, PROGRESS_COLUMNS);
        erase_progress();
        fputs(fitted, stderr);
        for (const char *at = fitted; *at; at = g_utf8_next_char(at))
            progress_columns += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
        progress_due_us = now + PROGRESS_INTERVAL_US;
    }
    g_mutex_unlock(&lock);
}

void bt_progress_clear(void)
{
    g_mutex_lock(&lock);
    erase_progress();
    g_mutex_unlock(&lock);
}
