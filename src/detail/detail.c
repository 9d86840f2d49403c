#include "detail/detail.h"

#include "base/each.h"
#include "formats/import.h"
#include "formats/json_read.h"
#include "formats/json_write.h"

static void free_pack(void *data)
{
    if (data)
        bt_timings_free(((BtDetailPack *)data)->record);
    g_free(data);
}

static void free_job(void *data)
{
    BtDetailJob *job = data;

    g_ptr_array_unref(job->packs);
    json_decref(job->findings);
    g_free(job->site);
    g_free(job->name);
    g_free(job);
}

BtDetail *bt_detail_new(void)
{
    BtDetail *detail = g_new(BtDetail, 1);

    *detail = (BtDetail){g_ptr_array_new_with_free_func(free_job), bt_spool_new()};
    return detail;
}

void bt_detail_free(BtDetail *detail)
{
    g_ptr_array_unref(detail->jobs);
    bt_spool_free(detail->bytes);
    g_clear_error(&detail->refusal);
    g_free(detail);
}

char *bt_detail_path(const char *history_path)
{
    size_t stem = strlen(history_path);

    if (g_str_has_suffix(history_path, ".jsonl"))
        stem -= strlen(".jsonl");
    return g_strdup_printf("%.*s.detail", (int)stem, history_path);
}

bool bt_detail_recognises(const BtInput *input)
{
    return g_str_has_prefix(bt_input_head(input, NULL), BT_DETAIL_NAME " ");
}

/* As a store would call them. */
static int compare_job(const BtDetailJob *job, const char *site, const char *name)
{
    int order = strcmp(job->site, bt_or(site, "default"));

    return order ? order : strcmp(job->name, bt_or(name, "default"));
}

BtDetailJob *bt_detail_find_job(const BtDetail *detail, const char *site, const char *name)
{
    BT_EACH_POINTER (BtDetailJob, job, detail->jobs) {
        if (compare_job(job, site, name) == 0)
            return job;
    }
    return NULL;
}

static BtDetailJob *ensure_job(BtDetail *detail, const char *site, const char *name)
{
    BtDetailJob *job = bt_detail_find_job(detail, site, name);
    guint place = 0;

    if (job)
        return job;
    while (place < detail->jobs->len && compare_job(detail->jobs->pdata[place], site, name) < 0)
        place++;
    job = g_new(BtDetailJob, 1);
    *job = (BtDetailJob){g_strdup(bt_or(site, "default")), g_strdup(bt_or(name, "default")),
                         g_ptr_array_new_with_free_func(free_pack), .findings = json_array()};
    g_ptr_array_insert(detail->jobs, (int)place, job);
    return job;
}

static int64_t start_of(const BtDetailPack *pack)
{
    return pack->record->part.start_ms;
}

/* Takes `pack`. A re-run replaces the first attempt, unless it found the work done or failed. */
static bool place_pack(BtDetailJob *job, BtDetailPack *pack)
{
    const BtPart *part = &pack->record->part;
    guint place = 0;

    for (guint i = job->packs->len; i-- > 0;) {
        const BtDetailPack *held = job->packs->pdata[i];
        const BtPart *other = &held->record->part;
        bool same_run = start_of(held) == start_of(pack);

        if (!bt_equal(other->revision.sha, part->revision.sha) ||
            (!part->revision.sha && !same_run))
            continue;
        const int64_t orders[] = {
            BT_COMPARE(other->failed, part->failed),
            (pack->compiled > 2 * held->compiled) - (held->compiled > 2 * pack->compiled),
            BT_COMPARE(start_of(pack), start_of(held)), BT_COMPARE(pack->size, held->size)};
        size_t first = 0;
        while (first + 1 < G_N_ELEMENTS(orders) && orders[first] == 0)
            first++;
        if (orders[first] <= 0) {
            free_pack(pack);
            return false;
        }
        g_ptr_array_remove_index(job->packs, i);
    }
    while (place < job->packs->len && start_of(job->packs->pdata[place]) <= start_of(pack))
        place++;
    g_ptr_array_insert(job->packs, (int)place, pack);
    return true;
}

static BtDetailPack *hold_pack(BtSpool *spool, const BtPack *pack, GError **error)
{
    const json_t *record = json_object_get(pack->summary, "record");
    g_autoptr(BtTimings) timings = bt_timings_from_json(record, error);
    g_autoptr(GString) bytes = g_string_new(NULL);
    int64_t offset = bt_spool_size(spool);

    bt_pack_append(bytes, pack);
    if (!timings || !bt_spool_write(spool, bytes->str, bytes->len, error))
        return NULL;
    timings->text = bt_json_dump(record);
    BtDetailPack *held = g_new(BtDetailPack, 1);
    *held = (BtDetailPack){
        g_steal_pointer(&timings),
        CLAMP(json_integer_value(json_object_get(pack->summary, "steps")), 0, G_MAXINT),
        CLAMP(json_integer_value(json_object_get(pack->summary, "compiled")), 0, G_MAXINT), offset,
        bytes->len};
    return held;
}

/* Takes `pack`.
 */
