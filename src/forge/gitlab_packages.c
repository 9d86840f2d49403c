/* The generic package "buildtrend". Jobs hand files over in the version that is their pipeline's
 * id. Each version "history-JOB" has a whole history, its detail file, and perhaps later lines.
 *
 * No name is uploaded twice, since that adds a file or is refused. Old versions are deleted, which
 * only a Maintainer's job token may do. While they remain, a run uploads only its new lines, until
 * those make a third of the whole copy. Either way, storage is in proportion to the history. */
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "forge/gitlab.h"

#include <string.h>

#define VERSION_PREFIX "history"
#define ADDED_PREFIX "added-"

enum { MOST_WHOLE_COPIES = 3, WHOLE_PER_ADDED = 3, HAND_OVER_SECONDS = 7 * 24 * 3600 };

struct BtGitlabStored {
    json_t *packages, *versions; /* all, and those with a history, newest first */
    size_t needed;               /* how many of `versions` were read from */
    GPtrArray *files;            /* BtReply: the whole copy, then what was added to it */
    bool newest_read;            /* that copy is the newest version's */
    bool unreached;              /* so there may be records that we lack */
};

static const char *version_of(const json_t *package)
{
    return bt_or(bt_json_text(package, "version"), "");
}

/* The server matches names loosely, and before 16.6 ignores the version. */
static json_t *list_packages(const BtGitlab *gitlab, const char *version, GError **error)
{
    g_autofree char *url = bt_gitlab_url(
        gitlab, gitlab->project_id,
        "packages?package_type=generic&package_name=buildtrend&order_by=created_at&sort=desc%s%s",
        version ? "&package_version=" : "", bt_or(version, ""));
    json_t *listed = bt_gitlab_list(gitlab, url, 0, error);

    for (size_t i = json_array_size(listed); i-- > 0;) {
        const json_t *package = json_array_get(listed, i);

        if (!bt_equal(bt_json_text(package, "name"), "buildtrend") ||
            (version && !bt_equal(version_of(package), version)))
            json_array_remove(listed, i);
    }
    return listed;
}

static json_t *history_versions(const json_t *packages)
{
    json_t *versions = json_array();

    for (size_t i = 0; i < json_array_size(packages); i++) {
        if (g_str_has_prefix(version_of(json_array_get(packages, i)), VERSION_PREFIX))
            json_array_append(versions, json_array_get(packages, i));
    }
    return versions;
}

/* Appends to `names` those of the package's files. */
static bool list_files(const BtGitlab *gitlab, const json_t *package, GPtrArray *names,
                       GError **error)
{
    g_autofree char *id = bt_json_id(package, "id");
    g_autofree char *url =
        bt_gitlab_url(gitlab, gitlab->project_id, "packages/%s/package_files", bt_or(id, "0"));
    g_autoptr(json_t) listed = bt_gitlab_list(gitlab, url, 0, error);

    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = bt_json_text(json_array_get(listed, i), "file_name");

        if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(name));
    }
    return listed != NULL;
}

GPtrArray *bt_gitlab_handed_over(const BtGitlab *gitlab, const char *pipeline_id, GError **error)
{
    g_autoptr(json_t) packages = list_packages(gitlab, pipeline_id, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < json_array_size(packages); i++) {
        if (!list_files(gitlab, json_array_get(packages, i), names, error))
            return NULL;
    }
    return packages ? g_steal_pointer(&names) : NULL;
}

/* --- Reading --- */

typedef struct {
    const BtGitlab *gitlab;
    BtCollection *collection;
    const char *version;
    GPtrArray *names;
    BtReply **read;
    int unreached;
} Reading;

static void free_reply(void *reply)
{
    bt_reply_free(reply);
}

static BtReply *read_history(Reading *reading, const char *name)
{
    g_autofree char *source = g_strdup_printf("the package %s/%s", reading->version, name);
    g_autofree char *url = bt_gitlab_package_url(reading->gitlab, reading->version, name);
    g_autoptr(GError) error = NULL;
    g_autoptr(BtReply) reply = bt_gitlab_get(reading->gitlab, url, 0, &error);

    if (reply && bt_collection_add_copy(reading->collection, source, reply->body))
        return g_steal_pointer(&reply);
    if (error) {
        bt_collection_copy_missed(reading->collection, source, error);
        g_atomic_int_add(&reading->unreached, error->code != BT_ERROR_NOT_FOUND);
    }
    return NULL;
}

static void read_if_added(void *context, guint index)
{
    Reading *reading = context;

    if (g_str_has_prefix(reading->names->pdata[index], ADDED_PREFIX))
        reading->read[index] = read_history(reading, reading->names->pdata[index]);
}

