#include "formats/stream/evidence.h"

#include "base/text.h"

/* Far above any real figure, and low enough to be added up. */
#define MAX_SIZE (INT64_C(1) << 32)

static void *flatten(const GPtrArray *items, size_t size)
{
    char *flat = g_malloc0_n(items->len, size);

    for (guint i = 0; i < items->len; i++) {
        if (items->pdata[i])
            memcpy(flat + i * size, items->pdata[i], size);
    }
    return flat;
}

void bt_evidence_call_take(BtSink *sink, const BtEvidence *evidence)
{
    g_autofree BtInputFile *files = flatten(evidence->files, sizeof *files);
    g_autofree BtFlatSet *sets = g_new0(BtFlatSet, evidence->sets->len);
    g_autofree BtCompiler *compilers = flatten(evidence->compilers, sizeof *compilers);
    BtEvidenceCall call = {(void *)evidence->commands->data,
                           files,
                           sets,
                           compilers,
                           evidence->commands->len,
                           evidence->files->len,
                           evidence->sets->len,
                           evidence->compilers->len,
                           evidence->machine};

    for (size_t i = 0; i < call.set_count; i++) {
        if ((sets[i].is_used = evidence->sets->pdata[i]))
            sets[i].bytes = g_bytes_get_data(evidence->sets->pdata[i], &sets[i].size);
    }
    ((BtRecordSink *)sink)->take(sink, BT_RECORD_EVIDENCE, &call);
}

static bool has(const GPtrArray *items, guint index)
{
    return index < items->len && items->pdata[index];
}

static bool is_amount(int64_t value, int64_t most)
{
    return !bt_known(value) || (value >= 0 && value <= most);
}

static bool is_valid(const BtEvidence *evidence)
{
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(guint));
    const BtMachine *machine = &evidence->machine;
    bool sound = evidence->files->len > 0 && !has(evidence->files, 0) && evidence->sets->len > 0 &&
                 !has(evidence->sets, 0) && evidence->compilers->len > 0 &&
                 !has(evidence->compilers, 0) && is_amount(machine->cores, G_MAXINT) &&
                 is_amount(machine->job_slots, G_MAXINT) && is_amount(machine->memory, INT64_MAX);

    for (guint i = 0; sound && i < evidence->files->len; i++) {
        const BtInputFile *file = evidence->files->pdata[i];
        sound = !file || (*file->path && is_amount(file->size, MAX_SIZE));
    }
    for (guint i = 0; sound && i < evidence->sets->len; i++) {
        if (evidence->sets->pdata[i])
            bt_input_set_unpack(evidence->sets->pdata[i], files);
        for (guint k = 0, last = 0; sound && k < files->len; k++) {
            guint file = g_array_index(files, guint, k);
            sound = file > last && has(evidence->files, file);
            last = file;
        }
        g_array_set_size(files, 0);
    }
    for (guint i = 0; sound && i < evidence->commands->len; i++) {
        const BtCommandEvidence *command = &g_array_index(evidence->commands, BtCommandEvidence, i);
        sound = (!command->set || has(evidence->sets, command->set)) &&
                (!command->compiler || has(evidence->compilers, command->compiler));
    }
    return sound;
}

bool bt_evidence_call_give(BtSink *sink, const void *value, GError **error)
{
    const BtEvidenceCall *call = value;
    g_autoptr(GArray) commands = g_array_new(false, false, sizeof(BtCommandEvidence));
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GPtrArray) compilers = g_ptr_array_new();
    BtEvidence evidence = {commands, files, sets, compilers, call->machine};

    g_array_append_vals(commands, call->commands, (guint)call->command_count);
    for (size_t i = 0; i < call->file_count; i++)
        g_ptr_array_add(files, call->files[i].path ? &call->files[i] : NULL);
    for (size_t i = 0; i < call->set_count; i++) {
        const BtFlatSet *set = &call->sets[i];
        g_ptr_array_add(sets, set->is_used ? g_bytes_new_static(set->bytes, set->size) : NULL);
    }
    for (size_t i = 0; i < call->compiler_count; i++)
        g_ptr_array_add(compilers, call->compilers[i].name ? &call->compilers[i] : NULL);
    if (!is_valid(&evidence))
        return bt_fail(error, BT_ERROR_INPUT, "the evidence has a bad index, path or amount");
    sink->evidence(sink, &evidence);
    return true;
}
