#include "formats/git.h"

#include "base/file.h"
#include "base/text.h"
#include "base/timestamp.h"

#include <string.h>
#include <unistd.h>

#define MAX_ANCESTORS "10000"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void redirect_stdin(void *fd)
{
    dup2(*(int *)fd, STDIN_FILENO);
}

/* Returns what git printed. `stdin_fd` may be NULL. */
static char *run_git(const char *repo, const char *const *words, int *stdin_fd, GError **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status;

    /* GIT_DIR, which hooks set, would go before -C; and a partial clone is not to fetch. */
    environment = g_environ_unsetenv(environment, "GIT_DIR");
    environment = g_environ_setenv(environment, "GIT_NO_LAZY_FETCH", "1", true);
    for (const char *const *word = WORDS("git", "-C", repo); *word; word++)
        g_ptr_array_add(argv, (void *)*word);
    do
        g_ptr_array_add(argv, (void *)*words);
    while (*words++);

    if (!g_spawn_sync(NULL, (char **)argv->pdata, environment, G_SPAWN_SEARCH_PATH,
                      stdin_fd ? redirect_stdin : NULL, stdin_fd, &output, &complaint, &status,
                      &failure))
        bt_fail(error, BT_ERROR_UNAVAILABLE, "reading %s needs git: %s", repo, failure->message);
    else if (status != 0)
        bt_fail(error, BT_ERROR_INPUT, "git cannot read %s: %s", repo, g_strstrip(complaint));
    else
        return g_steal_pointer(&output);
    return NULL;
}

bool bt_git_check(const char *repo, GError **error)
{
    g_autofree char *output = run_git(repo, WORDS("rev-parse", "--git-dir"), NULL, error);

    return output != NULL;
}

char *bt_git_resolve(const char *repo, const char *name)
{
    if (name[0] == '-' || name[0] == '^')
        return NULL;
    g_autofree char *commit = g_strconcat(name, "^{commit}", NULL);
    char *sha = run_git(repo, WORDS("rev-parse", "--verify", "--quiet", commit), NULL, NULL);
    return sha ? g_strstrip(sha) : NULL;
}

static bool give_line(const char *line, const char *project, BtSink *sink, GError **error)
{
    enum { SHA, PARENTS, TIME, SUBJECT, FIELD_COUNT };
    g_auto(GStrv) fields = g_strsplit(line, "\t", FIELD_COUNT);
    BtRevision revision = BT_REVISION_INIT;
    int64_t seconds;

    if (g_strv_length(fields) < FIELD_COUNT)
        return true; /* the "commit" line that rev-list puts before each */
    g_autofree char *subject = g_utf8_make_valid(fields[SUBJECT], -1);
    revision.sha = fields[SHA];
    revision.parents = bt_nonempty(fields[PARENTS]);
    revision.subject = bt_nonempty(subject);
    if (bt_parse_int(fields[TIME], &seconds) && seconds >= 0 && seconds <= BT_MAX_TIME_MS / 1000)
        revision.time_ms = seconds * 1000;
    return sink->revision(sink, project, &revision, error);
}

static char *list_commits(const char *repo, const GString *shas, const char *reach, GError **error)
{
    int fd = bt_file_temporary(error);
    char *listing = NULL;

    if (fd < 0)
        return NULL;
    if (bt_file_write_all(fd, shas->str, shas->len, "a temporary file", error)) {
        lseek(fd, 0, SEEK_SET);
        listing = run_git(repo,
                          WORDS("rev-list", "--ignore-missing", "--encoding=UTF-8",
                                "--format=%H%x09%P%x09%ct%x09%s", "--stdin", reach),
                          &fd, error);
    }
    close(fd);
    return listing;
}

bool bt_git_give_revisions(const char *repo, GHashTable *shas, const char *project, BtSink *sink,
                           GError **error)
{
    g_autoptr(GString) wanted = g_string_new(NULL);
    GHashTableIter iter;
    char *sha;

    /* Anything else that a file calls its commit could be an option or a range to git. */
    for (g_hash_table_iter_init(&iter, shas); g_hash_table_iter_next(&iter, (void **)&sha, NULL);) {
        if (strlen(sha) >= 40 && sha[strspn(sha, "0123456789abcdef")] == '\0')
            g_string_append_printf(wanted, "%s\n", sha);
    }
    if (wanted->len == 0)
        return true;

    /* The bounded walk may end before it reaches the older of the commits themselves. */
    g_autofree char *own = list_commits(repo, wanted, "--no-walk", error);
    g_autofree char *ancestors =
        own ? list_commits(repo, wanted, "--max-count=" MAX_ANCESTORS, error) : NULL;
    if (!ancestors)
        return false;
    g_autofree char *listing = g_strconcat(own, ancestors, NULL);
    for (char *rest = listing; rest;) {
        if (!give_line(strsep(&rest, "\n"), project, sink, error))
            return false;
    }
    return true;
}
