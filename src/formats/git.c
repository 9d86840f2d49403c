#include "formats/git.h"

#include "base/each.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/git_diff.h"
#include "model/key.h"
#include "model/trailer.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_ANCESTORS "10000"
#define REVISION_FORMAT "--format=%H%x09%P%x09%ct%x09%s"
#define GIT(repo, ...) ((const char *const[]){"git", "-C", repo, __VA_ARGS__, NULL})

/* The bounds on reading which files commits touched. */
enum {
    DIFFS_PER_COMMIT = 250,
    MOST_DIFFS = 5000,
    MOST_FILES = 2000,
    MOST_DIFF_SECONDS = 10,
    MOST_DIFF_BYTES = 128 << 20,
};

typedef struct {
    int input;
    int diffs; /* the file to print to, within the bounds on time and bytes; or -1 */
} Redirection;

/* Runs in the child, whose alarm and limits outlast exec. */
static void redirect(void *data)
{
    const Redirection *to = data;

    dup2(to->input, STDIN_FILENO);
    if (to->diffs < 0)
        return;
    dup2(to->diffs, STDOUT_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MOST_DIFF_BYTES, MOST_DIFF_BYTES});
    alarm(MOST_DIFF_SECONDS);
}

/* Returns what git printed. `to` may be NULL. */
static char *run_git(const char *const *argv, Redirection *to, GError **error)
{
    const char *repo = argv[2];
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status;

    /* GIT_DIR, which hooks set, would go before -C; and a partial clone is not to fetch. */
    environment = g_environ_unsetenv(environment, "GIT_DIR");
    environment = g_environ_setenv(environment, "GIT_NO_LAZY_FETCH", "1", true);
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH, to ? redirect : NULL,
                      to, &output, &complaint, &status, &failure))
        bt_fail(error, BT_ERROR_UNAVAILABLE, "reading %s needs git: %s", repo, failure->message);
    else if (WIFSIGNALED(status))
        bt_fail(error, BT_ERROR_LIMIT,
                "git was stopped in %s: %s; the limits for diffs are %d s and %d MiB", repo,
                g_strsignal(WTERMSIG(status)), MOST_DIFF_SECONDS, MOST_DIFF_BYTES >> 20);
    else if (status != 0)
        bt_fail(error, BT_ERROR_INPUT, "git cannot read %s: %s", repo, g_strstrip(complaint));
    else
        return g_steal_pointer(&output);
    return NULL;
}

bool bt_git_check(const char *repo, GError **error)
{
    g_autofree char *output = run_git(GIT(repo, "rev-parse", "--git-dir"), NULL, error);

    return output != NULL;
}

char *bt_git_resolve(const char *repo, const char *name)
{
    if (name[0] == '-' || name[0] == '^')
        return NULL;
    g_autofree char *commit = g_strconcat(name, "^{commit}", NULL);
    char *sha = run_git(GIT(repo, "rev-parse", "--verify", "--quiet", commit), NULL, NULL);
    return sha ? g_strstrip(sha) : NULL;
}

/* What follows `prefix` in the name of the branch that `name` stands for, or NULL. */
static const char *follow(const char *repo, const char *name, const char *prefix,
                          GStringChunk *texts)
{
    g_autofree char *full = run_git(GIT(repo, "symbolic-ref", "--quiet", name), NULL, NULL);
    const char *rest = full ? bt_text_after(g_strchomp(full), prefix) : NULL;

    return rest && g_utf8_validate(rest, -1, NULL) ? g_string_chunk_insert(texts, rest) : NULL;
}

BtGitBranch bt_git_other_branch(const char *repo, const char *default_name, GStringChunk *texts)
{
    const char *name = follow(repo, "HEAD", "refs/heads/", texts);
    const char *usual[] = {"main", "master", "develop", "trunk", NULL};

    if (name && !bt_nonempty(default_name))
        default_name = follow(repo, "refs/remotes/origin/HEAD", "refs/remotes/origin/", texts);
    const char *stated[] = {default_name, NULL};
    for (const char **it = default_name ? stated : usual; name && *it && !bt_equal(*it, name);
         it++) {
        g_autofree char *local = g_strconcat("refs/heads/", *it, NULL);
        g_autofree char *remote = g_strconcat("refs/remotes/origin/", *it, NULL);
        g_autofree char *refs = run_git(GIT(repo, "show-ref", local, remote), NULL, NULL);

        if (!refs && !default_name)
            continue;
        g_autofree char *head =
            run_git(GIT(repo, "rev-list", "--ignore-missing", "-1", "HEAD", "--not", local, remote),
                    NULL, NULL);
        if (!head || !*g_strchomp(head))
            break;
        return (BtGitBranch){name, g_string_chunk_insert(texts, head), *it};
    }
    return (BtGitBranch){0};
}