static void read_added(Reading *reading, const json_t *package, GPtrArray *files)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;

    if (!list_files(reading->gitlab, package, names, &error)) {
        bt_collection_copy_failed(reading->collection, "the package registry", error);
        reading->unreached++;
        return;
    }
    g_autofree BtReply **read = g_new0(BtReply *, names->len + 1);
    reading->version = version_of(package);
    reading->names = names;
    reading->read = read;
    bt_parallel(names->len, BT_FORGE_REQUESTS, read_if_added, reading);
    for (guint i = 0; i < names->len; i++) {
        if (read[i])
            g_ptr_array_add(files, read[i]);
    }
}

/* Returns how many versions are needed to keep the copy that was found. */
static size_t read_detail(const BtGitlab *gitlab, const json_t *versions, BtCollection *collection)
{
    for (size_t i = 0; i < MIN(json_array_size(versions), MOST_WHOLE_COPIES); i++) {
        const char *version = version_of(json_array_get(versions, i));
        g_autofree char *source = g_strconcat("the package ", version, NULL);
        g_autofree char *url = bt_gitlab_package_url(gitlab, version, BT_DETAIL_FILE);

        if (bt_gitlab_read_detail(gitlab, collection, source, url) != BT_COPY_NONE)
            return i + 1;
    }
    return 0;
}

BtGitlabStored *bt_gitlab_read_packages(const BtGitlab *gitlab, BtCollection *collection)
{
    BtGitlabStored *stored = g_new0(BtGitlabStored, 1);
    Reading reading = {gitlab, collection};
    g_autoptr(GError) error = NULL;

    stored->files = g_ptr_array_new_with_free_func(free_reply);
    stored->packages = list_packages(gitlab, NULL, &error);
    stored->versions = history_versions(stored->packages);
    if (error)
        bt_collection_copy_missed(collection, "the package registry", error);
    while (!stored->files->len && stored->needed < json_array_size(stored->versions) &&
           reading.unreached < MOST_WHOLE_COPIES) {
        reading.version = version_of(json_array_get(stored->versions, stored->needed++));
        BtReply *whole = read_history(&reading, BT_HISTORY_FILE);
        if (whole)
            g_ptr_array_add(stored->files, whole);
    }
    /* Added lines alone must not be mistaken for the history. */
    for (size_t i = 0; stored->files->len && i < stored->needed; i++)
        read_added(&reading, json_array_get(stored->versions, i), stored->files);
    stored->newest_read = stored->files->len && stored->needed == 1;
    stored->unreached = error || reading.unreached;

    size_t for_detail = read_detail(gitlab, stored->versions, collection);
    stored->needed = MAX(stored->needed, for_detail);
    return stored;
}

void bt_gitlab_stored_free(BtGitlabStored *stored)
{
    json_decref(stored->packages);
    json_decref(stored->versions);
    g_ptr_array_unref(stored->files);
    g_free(stored);
}

/* --- Writing --- */

static bool change(const BtGitlab *gitlab, const BtClientRequest *request, GError **error)
{
    g_autoptr(BtReply) reply = bt_client_send(gitlab->job_client, request, error);

    return reply && bt_reply_check(reply, error);
}

static bool upload(const BtGitlab *gitlab, const char *version, const char *name, const char *bytes,
                   size_t size, GError **error)
{
    g_autofree char *url = bt_gitlab_package_url(gitlab, version, name);
    g_autoptr(BtSpool) body = bt_spool_new();

    return size == 0 ||
           (bt_spool_write(body, bytes, size, error) &&
            change(gitlab, &(BtClientRequest){"PUT", url, body, "application/octet-stream"},
                   error));
}

static bool delete_package(const BtGitlab *gitlab, const json_t *package, GError **error)
{
    g_autofree char *id = bt_json_id(package, "id");
    g_autofree char *url = bt_gitlab_url(gitlab, gitlab->project_id, "packages/%s", bt_or(id, "0"));

    return change(gitlab, &(BtClientRequest){"DELETE", url}, error);
}