static bool add_held(BtDetail *detail, BtHistory *history, BtDetailPack *pack, bool even_if_old,
                     GError **error)
{
    BtDetailJob *job = ensure_job(detail, pack->record->part.site, pack->record->part.name);
    g_autoptr(json_t) record = bt_json_parse_own(pack->record->text);

    if (even_if_old || start_of(pack) > job->pruned_ms || job->pruned_ms == 0)
        detail->changed |= place_pack(job, pack);
    else
        free_pack(pack);
    return bt_history_merge_record(history, record, error);
}

bool bt_detail_add_pack(BtDetail *detail, BtHistory *history, const BtPack *pack, GError **error)
{
    BtDetailPack *held = hold_pack(detail->bytes, pack, error);

    return held && add_held(detail, history, held, false, error);
}

static bool has_finding(const json_t *findings, const json_t *wanted)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (bt_equal(bt_json_text(json_array_get(findings, i), "id"), bt_json_text(wanted, "id")))
            return true;
    }
    return false;
}

bool bt_detail_add_findings(BtDetailJob *job, const json_t *findings)
{
    bool added = false;

    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (!has_finding(job->findings, json_array_get(findings, i)))
            added |= json_array_append(job->findings, json_array_get(findings, i)) == 0;
    }
    return added;
}

/* Findings add up. The copy that has pruned further decides which old packs stay; this tells
 * whether that is the incoming one. */
static bool merge_job(BtDetail *detail, BtDetailJob *job, const json_t *incoming, bool is_whole)
{
    int64_t pruned_ms = json_integer_value(json_object_get(incoming, "pruned_ms"));
    bool leads = pruned_ms > job->pruned_ms && (is_whole || job->packs->len == 0);

    detail->changed |= bt_detail_add_findings(job, json_object_get(incoming, "findings"));
    if (!leads)
        return false;
    while (job->packs->len > 0 && start_of(job->packs->pdata[0]) <= pruned_ms)
        g_ptr_array_remove_index(job->packs, 0);
    job->pruned_ms = pruned_ms;
    job->settled_ms = json_integer_value(json_object_get(incoming, "settled_ms"));
    return detail->changed = true;
}

static bool read_packs(BtDetail *detail, BtInput *input, json_int_t count, GPtrArray *packs,
                       GError **error)
{
    while (packs->len < count) {
        g_autoptr(BtPack) pack = bt_pack_read(input, error);
        BtDetailPack *held = pack ? hold_pack(detail->bytes, pack, error) : NULL;

        if (pack && !held)
            g_prefix_error(error, "%s: ", bt_input_name(input));
        if (!held)
            return false;
        g_ptr_array_add(packs, held);
    }
    return true;
}

bool bt_detail_merge_input(BtDetail *detail, BtHistory *history, BtInput *input, GError **error)
{
    bool is_pack = bt_format_pack.recognises(input);
    g_autoptr(GString) text = is_pack ? NULL : bt_frame_read(input, BT_DETAIL_NAME, error);
    g_autoptr(json_t) index = text ? bt_json_parse_own(text->str) : NULL;
    json_int_t count = is_pack ? 1 : json_integer_value(json_object_get(index, "packs"));
    g_autoptr(GPtrArray) packs = g_ptr_array_new_with_free_func(free_pack);
    bool is_whole = (is_pack || text) && read_packs(detail, input, count, packs, error);
    g_autoptr(GHashTable) led = g_hash_table_new(NULL, NULL);
    const json_t *jobs = json_object_get(index, "jobs");

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *it = json_array_get(jobs, i);
        BtDetailJob *job = ensure_job(detail, bt_json_text(it, "machine"), bt_json_text(it, "job"));

        if (merge_job(detail, job, it, is_whole))
            g_hash_table_add(led, job);
    }
    for (guint i = 0; i < packs->len; i++) {
        BtDetailPack *pack = g_steal_pointer(&packs->pdata[i]);
        const BtPart *part = &pack->record->part;

        if (!add_held(detail, history, pack,
                      g_hash_table_contains(led, ensure_job(detail, part->site, part->name)),
                      is_whole ? error : NULL))
            return false;
    }
    return is_whole;
}

static void note_build(void *build_id, G_GNUC_UNUSED const char *input_name,
                       G_GNUC_UNUSED const char *kind, BtReceipt receipt)
{
    *(int64_t *)build_id = receipt.build_id;
}

bool bt_detail_store_pack(const BtDetail *detail, const BtDetailPack *pack, const char *project,
                          BtSink *sink, int64_t *build_id, GError **error)
{
    /* A history knows no groups, and its records must join the same branch history as the packs. */
    const BtImportOptions options = {.project = bt_or(project, "default"),
                                     .site = pack->record->part.site,
                                     .name = pack->record->part.name,
                                     .group = "CI",
                                     .start_ms = BT_UNKNOWN,
                                     .stored = note_build,
                                     .context = build_id};
    g_autofree char *name =
        g_strdup_printf("the pack of %s at %s", bt_or(pack->record->part.name, "default"),
                        bt_or(pack->record->part.revision.sha, "no commit"));
    g_autoptr(GString) bytes = bt_spool_slice(detail->bytes, pack->offset, pack->size, error);
    g_autoptr(BtInput) input =
        bytes ? bt_input_from_memory(name, bytes->str, bytes->len, error) : NULL;
    g_autoptr(BtImport) import = bt_import_new(sink, &options);

    return input && bt_import_input(import, input, error);
}
