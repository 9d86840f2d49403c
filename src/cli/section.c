#include "base/log.h"
#include "cli/commands.h"
#include "cli/recorder.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* The statuses that shells give. */
enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127, SIGNALLED = 128 };

typedef struct {
    sigset_t awaited, original;
    bool interrupted;
} Signals;

/* Signals wait from here on until the command runs, so that none is lost. */
static void block_signals(Signals *signals)
{
    static const int held[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                               SIGTERM, SIGALRM, SIGUSR1, SIGUSR2};

    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, there would be no status to wait for */
    sigemptyset(&signals->awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
        sigaddset(&signals->awaited, held[i]);
    sigprocmask(SIG_BLOCK, &signals->awaited, &signals->original);
}

static int report_not_run(const char *program)
{
    int cause = errno;

    bt_note("buildtrend: cannot run '%s': %s", program, g_strerror(cause));
    return cause == ENOENT ? NOT_FOUND : NOT_EXECUTABLE;
}

static int wait_forwarding_signals(pid_t child, Signals *signals)
{
    sigset_t before_child;
    int status = 0;

    sigpending(&before_child);
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(&signals->awaited, &info);

        if (number < 0 || number == SIGCHLD)
            continue;
        signals->interrupted |= number == SIGINT;
        /* The terminal sends its keys to the command too. */
        bool is_key = info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
        if (!is_key || sigismember(&before_child, number))
            kill(child, number);
        sigdelset(&before_child, number);
    }
    return WIFSIGNALED(status) ? SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Not g_spawn, which would change the descriptors and signal handling that the command inherits. */
static int run_command(const char *const *words, Signals *signals)
{
    pid_t child = fork();

    if (child == 0) {
        sigprocmask(SIG_SETMASK, &signals->original, NULL);
        execvp(words[0], (char *const *)words);
        _exit(report_not_run(words[0]));
    }
    return child < 0 ? report_not_run(words[0]) : wait_forwarding_signals(child, signals);
}

static bool run(BtInvocation *invocation, GError **error)
{
    const char *const *operands = invocation->operands;
    g_autoptr(GError) trouble = NULL;
    Signals signals = {0};
    BtRecorder recorder;

    if (invocation->dashes_at != 1 || !operands[1])
        return bt_fail(error, BT_ERROR_USAGE, "give one title, then '--', then the command");
    block_signals(&signals);
    bool recording = bt_recorder_start(&recorder, operands[0],
                                       bt_params_is_set(invocation->params, "collapsed"), &trouble);
    if (!recording)
        bt_warn("the section is not recorded: %s", trouble->message);
    invocation->exit_status = run_command(operands + 1, &signals);
    if (recording)
        bt_recorder_finish(&recorder, invocation->exit_status);

    /* A calling shell stops at Ctrl-C only if its child dies of the signal. */
    if (signals.interrupted && invocation->exit_status == SIGNALLED + SIGINT) {
        (void)raise(SIGINT);
        sigprocmask(SIG_SETMASK, &signals.original, NULL);
    }
    return true;
}

const BtSubcommand bt_cmd_section = {
    .name = "section",
    .summary = "Run a command and record its time as a section",
    .operands = "TITLE -- COMMAND...",
    .description = "Adds a section to $BUILDTREND_TIMINGS (default: timings.json), for steps of a "
                   "job that share no shell. Calls may nest or run at the same time.\n"
                   "Signals are passed to the command, and the exit status is the command's.",
    .examples = "buildtrend section Configure -- cmake -B build\n"
                "buildtrend section --collapsed 'Unit tests' -- ctest --test-dir build",
    .flags =
        (const BtParamSpec[]){{"collapsed", NULL, "Fold the section in GitLab's job log"}, {0}},
    .run = run,
};
