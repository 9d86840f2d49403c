#include "launcher/run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/memfd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* What our caller set up, which the command must find as it was. */
enum { QUESTION_SECONDS = 5 };

typedef struct {
    sigset_t mask;
    struct sigaction on_child;
} Inherited;

static int64_t clock_us(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int64_t timeval_us(struct timeval time)
{
    return (int64_t)time.tv_sec * 1000000 + time.tv_usec;
}

int bt_run_exec(char *const *command)
{
    execvp(command[0], command);
    int cause = errno;
    fprintf(stderr, "buildtrend-launch: cannot run %s: %s\n", command[0], strerror(cause));
    return cause == ENOENT ? 127 : 126;
}

static void hold_signals(sigset_t *held, Inherited *inherited)
{
    sigfillset(held);
    /* Job control acts on the whole process group, and must stop us too. */
    sigdelset(held, SIGTSTP);
    sigdelset(held, SIGTTIN);
    sigdelset(held, SIGTTOU);
    sigprocmask(SIG_BLOCK, held, &inherited->mask);
    /* Were it ignored, the kernel would discard the child's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
}

static void restore_signals(const Inherited *inherited)
{
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
}

/* posix_spawn can arrange neither the death signal nor an ignored SIGCHLD, and fork is slower.
 * The child makes only system calls, and there is no handler that could run on the shared stack. */
// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
static pid_t start(char *const *command, const Inherited *inherited)
{
    static volatile bool failed;
    pid_t child = vfork();

    if (child == 0) {
        /* SIGKILL is the one way to end us that cannot be passed on. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        restore_signals(inherited);
        execvp(command[0], command);
        failed = true;
        _exit(127);
    }
    if (failed)
        waitpid(child, NULL, 0);
    return failed ? -1 : child;
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)

static void relay_until_exit(pid_t child, const sigset_t *held, int *status, struct rusage *usage)
{
    for (;;) {
        siginfo_t info;
        int number = sigwaitinfo(held, &info);

        if (number == SIGCHLD && wait4(child, status, WNOHANG, usage) == child)
            return;
        if (number < 0 || number == SIGCHLD)
            continue;
        /* The terminal's keys have reached the whole group already. */
        if (info.si_code != SI_KERNEL || (number != SIGINT && number != SIGQUIT))
            kill(child, number);
    }
}

bool bt_run_measured(char *const *command, BtRun *run)
{
    Inherited inherited;
    sigset_t held;
    struct rusage usage;

    hold_signals(&held, &inherited);
    run->start_us = clock_us(CLOCK_REALTIME);
    int64_t began_us = clock_us(CLOCK_MONOTONIC);
    pid_t child = start(command, &inherited);
    if (child < 0) {
        restore_signals(&inherited);
        return false;
    }
    relay_until_exit(child, &held, &run->wait_status, &usage);
    run->wall_us = clock_us(CLOCK_MONOTONIC) - began_us;
    run->cpu_us = timeval_us(usage.ru_utime) + timeval_us(usage.ru_stime);
    run->page_faults = usage.ru_minflt;
    run->peak_rss = (int64_t)usage.ru_maxrss * 1024;
    return true;
}

int bt_run_result(const BtRun *run)
{
    int status = run->wait_status;

    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void bt_run_reraise_signal(const BtRun *run)
{
    if (!WIFSIGNALED(run->wait_status))
        return;
    int number = WTERMSIG(run->wait_status);
    sigset_t only;

    prctl(PR_SET_DUMPABLE, 0); /* our core would overwrite the command's */
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

/* In the C locale, so that the answer does not depend on the user's language. */
static void exec_query(char *const *command, int answer_fd)
{
    int null_fd = open("/dev/null", O_RDWR);
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setenv("LC_ALL", "C", true);
    if (dup2(answer_fd, STDOUT_FILENO) >= 0 && dup2(null_fd, STDIN_FILENO) >= 0 &&
        dup2(null_fd, STDERR_FILENO) >= 0) {
        alarm(QUESTION_SECONDS);
        execvp(command[0], command);
    }
    _exit(127);
}

const char *bt_run_first_line(BtWords *strings, const char *program, const char *first,
                              const char *second)
{
    const char *command[] = {program, first, second, NULL};
    char answer[PATH_MAX] = "";
    /* glibc has no function for it before 2.27. */
    int status, fd = (int)syscall(SYS_memfd_create, "answer", MFD_CLOEXEC);
    pid_t child = fd < 0 ? -1 : fork();

    if (child == 0)
        exec_query((char *const *)command, fd);
    bool answered = child > 0 && waitpid(child, &status, 0) == child && status == 0 &&
                    pread(fd, answer, sizeof answer - 1, 0) > 0;
    if (fd >= 0)
        close(fd);
    const char *line = answer + strspn(answer, "\r\n");
    return answered && *line ? bt_words_add(strings, "%.*s", (int)strcspn(line, "\r\n"), line)
                             : NULL;
}
