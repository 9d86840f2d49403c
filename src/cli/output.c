#include "cli/output.h"

#include "base/file.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

static bool is_closed;

static void carry_on(G_GNUC_UNUSED int number)
{
}

/* A handler, since SIG_IGN would outlive exec and change how a timed command behaves. */
void bt_output_survive_closed_pipes(void)
{
    struct sigaction action = {.sa_handler = carry_on, .sa_flags = SA_RESTART}, inherited;

    if (sigaction(SIGPIPE, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &action, NULL);
}

bool bt_output_write(const void *bytes, size_t size, GError **error)
{
    g_autoptr(GError) failure = NULL;
    struct pollfd out = {.fd = STDOUT_FILENO};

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
