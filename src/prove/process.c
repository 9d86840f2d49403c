#include "prove/process.h"

#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
static struct sigaction inherited[G_N_ELEMENTS(signals)];
static atomic_int caught, groups[BT_MAX_PROCESSES];

static void stop(int number)
{
    int saved = errno;

    caught = number;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        int group = groups[i];

        if (group)
            kill(-group, SIGKILL);
    }
    errno = saved;
}

void bt_signals_catch(void)
{
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};

    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (sigaction(signals[i], NULL, &inherited[i]) == 0 && inherited[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

void bt_signals_release(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &inherited[i], NULL);
    if (caught)
        raise(caught);
}

bool bt_signals_check(GError **error)
{
    return !caught || bt_fail(error, BT_ERROR_UNAVAILABLE, "stopped");
}

void bt_process_result_clear(BtProcessResult *result)
{
    g_clear_pointer(&result->output, g_free);
}

/* In a group of its own, since a compiler's driver does not pass a signal on. */
static void set_up_child(void *fd)
{
    setpgid(0, 0);
    dup2(*(int *)fd, STDOUT_FILENO);
    dup2(*(int *)fd, STDERR_FILENO);
}

static bool await(GPid child, BtProcessResult *result, GError **error)
{
    struct rusage usage = {0};
    int status = 0, slot = 0;

    for (int none = 0; !atomic_compare_exchange_strong(&groups[slot], &none, child); none = 0)
        slot = (slot + 1) % BT_MAX_PROCESSES;
    if (caught)
        kill(-child, SIGKILL);
    bool ok = wait4(child, &status, 0, &usage) == child ||
              bt_fail_errno(error, "cannot wait for a compiler");
    groups[slot] = 0;
    result->passed = ok && status == 0;
    result->cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                          (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    return ok && bt_signals_check(error);
}

static bool read_back(int fd, char **output, GError **error)
{
    GString *text = g_string_new(NULL);
    char block[BUFSIZ];
    ssize_t count;

    while ((count = pread(fd, block, sizeof block, (off_t)text->len)) > 0)
        g_string_append_len(text, block, count);
    *output = g_string_free(text, false);
    return count == 0 || bt_fail_errno(error, "cannot read a compiler's output");
}

bool bt_process_run(const char *folder, char **words, char **environment, BtProcessResult *result,
                    GError **error)
{
    g_autoptr(GError) failure = NULL;
    int fd = bt_signals_check(error) ? bt_file_temporary(error) : -1;
    GPid child;

    bt_process_result_clear(result);
    *result = (BtProcessResult){0};
    if (fd < 0)
        return false;
    if (!g_spawn_async(folder, words, environment, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
                       set_up_child, &fd, &child, &failure))
        result->output = g_strdup(failure->message);

    bool ok = failure || (await(child, result, error) && read_back(fd, &result->output, error));
    close(fd);
    return ok;
}
