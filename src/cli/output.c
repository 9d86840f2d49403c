#include "cli/output.h"

#include "base/file.h"
#include "base/text.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

static bool is_closed;

static void ignore_signal(G_GNUC_UNUSED int number)
{
}

/* A handler, since SIG_IGN would outlive exec and change how a timed command behaves. */
void bt_output_ignore_sigpipe(void)
{
    struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART}, inherited;

    if (sigaction(SIGPIPE, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &action, NULL);
}

/* For what no format has escaped, such as a stored file. A character may be split between calls. */
static GString *without_controls(const guchar *bytes, size_t size)
{
    static guchar last;
    GString *shown = g_string_sized_new(size);

    for (size_t i = 0; i < size; last = bytes[i++]) {
        if (last == 0xC2 && bytes[i] >= 0x80 && bytes[i] < 0xA0)
            g_string_append_c(shown, '\xBF'); /* which makes it an inverted question mark */
        else if (bytes[i] >= 0x80 || !bt_is_unprintable(bytes[i]) || bytes[i] == '\n' ||
                 bytes[i] == '\t')
            g_string_append_c(shown, (char)bytes[i]);
        else if (bytes[i] != '\r')
            g_string_append(shown, "\ufffd");
    }
    return shown;
}

bool bt_output_write(const void *bytes, size_t size, GError **error)
{
    g_autoptr(GError) failure = NULL;
    struct pollfd out = {.fd = STDOUT_FILENO};
    g_autoptr(GString) shown = isatty(out.fd) ? without_controls(bytes, size) : NULL;

    if (shown) {
        bytes = shown->str;
        size = shown->len;
    }
    if (is_closed || bt_file_write_all(out.fd, bytes, size, "to standard output", &failure))
        return true;
    is_closed = poll(&out, 1, 0) == 1 && (out.revents & (POLLERR | POLLHUP));
    if (!is_closed)
        g_propagate_error(error, g_steal_pointer(&failure));
    return is_closed;
}

bool bt_output_is_closed(void)
{
    return is_closed;
}
