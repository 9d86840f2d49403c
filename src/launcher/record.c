#include "launcher/record.h"

#include "launcher/invocation.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 16 };

static void put_escaped(FILE *out, unsigned char byte)
{
    if (byte == '"' || byte == '\\')
        putc_unlocked('\\', out);
    if (byte < ' ')
        fprintf(out, "\\u%04x", byte);
    else
        putc_unlocked(byte, out);
}

static void put_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++)
        put_escaped(out, *text);
    fputc('"', out);
}

static void put_field(FILE *out, const char *name, const char *text)
{
    if (!text)
        return;
    fprintf(out, ", \"%s\": ", name);
    put_string(out, text);
}

static void put_outputs(FILE *out, const BtWords *outputs, bool succeeded)
{
    fputs(", \"outputs\": [", out);
    for (size_t i = 0; i < outputs->count; i++) {
        struct stat status;

        fputs(i ? ", {\"name\": " : "{\"name\": ", out);
        put_string(out, outputs->items[i]);
        /* After a failure, a file of that name is an earlier build's. */
        if (succeeded && stat(outputs->items[i], &status) == 0 && S_ISREG(status.st_mode))
            fprintf(out, ", \"size\": %jd", (intmax_t)status.st_size);
        fputc('}', out);
    }
    fputc(']', out);
}

static void put_record(FILE *out, const BtInvocation *invocation, const char *working_dir,
                       char *const *command, const BtRun *run)
{
    fprintf(out,
            "{\"buildtrend_launch\": 1, \"start_us\": %" PRId64 ", \"wall_us\": %" PRId64
            ", \"cpu_us\": %" PRId64 ", \"peak_rss\": %" PRId64 ", \"result\": %d",
            run->start_us, run->wall_us, run->cpu_us, run->peak_rss, bt_run_result(run));
    put_field(out, "kind", invocation->kind);
    put_field(out, "source", invocation->source);
    put_field(out, "language", invocation->language);
    put_field(out, "target", invocation->target);
    put_field(out, "target_type", invocation->target_type);
    put_field(out, "working_dir", working_dir);
    put_outputs(out, &invocation->outputs, bt_run_result(run) == 0);
    fputs(", \"arguments\": [", out);
    for (size_t i = 0; command[i]; i++) {
        fputs(i ? ", " : "", out);
        put_string(out, command[i]);
    }
    fputs("]}\n", out);
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* Makes a file that no other process has, on this host or another, and leaves its name in `path`.
 * It is whole or absent. */
static bool write_new_file(char path[PATH_MAX], const char *log, int64_t start_us, const char *text)
{
    int fd = -1;

    for (int attempt = 0; fd < 0 && attempt < NAME_ATTEMPTS; attempt++) {
        if (snprintf(path, PATH_MAX, "%s/%" PRId64 "-%d-%d.json", log, start_us, (int)getpid(),
                     attempt) >= PATH_MAX)
            return false;
        fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (fd < 0 && errno == ENOENT && attempt == 0)
            make_parents(path);
        else if (fd < 0 && errno != EEXIST)
            return false;
    }
    if (fd < 0)
        return false;
    bool whole = write(fd, text, strlen(text)) == (ssize_t)strlen(text);
    if (close(fd) == 0 && whole) /* NFS reports a full disk only on closing */
        return true;
    unlink(path);
    return false;
}

static uint32_t hash_of(const char *text)
{
    uint32_t hash = 0;

    for (; *text; text++)
        hash = hash * 31 + (unsigned char)*text;
    return hash;
}

/* A log outside the build folder gets CMake's list of targets, so that it can be imported alone. */
static void copy_targets(BtWords *strings, const BtRecordOptions *options, int64_t start_us)
{
    const char *from = bt_words_add(strings, "%s/buildtrend-targets.json", options->build_dir);
    const char *to =
        bt_words_add(strings, "%s/targets-%08x.json", options->log, hash_of(options->build_dir));
    struct stat original, copy;
    char path[PATH_MAX];

    if (!from || !to || stat(from, &original) != 0 ||
        (stat(to, &copy) == 0 && copy.st_mtime > original.st_mtime))
        return;
    char *text = bt_read_text(from);
    if (text && write_new_file(path, options->log, start_us, text) && rename(path, to) != 0)
        unlink(path);
    free(text);
}

/* Spelled from `build_dir` on where that is a link, so that paths can be made relative to it. */
static const char *find_working_dir(BtWords *strings, const char *build_dir)
{
    char here[PATH_MAX], real[PATH_MAX];

    if (!getcwd(here, sizeof here))
        return NULL;
    bool may_differ = build_dir && !bt_starts_with(here, build_dir) && realpath(build_dir, real);
    const char *rest = may_differ ? bt_after(here, real) : NULL;
    if (rest && (*rest == '\0' || *rest == '/'))
        return bt_words_add(strings, "%s%s", build_dir, rest);
    return bt_words_add(strings, "%s", here);
}

void bt_record_write(const BtRecordOptions *options, char *const *command, const BtRun *run)
{
    BtWords strings = {0};
    BtInvocation invocation;
    const char *working_dir = find_working_dir(&strings, options->build_dir);
    const char *log = options->log
                          ? options->log
                          : bt_words_add(&strings, "%s/buildtrend-log", options->build_dir);
    char *text = NULL, path[PATH_MAX];
    size_t size;

    bt_invocation_read(&invocation, command, working_dir);
    if (options->target) { /* which is known to be one, and has its type in CMake's list */
        invocation.target = options->target;
        invocation.target_type = NULL;
        invocation.is_probe = false;
    }
    FILE *out = log && !invocation.is_probe ? open_memstream(&text, &size) : NULL;
    if (out) {
        put_record(out, &invocation, working_dir, command, run);
        bool whole = !ferror(out);
        if (fclose(out) == 0 && whole && write_new_file(path, log, run->start_us, text) &&
            options->log && options->build_dir)
            copy_targets(&strings, options, run->start_us);
    }
    free(text);
    bt_invocation_clear(&invocation);
    bt_words_clear(&strings);
}
