#include "cli/recorder.h"

#include "cli/shell.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Standard input is a socket: the section's context and a NUL go out, the exit status comes in. */
static const char driver[] = "_bt_begin step $$\n"
                             "_bt_event start \"$1\" \"${1:-section}\" \"$2\"\n"
                             "printf '%s\\0' \"$BUILDTREND_PARENT\" >&0\n"
                             "read -r status || exit\n"
                             "_bt_event end\n"
                             "_bt_event finish \"$status\"\n";

/* The shell must outlive a signal that is sent to the whole process group. */
static void prepare_shell(void *socket)
{
    static const int ignored[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2};
    sigset_t none;

    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        (void)signal(ignored[i], SIG_IGN);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(*(int *)socket, STDIN_FILENO);
}

/* The context is the file's path, a newline, and a line about the section. */
static bool adopt_context(int socket, GError **error)
{
    g_autoptr(GString) context = g_string_new(NULL);
    char chunk[4096];
    ssize_t size;

    while ((size = read(socket, chunk, sizeof chunk)) > 0) {
        g_string_append_len(context, chunk, size);
        if (chunk[size - 1] == '\0')
            break;
    }
    char *path_end = strrchr(context->str, '\n');
    if (size <= 0 || !path_end)
        return bt_fail(error, BT_ERROR_UNAVAILABLE, "/bin/sh ended early");
    g_setenv("BUILDTREND_PARENT", context->str, true);
    *path_end = '\0';
    g_setenv("BUILDTREND_TIMINGS", context->str, true);
    return true;
}

static void release(const BtRecorder *recorder)
{
    close(recorder->socket);
    if (recorder->pid > 0)
        waitpid(recorder->pid, NULL, 0);
}

bool bt_recorder_start(BtRecorder *recorder, const char *title, bool collapsed, GError **error)
{
    g_autofree char *script = g_strconcat("_bt_library=1\n", bt_embedded_shell, driver, NULL);
    const char *words[] = {"/bin/sh", "-c", script, "sh", title, collapsed ? "collapsed" : "",
                           NULL};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return bt_fail_errno(error, "cannot make a socket");
    *recorder = (BtRecorder){.socket = ends[0]};
    bool spawned = g_spawn_async(NULL, (char **)words, NULL,
                                 G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                                 prepare_shell, &ends[1], &recorder->pid, error);
    close(ends[1]);
    if (spawned && adopt_context(recorder->socket, error))
        return true;
    release(recorder);
    return false;
}

void bt_recorder_finish(const BtRecorder *recorder, int exit_status)
{
    g_autofree char *line = g_strdup_printf("%d\n", exit_status);

    send(recorder->socket, line, strlen(line), MSG_NOSIGNAL);
    release(recorder);
}