static char *run_git_on(const char *const *argv, const GString *input, int diffs, GError **error)
{
    Redirection to = {bt_file_temporary(error), diffs};
    char *output = NULL;

    if (to.input < 0)
        return NULL;
    if (bt_file_write_all(to.input, input->str, input->len, "a temporary file", error)) {
        lseek(to.input, 0, SEEK_SET);
        output = run_git(argv, &to, error);
    }
    close(to.input);
    return output;
}

static void add_revision(GArray *revisions, GHashTable *seen, const char *line, GStringChunk *texts)
{
    enum { SHA, PARENTS, TIME, SUBJECT, FIELD_COUNT };
    g_auto(GStrv) fields = g_strsplit(line, "\t", FIELD_COUNT);
    BtRevision revision = BT_REVISION_INIT;
    int64_t seconds;

    /* rev-list puts a "commit" line before each. */
    if (g_strv_length(fields) < FIELD_COUNT || g_hash_table_contains(seen, fields[SHA]))
        return;
    g_autofree char *subject = g_utf8_make_valid(fields[SUBJECT], -1);
    revision.sha = g_string_chunk_insert(texts, fields[SHA]);
    revision.parents = bt_nonempty(g_string_chunk_insert(texts, fields[PARENTS]));
    revision.subject = bt_nonempty(g_string_chunk_insert(texts, subject));
    if (bt_parse_int(fields[TIME], &seconds) && seconds >= 0 && seconds <= BT_MAX_TIME_MS / 1000)
        revision.time_ms = seconds * 1000;
    g_hash_table_add(seen, (char *)revision.sha);
    g_array_append_val(revisions, revision);
}

/* BtRevision: the commits themselves, which the bounded walk may not reach, then their ancestors.
 */
static GArray *list_revisions(const char *repo, const GString *shas, GStringChunk *texts,
                              GError **error)
{
    g_autoptr(GArray) revisions = g_array_new(false, false, sizeof(BtRevision));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (int walks = 0; walks <= 1; walks++) {
        g_autofree char *listing = run_git_on(
            GIT(repo, "rev-list", "--ignore-missing", "--encoding=UTF-8", REVISION_FORMAT,
                "--stdin", walks ? "--max-count=" MAX_ANCESTORS : "--no-walk"),
            shas, -1, error);
        if (!listing)
            return NULL;
        for (char *rest = listing; rest;)
            add_revision(revisions, seen, strsep(&rest, "\n"), texts);
    }
    return g_steal_pointer(&revisions);
}

GArray *bt_git_ancestors(const char *repo, const char *sha, GStringChunk *texts, GError **error)
{
    const char *most = "--max-count=" MAX_ANCESTORS;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *listing = run_git(
        GIT(repo, "rev-list", "--date-order", "--encoding=UTF-8", REVISION_FORMAT, most, sha, "--"),
        NULL, error);
    GArray *revisions = listing ? g_array_new(false, false, sizeof(BtRevision)) : NULL;

    for (char *rest = listing; rest;)
        add_revision(revisions, seen, strsep(&rest, "\n"), texts);
    return revisions;
}

GPtrArray *bt_git_acceptances(const char *repo, const GArray *revisions, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) shas = g_string_new(NULL);

    if (revisions->len == 0)
        return g_steal_pointer(&found);
    BT_EACH (const BtRevision, it, revisions)
        g_string_append_printf(shas, "%s\n", it->sha);
    /* Each message is indented, so that none of its lines can pass for a "commit" line. */
    g_autofree char *listing =
        run_git_on(GIT(repo, "rev-list", "--no-walk", "--stdin", "--encoding=UTF-8", "-i", "--grep",
                       BT_ACCEPT_TRAILER, "--format=%w(0,1,1)%B"),
                   shas, -1, error);
    if (!listing)
        return NULL;
    g_auto(GStrv) entries =
        g_strsplit(bt_or(bt_text_after(listing, "commit "), ""), "\ncommit ", -1);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) lines = g_strsplit(*entry, "\n ", -1);
        g_autofree char *message = lines[0] ? g_strjoinv("\n", lines + 1) : NULL;
        BtDecision *it = message ? bt_trailer_acceptance(g_strchomp(lines[0]), message) : NULL;

        if (it)
            g_ptr_array_add(found, it);
    }
    return g_steal_pointer(&found);
}

