#include "store/evidence_stage.h"

#include "base/text.h"

static const char *keep(GStringChunk *texts, const char *text)
{
    return text ? g_string_chunk_insert(texts, text) : NULL;
}

static void *copy_file(const void *original, GStringChunk *texts)
{
    const BtInputFile *file = original;
    BtInputFile *copy = g_malloc(sizeof *copy + file->include_count * sizeof(BtInclude));
    BtInclude *includes = (BtInclude *)(copy + 1);

    *copy = *file;
    copy->path = keep(texts, bt_or(file->path, ""));
    copy->includes = includes;
    for (guint i = 0; i < file->include_count; i++)
        includes[i] =
            (BtInclude){keep(texts, bt_or(file->includes[i].name, "")), file->includes[i].line};
    return copy;
}

static void *copy_set(const void *original, G_GNUC_UNUSED GStringChunk *texts)
{
    GBytes *set = (GBytes *)original;

    return g_bytes_new(g_bytes_get_data(set, NULL), g_bytes_get_size(set));
}

static void *copy_compiler(const void *original, GStringChunk *texts)
{
    const BtCompiler *compiler = original;
    BtCompiler *copy = g_new(BtCompiler, 1);

    *copy = *compiler;
    copy->name = keep(texts, bt_or(compiler->name, ""));
    copy->version = keep(texts, compiler->version);
    return copy;
}

static GPtrArray *copy_all(const GPtrArray *originals, void *(*copy)(const void *, GStringChunk *),
                           GDestroyNotify free_one, GStringChunk *texts)
{
    GPtrArray *copies = g_ptr_array_new_with_free_func(free_one);

    g_ptr_array_add(copies, NULL);
    for (guint i = 1; originals && i < originals->len; i++)
        g_ptr_array_add(copies, originals->pdata[i] ? copy(originals->pdata[i], texts) : NULL);
    return copies;
}

static guint checked_index(const GPtrArray *array, guint index)
{
    return index < array->len && array->pdata[index] ? index : 0;
}

BtEvidence *bt_evidence_stage(const BtEvidence *evidence, GStringChunk *texts)
{
    BtEvidence *copy = g_new(BtEvidence, 1);

    *copy = (BtEvidence){
        .commands = g_array_new(false, false, sizeof(BtCommandEvidence)),
        .files = copy_all(evidence->files, copy_file, g_free, texts),
        .sets = copy_all(evidence->sets, copy_set, (GDestroyNotify)g_bytes_unref, texts),
        .compilers = copy_all(evidence->compilers, copy_compiler, g_free, texts),
        .machine = evidence->machine,
    };
    copy->machine.cpu_model = keep(texts, bt_nonempty(evidence->machine.cpu_model));
    for (guint i = 0; evidence->commands && i < evidence->commands->len; i++) {
        const BtCommandEvidence *given = &g_array_index(evidence->commands, BtCommandEvidence, i);
        BtCommandEvidence command = {
            .key = keep(texts, bt_or(given->key, "")),
            .set = checked_index(copy->sets, given->set),
            .compiler = checked_index(copy->compilers, given->compiler),
            .cache = given->cache <= BT_CACHE_HIT ? given->cache : BT_CACHE_UNKNOWN,
        };
        g_array_append_val(copy->commands, command);
    }
    return copy;
}

void bt_evidence_stage_free(BtEvidence *evidence)
{
    g_array_unref(evidence->commands);
    g_ptr_array_unref(evidence->files);
    g_ptr_array_unref(evidence->sets);
    g_ptr_array_unref(evidence->compilers);
    g_free(evidence);
}