/* The project may keep other things under our name, such as the program. */
static bool delete_if_old_hand_over(const BtGitlab *gitlab, const json_t *package, GError **error)
{
    double age = (double)g_get_real_time() / G_USEC_PER_SEC - bt_json_time(package, "created_at");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

    if (!(age > HAND_OVER_SECONDS) ||
        !g_ascii_string_to_unsigned(version_of(package), 10, 0, G_MAXINT64, NULL, NULL))
        return true;
    if (!list_files(gitlab, package, names, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        if (!g_str_has_prefix(names->pdata[i], "timings-"))
            return true;
    }
    return delete_package(gitlab, package, error);
}

/* Returns how many versions with a history are left. */
static size_t delete_old(const BtGitlab *gitlab, const BtGitlabStored *stored)
{
    size_t left = json_array_size(stored->versions);
    g_autoptr(GError) error = NULL;

    while (left > stored->needed &&
           delete_package(gitlab, json_array_get(stored->versions, left - 1), &error))
        left--;
    for (size_t i = 0; !error && i < json_array_size(stored->packages); i++)
        delete_if_old_hand_over(gitlab, json_array_get(stored->packages, i), &error);
    if (error)
        bt_note("old packages stay until a Maintainer's pipeline deletes them: %s", error->message);
    return left;
}

/* Adds the digest of each line to `seen`, and the lines that it lacked to `unseen`, if given. */
static void note_lines(GHashTable *seen, const char *text, size_t size, GString *unseen)
{
    for (const char *end = text + size; text < end;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        gssize length = (newline ? newline + 1 : end) - text;

        if (g_hash_table_add(seen, g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, length)) &&
            unseen)
            g_string_append_len(unseen, text, length);
        text += length;
    }
}

/* The lines that the package lacks. *bytes becomes their size, with that of earlier additions. */
static GString *new_lines(const BtGitlabStored *stored, GMappedFile *history, size_t *bytes,
                          GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < stored->files->len; i++) {
        const BtSpool *file = ((const BtReply *)stored->files->pdata[i])->body;
        g_autoptr(GString) text = bt_spool_head(file, (size_t)bt_spool_size(file), error);

        if (!text)
            return NULL;
        note_lines(seen, text->str, text->len, NULL);
        *bytes += i > 0 ? text->len : 0;
    }
    GString *lines = g_string_new(NULL);
    note_lines(seen, g_mapped_file_get_contents(history), g_mapped_file_get_length(history), lines);
    *bytes += lines->len;
    return lines;
}

static bool keeps_packages(const BtGitlab *gitlab)
{
    return !gitlab->options->no_package &&
           bt_equal(g_getenv("CI_COMMIT_BRANCH"), gitlab->default_branch);
}

bool bt_gitlab_keep_copy(BtForge *forge, const char *path, GError **error)
{
    const BtGitlab *gitlab = (BtGitlab *)forge;
    const BtGitlabStored *stored = gitlab->stored;
    const char *id = bt_or(gitlab->job_id, forge->current_pipeline);

    if (!keeps_packages(gitlab))
        return true;
    if (stored->unreached)
        return bt_fail(error, BT_ERROR_UNAVAILABLE,
                       "the package could not be read, so it is not replaced; if the project has "
                       "no package registry, give --no-package");
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    if (!file)
        return false;

    if (delete_old(gitlab, stored) >= MOST_WHOLE_COPIES && stored->newest_read) {
        const BtReply *whole = stored->files->pdata[0];
        size_t added_bytes = 0;
        g_autoptr(GString) lines = new_lines(stored, file, &added_bytes, error);
        g_autofree char *name = g_strdup_printf(ADDED_PREFIX "%s.jsonl", id);

        if (!lines)
            return false;
        if ((int64_t)added_bytes * WHOLE_PER_ADDED < bt_spool_size(whole->body))
            return upload(gitlab, version_of(json_array_get(stored->versions, 0)), name, lines->str,
                          lines->len, error);
    }
    g_autofree char *version = g_strconcat(VERSION_PREFIX "-", id, NULL);
    return upload(gitlab, version, BT_HISTORY_FILE, g_mapped_file_get_contents(file),
                  g_mapped_file_get_length(file), error);
}

bool bt_gitlab_keep_detail(BtForge *forge, const char *path, GError **error)
{
    const BtGitlab *gitlab = (BtGitlab *)forge;

    if (!keeps_packages(gitlab) || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(json_t) packages = list_packages(gitlab, NULL, error);
    g_autoptr(json_t) versions = history_versions(packages);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const json_t *newest = json_array_get(versions, 0);

    if (!newest)
        return packages &&
               bt_fail(error, BT_ERROR_NOT_FOUND,
                       "the package registry has no history, so %s cannot be stored there", path);
    if (!list_files(gitlab, newest, names, error))
        return false;
    if (g_ptr_array_find_with_equal_func(names, BT_DETAIL_FILE, g_str_equal, NULL))
        return true;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    return file && upload(gitlab, version_of(newest), BT_DETAIL_FILE,
                          g_mapped_file_get_contents(file), g_mapped_file_get_length(file), error);
}