/* See bt_git_diff_read. What git cannot compare, as in a partial clone, is only a note. A commit
 * with no parent is left out: at the edge of a shallow clone it would seem to add every file. */
static GHashTable *find_touched_files(const char *top, const GArray *revisions, guint most,
                                      GStringChunk *texts, GError **error)
{
    g_autoptr(GString) pairs = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    int fd = bt_file_temporary(error);

    if (fd < 0)
        return NULL;
    FILE *diffs = fdopen(fd, "r");
    if (!diffs)
        g_error("out of memory");
    for (guint i = 0; i < MIN(revisions->len, most); i++) {
        const BtRevision *it = &g_array_index(revisions, BtRevision, i);
        if (it->parents)
            g_string_append_printf(pairs, "%s %.*s\n", it->sha, (int)strcspn(it->parents, " "),
                                   it->parents);
    }
    g_free(run_git_on(GIT(top, "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=1m",
                          "diff-tree", "--stdin", "--always", "-r", "--raw", "--patch", "-U0",
                          "--no-prefix", "--find-renames", "-l2000", "--irreversible-delete"),
                      pairs, fd, &failure));
    rewind(diffs);
    GHashTable *touched = bt_git_diff_read(diffs, !failure, MOST_FILES, texts);
    fclose(diffs);
    if (failure)
        bt_note("the files of only %u commits are recorded: %s", g_hash_table_size(touched),
                failure->message);
    return touched;
}

/* The path from `top`, which has no links, down to `folder`; NULL if that is not at or below it. */
static const char *path_below(const char *top, const char *folder, GStringChunk *texts)
{
    g_autofree char *real = folder ? realpath(folder, NULL) : NULL;
    const char *rest = bt_path_below(top, real);
    g_autofree char *valid = rest ? g_utf8_make_valid(rest, -1) : NULL;

    return valid ? g_string_chunk_insert(texts, valid) : NULL;
}

static char *find_top(const char *repo, GError **error)
{
    g_autofree char *up = run_git(GIT(repo, "rev-parse", "--show-cdup"), NULL, error);
    g_autofree char *path = up ? g_build_filename(repo, g_strchomp(up), NULL) : NULL;
    char *top = path ? realpath(path, NULL) : NULL;

    if (path && !top)
        bt_fail_errno(error, "cannot read %s", path);
    return top;
}

bool bt_git_give_revisions(const char *repo, const char *source_dir, GHashTable *shas, BtSink *sink,
                           GError **error)
{
    g_autoptr(GString) wanted = g_string_new(NULL);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    GHashTableIter iter;
    char *sha;

    /* Anything else that a file calls its commit could be an option or a range to git. */
    for (g_hash_table_iter_init(&iter, shas); g_hash_table_iter_next(&iter, (void **)&sha, NULL);) {
        if (strlen(sha) >= 40 && sha[strspn(sha, "0123456789abcdef")] == '\0')
            g_string_append_printf(wanted, "%s\n", sha);
    }
    if (wanted->len == 0)
        return true;

    guint most = DIFFS_PER_COMMIT * MIN(g_hash_table_size(shas), MOST_DIFFS / DIFFS_PER_COMMIT);
    g_autoptr(GArray) revisions = list_revisions(repo, wanted, texts, error);
    g_autofree char *top = revisions ? find_top(repo, error) : NULL;
    g_autoptr(GHashTable) touched =
        top ? find_touched_files(top, revisions, most, texts, error) : NULL;
    g_autoptr(GPtrArray) acceptances = touched ? bt_git_acceptances(repo, revisions, error) : NULL;
    if (!acceptances)
        return false;

    const char *folder = path_below(top, source_dir, texts);
    if (!folder)
        folder = path_below(top, repo, texts);
    BT_EACH (BtRevision, revision, revisions) {
        const GArray *files = g_hash_table_lookup(touched, revision->sha);

        if (files) {
            revision->knows_files = true;
            revision->files = (const void *)files->data;
            revision->file_count = files->len;
            revision->source_folder = folder;
        }
        if (!sink->revision(sink, NULL, revision, error))
            return false;
    }
    BT_EACH_POINTER (const BtDecision, it, acceptances) {
        if (!sink->decision(sink, it, error))
            return false;
    }
    return true;
}
