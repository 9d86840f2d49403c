#include "store/evidence.h"

#include "store/evidence_row.h"
#include "store/evidence_summary.h"
#include "store/internal.h"

struct BtEvidenceList {
    GArray *builds;                  /* BtEvidence, with no `commands` where there is none */
    GPtrArray *items[BT_ITEM_KINDS]; /* by id, all but the paths */
    GHashTable *summaries;
};

static void clear_evidence(void *data)
{
    BtEvidence *evidence = data;

    if (!evidence->commands)
        return;
    g_array_unref(evidence->commands);
    g_ptr_array_unref(evidence->files);
    g_ptr_array_unref(evidence->sets);
    g_ptr_array_unref(evidence->compilers);
}

void bt_evidence_list_free(BtEvidenceList *list)
{
    g_array_unref(list->builds);
    for (int kind = 0; kind < BT_ITEM_KINDS; kind++)
        g_clear_pointer(&list->items[kind], g_ptr_array_unref);
    g_clear_pointer(&list->summaries, g_hash_table_unref);
    g_free(list);
}

const BtEvidence *bt_evidence_list_get(const BtEvidenceList *list, guint index)
{
    const BtEvidence *evidence = &g_array_index(list->builds, BtEvidence, index);

    return evidence->commands ? evidence : NULL;
}

static GPtrArray *new_nulls(guint count)
{
    GPtrArray *array = g_ptr_array_sized_new(count);

    g_ptr_array_set_size(array, (int)count);
    return array;
}

/* A long history has far more sets than some of its builds use, so those get indices with no gaps.
 */
static guint *number_sets(const GPtrArray *sets, guint *count)
{
    guint *indices = g_new0(guint, sets->len);

    *count = 1;
    for (guint id = 1; id < sets->len; id++)
        indices[id] = sets->pdata[id] ? (*count)++ : 0;
    return indices;
}

/* Takes the row's commands. */
static BtEvidence evidence_of(const BtEvidenceList *list, BtEvidenceRow *row, guint path_count,
                              const guint *set_indices, guint set_count)
{
    GPtrArray *const *items = list->items;
    BtEvidence evidence = {
        .commands = g_steal_pointer(&row->commands),
        .files = new_nulls(path_count),
        .sets = new_nulls(set_count),
        .compilers = new_nulls(items[BT_ITEM_COMPILER]->len),
        .machine = BT_MACHINE_UNKNOWN,
    };

    for (guint i = 0; i < row->files->len; i++) {
        const BtFileVersion *file = &g_array_index(row->files, BtFileVersion, i);
        evidence.files->pdata[file->path] = items[BT_ITEM_FILE]->pdata[file->version];
    }
    for (guint i = 0; i < evidence.commands->len; i++) {
        BtCommandEvidence *it = &g_array_index(evidence.commands, BtCommandEvidence, i);
        evidence.compilers->pdata[it->compiler] = items[BT_ITEM_COMPILER]->pdata[it->compiler];
        evidence.sets->pdata[set_indices[it->set]] = items[BT_ITEM_SET]->pdata[it->set];
        it->set = set_indices[it->set];
    }
    return evidence;
}

static void load(BtStore *store, const GPtrArray *builds, BtEvidenceList *list)
{
    const BtBuild *const *build = (const BtBuild *const *)builds->pdata;
    g_autofree BtEvidenceRow *rows = g_new(BtEvidenceRow, builds->len);
    g_auto(BtEvidenceUses) uses = bt_evidence_uses_new();

    for (guint i = 0; i < builds->len; i++) {
        rows[i] = bt_evidence_row_read(store->db, build[i]->id);
        bt_evidence_uses_add(&uses, &rows[i]);
    }
    for (BtItemKind kind = BT_ITEM_FILE; kind < BT_ITEM_KINDS; kind++)
        list->items[kind] = bt_items_read(store->db, build[0]->job_id, kind, uses.items[kind]);

    guint set_count, path_count = MAX(uses.items[BT_ITEM_PATH]->len, 1);
    g_autofree guint *set_indices = number_sets(list->items[BT_ITEM_SET], &set_count);
    for (guint i = 0; i < builds->len; i++) {
        const BtEvidenceSummary *summary = g_hash_table_lookup(list->summaries, &build[i]->id);
        BtEvidence *evidence = &g_array_index(list->builds, BtEvidence, i);

        if (rows[i].commands)
            *evidence = evidence_of(list, &rows[i], path_count, set_indices, set_count);
        if (summary)
            evidence->machine = summary->machine;
        bt_evidence_row_clear(&rows[i]);
    }
}

BtEvidenceList *bt_store_load_evidence(BtStore *store, const GPtrArray *builds, GError **error)
{
    g_autoptr(BtEvidenceList) list = g_new0(BtEvidenceList, 1);

    list->builds = g_array_set_size(g_array_new(false, true, sizeof(BtEvidence)), builds->len);
    g_array_set_clear_func(list->builds, clear_evidence);
    bt_db_begin(store->db, BT_DB_READ);
    /* An error stays set until the transaction ends. */
    list->summaries = bt_store_find_evidence_summaries(store, builds, NULL);
    if (list->summaries && builds->len > 0)
        load(store, builds, list);
    return bt_db_end(store->db, error) ? g_steal_pointer(&list) : NULL;
}
