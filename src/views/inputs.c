#include "views/build_evidence.h"
#include "views/choice.h"
#include "views/table.h"

#include <inttypes.h>
#include <string.h>

static const BtParamSpec params[] = {
    {"key", "KEY", "Only the files that this command read"},
    {NULL},
};

static const BtColumn columns[] = {
    {"path", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"size", BT_COLUMN_BYTES, BT_BRIEF},
    {"hash", BT_COLUMN_TEXT},
    {"commands", BT_COLUMN_NUMBER, BT_BRIEF},
    {NULL},
};

typedef struct {
    const BtInputFile *file;
    int64_t commands; /* of the build that read it */
    bool wanted;
} Input;

/* By the index of the file. With `only`, just that command's are wanted. */
static GArray *count_readers(const BtEvidence *evidence, const BtCommandEvidence *only)
{
    GArray *inputs =
        g_array_set_size(g_array_new(false, true, sizeof(Input)), evidence->files->len);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(guint));

    for (guint i = 0; i < evidence->commands->len; i++) {
        const BtCommandEvidence *command = &g_array_index(evidence->commands, BtCommandEvidence, i);

        if (!command->set)
            continue;
        bt_input_set_unpack(evidence->sets->pdata[command->set], files);
        for (guint k = 0; k < files->len; k++) {
            guint index = g_array_index(files, guint, k);
            if (index >= inputs->len)
                continue;

            Input *input = &g_array_index(inputs, Input, index);
            input->file = evidence->files->pdata[index];
            input->commands++;
            input->wanted |= input->file && (!only || command == only);
        }
    }
    return inputs;
}

static int wanted_first_by_path(const void *a, const void *b)
{
    const Input *left = a, *right = b;

    return left->wanted && right->wanted ? strcmp(left->file->path, right->file->path)
                                         : right->wanted - left->wanted;
}

static bool add_input(BtTable *table, const Input *it)
{
    g_autofree char *hash = it->file->hash ? g_strdup_printf("%016" PRIx64, it->file->hash) : NULL;

    return bt_table_add(table, BT_VALUES(bt_text(it->file->path), bt_int(it->file->size),
                                         bt_text(hash), bt_int(it->commands)));
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_auto(BtBuildEvidence) loaded = {NULL};
    const char *key = bt_params_get(call->params, "key");

    if (!build || !bt_build_evidence_load(&loaded, call->store, build, error))
        return false;

    const BtCommandEvidence *only = key ? bt_build_evidence_find(&loaded, key) : NULL;
    if (key)
        bt_table_set_hint(call->table, "build %" PRId64 " has no inputs of a command '%s'",
                          build->id, key);
    bt_table_set_hint(call->table,
                      "build %" PRId64 " has no inputs; they come from importing its build folder",
                      build->id);
    if (!loaded.evidence || (key && !only))
        return true;

    g_autoptr(GArray) inputs = count_readers(loaded.evidence, only);
    g_array_sort(inputs, wanted_first_by_path);
    for (guint i = 0; i < inputs->len; i++) {
        const Input *input = &g_array_index(inputs, Input, i);
        if (!input->wanted || !add_input(call->table, input))
            break;
    }
    return true;
}

const BtView bt_view_inputs = {
    .name = "inputs",
    .summary = "Show the files that a build's compiles read",
    .examples = "buildtrend inputs --sort -commands --limit 20\n"
                "buildtrend inputs --key CMakeFiles/app.dir/main.cpp.o --sort -size",
    .params = params,
    .columns = columns,
    .run = run,
};
