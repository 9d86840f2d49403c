#include "views/files.h"

#include "base/text.h"
#include "formats/archive.h"
#include "store/steps.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/table.h"

#include <inttypes.h>

static const BtParamSpec params[] = {
    {"kind", "KIND", "Only those of this kind",
     BT_CHOICES("upload", "url", "note", "part", "graph", "attachment", "image", "stdout",
                "stderr"),
     true},
    BT_SUBPROJECT_PARAM,
    {"test", "KEY", "Only those of the test with this key"},
    {"file", "NAME", "Write the bytes of the file with this name or id, not the list"},
    {NULL},
};

static const BtColumn columns[] = {
    {"id", BT_COLUMN_NUMBER, BT_BRIEF},
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"kind", BT_COLUMN_TEXT, BT_BRIEF},
    {"size", BT_COLUMN_BYTES, BT_BRIEF},
    {"url", BT_COLUMN_TEXT, BT_BRIEF},
    {"type", BT_COLUMN_TEXT},
    {"sha1", BT_COLUMN_TEXT},
    {"subproject", BT_COLUMN_TEXT},
    {"test", BT_COLUMN_TEXT},
    {"run", BT_COLUMN_NUMBER},
    {NULL},
};

const BtStoredFile *bt_choose_file(const GPtrArray *files, const char *name, GError **error)
{
    const BtStoredFile *numbered = NULL;
    int64_t id = BT_UNKNOWN;

    bt_parse_int(name, &id);
    for (guint i = files->len; i-- > 0;) {
        const BtStoredFile *file = files->pdata[i];

        if (bt_equal(file->name, name))
            return file;
        if (file->id == id)
            numbered = file;
    }
    if (!numbered)
        bt_fail(error, BT_ERROR_NOT_FOUND, "the build has no file '%s'; `files` lists them", name);
    return numbered;
}

bool bt_file_is_archived(const BtStoredFile *file)
{
    return bt_equal(file->kind, "attachment") && bt_equal(file->type, "application/gzip");
}

GString *bt_read_original_file(BtStore *store, const BtStoredFile *file, bool *is_archive,
                               GError **error)
{
    g_autoptr(GString) stored = bt_store_read_blob(store, file->blob, error);
    GString *original =
        stored && bt_file_is_archived(file) ? bt_tgz_unpack_file(stored, NULL) : NULL;

    *is_archive = bt_file_is_archived(file) && !original;
    return original ? original : g_steal_pointer(&stored);
}

typedef struct {
    const char *key;
    int64_t run; /* among the build's tests of that key, from 1 */
} Owner;

typedef struct {
    GArray *tests;    /* Owner, by position */
    GHashTable *runs; /* so far, by key */
    GStringChunk *keys;
} Owners;

static bool note_test(void *context, const BtTest *test)
{
    const Owners *owners = context;
    char *key = g_string_chunk_insert(owners->keys, test->key);
    guint run = GPOINTER_TO_UINT(g_hash_table_lookup(owners->runs, key)) + 1;

    g_hash_table_insert(owners->runs, key, GUINT_TO_POINTER(run));
    g_array_append_vals(owners->tests, &(Owner){key, run}, 1);
    return true;
}

static bool add_file(const BtViewCall *call, const BtBuild *build, const BtStoredFile *it,
                     Owner owner, GError **error)
{
    g_autoptr(GString) original = NULL;
    bool is_archive = false;

    if (bt_file_is_archived(it) &&
        !(original = bt_read_original_file(call->store, it, &is_archive, error)))
        return false;

    g_autofree char *sha1 =
        original
            ? g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)original->str, original->len)
            : g_strdup(it->sha1);
    g_autofree char *url =
        bt_equal(it->kind, "url")
            ? bt_store_read_text(call->store, it->blob, error)
            : g_strdup_printf("/builds/%" PRId64 "/files/%" PRId64, build->id, it->id);
    if (url)
        bt_table_add(call->table,
                     BT_VALUES(bt_int(it->id), bt_text(it->name), bt_text(it->kind),
                               bt_int(original ? (int64_t)original->len : it->size), bt_text(url),
                               bt_text(original && !is_archive ? NULL : it->type), bt_text(sha1),
                               bt_text(it->subproject), bt_text(owner.key), bt_int(owner.run)));
    return url != NULL;
}

/* Lists the files that the parameters choose, or else lends them to `chosen`. */
static bool walk(const BtViewCall *call, const BtBuild *build, const GPtrArray *files,
                 GPtrArray *chosen, GError **error)
{
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(Owner));
    g_autoptr(GHashTable) runs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) keys = g_string_chunk_new(4096);

    for (guint i = 0; i < files->len; i++) {
        BtStoredFile *it = files->pdata[i];

        if (!bt_is_wanted(bt_params_get_all(call->params, "kind"), it->kind) ||
            !bt_is_wanted(bt_params_get_all(call->params, "subproject"), it->subproject))
            continue;

        bool of_test = it->owner_kind == BT_STEP_TEST;
        if (of_test && tests->len == 0 &&
            !bt_store_each_test(call->store, build, note_test, &(Owners){tests, runs, keys}, error))
            return false;
        Owner owner = of_test && it->owner_position < tests->len
                          ? g_array_index(tests, Owner, it->owner_position)
                          : (Owner){NULL, BT_UNKNOWN};
        if (!bt_is_wanted(bt_params_get_all(call->params, "test"), owner.key))
            continue;
        if (chosen)
            g_ptr_array_add(chosen, it);
        else if (!add_file(call, build, it, owner, error))
            return false;
    }
    return true;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(GPtrArray) files = build ? bt_store_find_files(call->store, build, error) : NULL;

    return files && walk(call, build, files, NULL, error);
}

static GString *read_file(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(GPtrArray) files = build ? bt_store_find_files(call->store, build, error) : NULL;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const BtStoredFile *file =
        files && walk(call, build, files, chosen, error)
            ? bt_choose_file(chosen, bt_params_get(call->params, "file"), error)
            : NULL;
    bool is_archive;

    return file ? bt_read_original_file(call->store, file, &is_archive, error) : NULL;
}

const BtView bt_view_files = {
    .name = "files",
    .summary = "List a build's uploads, notes and attachments, or write one",
    .examples = "buildtrend files --group Nightly --name gcc\n"
                "buildtrend files --name gcc --file sizes.json > sizes.json",
    .params = params,
    .columns = columns,
    .run = run,
    .read_file = read_file,
};
