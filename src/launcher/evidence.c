#include "launcher/evidence.h"

#include "base/machine.h"
#include "launcher/compiler.h"
#include "launcher/json.h"
#include "launcher/tool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STATS_LOG "CCACHE_STATSLOG"

/* Files are stamped by a clock that lags by up to one tick. */
enum { FILE_CLOCK_LAG_US = 10000 };

typedef struct {
    BtLaunchEvidence *evidence;
    BtWords *strings;
    BtBuildTool tool;
    BtCompilerPath compiler;
} Compile;

void bt_evidence_prepare(BtLaunchEvidence *evidence, const char *log, const char *working_dir)
{
    BtWords *strings = &evidence->strings;
    const char *users = getenv(STATS_LOG);
    const char *folder = log[0] == '/' ? bt_words_add(strings, "%s/evidence/", log)
                                       : bt_words_add(strings, "%s/%s/evidence/", working_dir, log);
    struct timespec now;

    if (folder && access(folder, W_OK) != 0)
        bt_make_parents(folder);
    if (!folder || access(folder, W_OK) != 0)
        return;
    clock_gettime(CLOCK_REALTIME, &now);
    evidence->folder = folder;
    evidence->users_stats_log = users ? bt_words_add(strings, "%s", users) : NULL;
    evidence->stats_log = bt_words_add(strings, "%s%d-%ld.stats", folder, getpid(), now.tv_nsec);
    if (evidence->stats_log)
        setenv(STATS_LOG, evidence->stats_log, true);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = bt_hash_mix(hash, (unsigned char)*text);
    return hash;
}

/* The line that `answer` writes, which only the first command of a build to want it waits for. */
static const char *once_per_build(Compile *compile, uint64_t question,
                                  void (*answer)(FILE *out, Compile *compile))
{
    const char *path = bt_words_add(compile->strings, "%s%s-%016" PRIx64 ".inc",
                                    compile->evidence->folder, compile->tool.id, question);
    char *text = path ? bt_read_text(path) : NULL;

    if (path && !(text && bt_ends_with(text, "\n"))) {
        FILE *file = fopen(path, "ae");
        struct stat status;

        if (file) {
            flock(fileno(file), LOCK_EX); /* without locks, several ask and the first line wins */
            if (fstat(fileno(file), &status) == 0 && status.st_size == 0) {
                answer(file, compile);
                fputc('\n', file);
            }
            fclose(file);
        }
        free(text);
        text = bt_read_text(path);
    }
    const char *end = text ? strchr(text, '\n') : NULL;
    const char *line = end ? bt_words_add(compile->strings, "%.*s", (int)(end - text), text) : NULL;
    free(text);
    return line ? line : "";
}

static void describe_tools(FILE *out, Compile *compile)
{
    BtThisMachine machine;

    bt_this_machine(&machine);
    bt_compiler_describe(out, compile->compiler, compile->strings);
    bt_put_text(out, "host", machine.host);
    bt_put_text(out, "cpu_model", machine.cpu_model);
    bt_put_number(out, "cores", machine.cores);
    bt_put_number(out, "memory", machine.memory);
    bt_put_number(out, "job_slots", bt_build_tool_job_slots(&compile->tool, machine.cores));
}

static void put_tools(FILE *out, Compile *compile)
{
    uint64_t question = hash_text(1, compile->compiler.called);
    struct stat status;

    /* A build may make its own compiler, and a shell may run one build after another. */
    if (compile->compiler.path && stat(compile->compiler.path, &status) == 0)
        question = bt_hash_mix(bt_hash_mix(question, status.st_ino),
                               (uint64_t)status.st_ctim.tv_sec << 30 | status.st_ctim.tv_nsec);
    fputs(once_per_build(compile, question, describe_tools), out);
}

static void ask_for_stats_log(FILE *out, Compile *compile)
{
    const char *ccache = compile->compiler.ccache ? compile->compiler.ccache : "ccache";
    const char *path = bt_run_first_line(compile->strings, ccache, "--get-config", "stats_log");

    fputs(path ? path : "", out);
}

static void forward_stats(Compile *compile, const char *stats)
{
    const char *path = compile->evidence->users_stats_log;

    if (!path)
        path = once_per_build(compile, hash_text(2, getenv("CCACHE_DIR")), ask_for_stats_log);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd >= 0) {
        dprintf(fd, "%s", stats);
        close(fd);
    }
}

static bool is_script(const char *path)
{
    char start[2] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, start, sizeof start) > 0;

    if (fd >= 0)
        close(fd);
    return !is_read || start[0] == '#';
}

static const char *cache_result(Compile *compile)
{
    const BtCompilerPath *compiler = &compile->compiler;
    const char *path = compile->evidence->stats_log;
    char *stats = path ? bt_read_text(path) : NULL;

    if (!stats)
        return !compiler->path || compiler->is_wrapped || is_script(compiler->path) ? NULL
                                                                                    : "unused";
    unlink(path);
    forward_stats(compile, stats);
    /* The file has a line for each counter. With neither kind, ccache could not cache the call. */
    const char *result = strstr(stats, "\ncache_miss\n") || strstr(stats, "\nrecache\n") ? "miss"
                         : strstr(stats, "_cache_hit\n")                                 ? "hit"
                                                                                         : "unused";
    free(stats);
    return result;
}

/* Builds rename, rewrite and delete their depfiles. The copy is named after the output, so that a
 * rebuild replaces it, and its first line tells which run it is of. */
static void copy_depfile(FILE *out, Compile *compile, const BtInvocation *invocation,
                         const BtRun *run)
{
    char real[PATH_MAX];
    struct stat status;

    if (stat(invocation->depfile, &status) != 0 || !realpath(invocation->depfile, real))
        return;
    int64_t written_us = (int64_t)status.st_mtim.tv_sec * 1000000 +
                         (status.st_mtim.tv_nsec ? status.st_mtim.tv_nsec / 1000 : 1000000);
    if (written_us < run->start_us - FILE_CLOCK_LAG_US)
        return;

    const char *path =
        bt_words_add(compile->strings, "%s%016" PRIx64 ".d", compile->evidence->folder,
                     hash_text(hash_text(3, real), invocation->outputs.items[0]));
    char *text = path ? bt_read_text(invocation->depfile) : NULL;
    if (text)
        unlink(path); /* ext4 waits for the disk when a file is written over */
    FILE *copy = text ? fopen(path, "we") : NULL;
    if (copy) {
        int size = fprintf(copy, "# %" PRId64 "\n%s", run->start_us, text);

        if (fclose(copy) == 0 && size > 0) {
            bt_put_text(out, "depfile_copy", bt_file_name(path));
            bt_put_number(out, "depfile_copy_size", size);
        }
    }
    free(text);
}

void bt_evidence_put(FILE *out, BtLaunchEvidence *evidence, const BtInvocation *invocation,
                     char *const *command, const BtRun *run)
{
    Compile compile = {evidence, &evidence->strings};

    bt_build_tool_find(&compile.tool);
    bt_build_tool_put(out, &compile.tool, bt_run_result(run) != 0);
    if (!evidence->folder)
        return;
    unsetenv(STATS_LOG);
    bt_compiler_find(&compile.compiler, compile.strings, command);
    bt_put_text(out, "cache", cache_result(&compile));
    if (bt_run_result(run) != 0)
        return;
    put_tools(out, &compile);
    bt_put_text(out, "depfile", invocation->depfile);
    /* Ninja keeps what the depfile says in far less space. */
    if (invocation->depfile && !compile.tool.ninja)
        copy_depfile(out, &compile, invocation, run);
}
