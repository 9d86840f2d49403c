#include "views/files.h"

#include "base/text.h"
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
    {"file", "NAME", "Write the bytes of the file with this name or id, not the list"},
    {NULL},
};

static const BtColumn columns[] = {
    {"id", BT_COLUMN_NUMBER, BT_BRIEF}, {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"kind", BT_COLUMN_TEXT, BT_BRIEF}, {"size", BT_COLUMN_BYTES, BT_BRIEF},
    {"url", BT_COLUMN_TEXT, BT_BRIEF},  {"type", BT_COLUMN_TEXT},
    {"sha1", BT_COLUMN_TEXT},           {"subproject", BT_COLUMN_TEXT},
    {"test", BT_COLUMN_TEXT},           {NULL},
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

static bool note_key(void *keys, const BtTest *test)
{
    g_ptr_array_add(keys, g_strdup(test->key));
    return true;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(GPtrArray) files = build ? bt_store_find_files(call->store, build, error) : NULL;
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func(g_free); /* keys, by position */

    for (guint i = 0; files && i < files->len; i++) {
        const BtStoredFile *it = files->pdata[i];

        if (!bt_is_wanted(bt_params_get_all(call->params, "kind"), it->kind) ||
            !bt_is_wanted(bt_params_get_all(call->params, "subproject"), it->subproject))
            continue;

        bool of_test = it->owner_kind == BT_STEP_TEST;
        if (of_test && tests->len == 0 &&
            !bt_store_each_test(call->store, build, note_key, tests, error))
            return false;
        const char *test =
            of_test && it->owner_position < tests->len ? tests->pdata[it->owner_position] : NULL;
        g_autofree char *url =
            bt_equal(it->kind, "url")
                ? bt_store_read_text(call->store, it->blob, error)
                : g_strdup_printf("/builds/%" PRId64 "/files/%" PRId64, build->id, it->id);
        if (!url)
            return false;
        if (!bt_table_add(call->table,
                          BT_VALUES(bt_int(it->id), bt_text(it->name), bt_text(it->kind),
                                    bt_int(it->size), bt_text(url), bt_text(it->type),
                                    bt_text(it->sha1), bt_text(it->subproject), bt_text(test))))
            break;
    }
    return files != NULL;
}

static GString *read_file(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(GPtrArray) files = build ? bt_store_find_files(call->store, build, error) : NULL;
    const BtStoredFile *file =
        files ? bt_choose_file(files, bt_params_get(call->params, "file"), error) : NULL;

    return file ? bt_store_read_blob(call->store, file->blob, error) : NULL;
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
