#include "launcher/record.h"

#include "launcher/json.h"
#include "model/credential.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 16 };

static void put_outputs(FILE *out, const BtWords *outputs, bool succeeded)
{
    fputs(", \"outputs\": [", out);
    for (size_t i = 0; i < outputs->count; i++) {
        struct stat status;

        fputs(i ? ", {\"name\": " : "{\"name\": ", out);
        bt_put_string(out, outputs->items[i]);
        /* After a failure, a file of that name is an earlier build's. */
        if (succeeded && stat(outputs->items[i], &status) == 0 && S_ISREG(status.st_mode))
            fprintf(out, ", \"size\": %jd", (intmax_t)status.st_size);
        fputc('}', out);
    }
    fputc(']', out);
}

static void put_record(FILE *out, BtRecord *record, const BtRun *run)
{
    const BtInvocation *invocation = &record->invocation;
    char *const *command = record->command;

    fprintf(out,
            "{\"buildtrend_launch\": 1, \"start_us\": %" PRId64 ", \"wall_us\": %" PRId64
            ", \"cpu_us\": %" PRId64 ", \"peak_rss\": %" PRId64 ", \"result\": %d",
            run->start_us, run->wall_us, run->cpu_us, run->peak_rss, bt_run_result(run));
    bt_put_number(out, "page_faults", run->page_faults);
    bt_put_text(out, "kind", invocation->kind);
    bt_put_text(out, "source", invocation->source);
    bt_put_text(out, "language", invocation->language);
    bt_put_text(out, "target", invocation->target);
    bt_put_text(out, "target_type", invocation->target_type);
    bt_put_text(out, "working_dir", record->working_dir);
    bt_evidence_put(out, &record->evidence, invocation, command, run);
    put_outputs(out, &invocation->outputs, bt_run_result(run) == 0);
    fputs(", \"arguments\": [", out);
    for (size_t i = 0; command[i]; i++) {
        fputs(i ? ", " : "", out);
        bt_put_string(out, i && bt_credential_is_option(command[i - 1], command[i]) ? BT_MASK
                                                                                    : command[i]);
    }
    fputs("]}\n", out);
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
            bt_make_parents(path);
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

void bt_record_prepare(BtRecord *record, const BtRecordOptions *options, char *const *command)
{
    BtInvocation *invocation = &record->invocation;

    *record = (BtRecord){*options, command, options->log};
    record->working_dir = find_working_dir(&record->strings, options->build_dir);
    if (!record->log)
        record->log = bt_words_add(&record->strings, "%s/buildtrend-log", options->build_dir);
    bt_invocation_read(invocation, command, record->working_dir);
    if (options->target) { /* which is known to be one, and has its type in CMake's list */
        invocation->target = options->target;
        invocation->target_type = NULL;
        invocation->is_probe = false;
    }
    if (invocation->is_probe)
        record->log = NULL;
    if (record->log && record->working_dir && invocation->source &&
        strcmp(invocation->kind, "compile") == 0)
        bt_evidence_prepare(&record->evidence, record->log, record->working_dir);
    record->had_log = record->log && access(record->log, F_OK) == 0;
}

/* An empty file, which needs no room on the disk. It is named after the command's output, so that
 * the next run of the command removes it. `beside` is for a log that cannot be written at all. */
static const char *loss_mark(BtRecord *record, bool beside)
{
    const BtWords *outputs = &record->invocation.outputs;
    uint32_t hash = hash_of(record->working_dir ? record->working_dir : "");
    int length = (int)strlen(record->log);

    for (char *const *word = record->command; outputs->count == 0 && *word; word++)
        hash = hash * 31 + hash_of(*word);
    while (length > 1 && record->log[length - 1] == '/')
        length--;
    return bt_words_add(&record->strings, "%.*s%s/%08" PRIx32 ".buildtrend-lost", length,
                        record->log, beside ? ".lost" : "",
                        hash * 31 + hash_of(outputs->count ? outputs->items[0] : ""));
}

static bool make_mark(const char *path)
{
    if (!path)
        return false;
    bt_make_parents(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    return fd >= 0 && close(fd) == 0;
}

static bool write_record(BtRecord *record, const BtRun *run)
{
    char *text = NULL, path[PATH_MAX];
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        return false;
    put_record(out, record, run);
    bool whole = !ferror(out);
    whole = fclose(out) == 0 && whole && write_new_file(path, record->log, run->start_us, text);
    free(text);
    return whole;
}

void bt_record_write(BtRecord *record, const BtRun *run)
{
    if (!record->log)
        return;
    const char *inside = loss_mark(record, false), *beside = loss_mark(record, true);
    /* Then the records of earlier commands are gone. */
    bool has_vanished = record->had_log && access(record->log, F_OK) != 0;

    if (write_record(record, run) && !has_vanished) {
        if (inside && beside) {
            unlink(inside);
            unlink(beside);
        }
        if (record->options.log && record->options.build_dir)
            copy_targets(&record->strings, &record->options, run->start_us);
    } else if (!make_mark(inside) && !make_mark(beside)) {
        fprintf(stderr, "buildtrend-launch: this command is not recorded: cannot write in %s: %s\n",
                record->log, strerror(errno));
    }
}

void bt_record_clear(BtRecord *record)
{
    bt_invocation_clear(&record->invocation);
    bt_words_clear(&record->evidence.strings);
    bt_words_clear(&record->strings);
}
