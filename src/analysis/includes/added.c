#include "analysis/includes/added.h"

#include "base/digest.h"
#include "base/each.h"
#include "base/text.h"

typedef struct {
    guint commands;
    guint last_item; /* counted from 1 */
    double seconds;  /* NAN until a compile shows it */
} Bill;

typedef struct {
    GHashTable *new_lines;
    const BtWork *before;
    BtHeaderCosts *after;
    guint *old_files; /* for each file: its index in `before`, or 0 */
    guint *read_by;   /* for each file of `before`: the last item that read it, counted from 1 */
    guint *payers;    /* for each node of the unit: a line, or BT_NO_LINE */
    Bill *bills;      /* for each line */
    GArray *files;    /* scratch */
} Search;

static bool has_include(const BtInputFile *file, const char *name)
{
    for (size_t i = 0; i < file->include_count; i++) {
        if (bt_equal(file->includes[i].name, name))
            return true;
    }
    return false;
}

GHashTable *bt_find_new_lines(const BtEvidence *before, const BtEvidence *after)
{
    g_autoptr(BtIncludeGraph) graph = bt_include_graph_new(before);
    GHashTable *lines = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < after->files->len; i++) {
        const BtInputFile *file = bt_input_file(after, i);
        guint index = file && bt_is_own_file(file->path) ? bt_find_file(graph, file->path) : 0;
        const BtInputFile *old = index ? bt_input_file(before, index) : NULL;

        /* With no hash it could not be read, so its lines are not known. */
        if (!old || !old->hash || old->hash == file->hash)
            continue;
        for (size_t k = 0; k < file->include_count; k++) {
            if (!has_include(old, file->includes[k].name))
                g_hash_table_add(lines, (void *)&file->includes[k]);
        }
    }
    return lines;
}

/* To a compile that did not run before, only the files that the whole build lacked are new. */
static bool is_new_node(const Search *search, guint node, bool ran_before, guint item)
{
    guint old = search->old_files[search->after->unit->nodes[node].file];

    return !old || (ran_before && search->read_by[old] != item + 1);
}

/* A new file is charged to the first new line that names it, or else with the file that brought
 * it in. */
static void charge(Search *search, guint item, const BtWorkItem *old)
{
    const BtUnit *unit = search->after->unit;
    guint *payers = search->payers;

    if (old) {
        bt_input_set_unpack(search->before->evidence->sets->pdata[old->evidence->set],
                            search->files);
        BT_EACH (const guint, file, search->files)
            search->read_by[*file] = item + 1;
    }
    for (guint node = 0; node < unit->count; node++)
        payers[node] = BT_NO_LINE;
    for (const BtUnitEdge *edge = unit->edges; edge < unit->edges + unit->edge_count; edge++) {
        if ((payers[edge->to] == BT_NO_LINE || unit->nodes[edge->to].line == edge->line) &&
            is_new_node(search, edge->to, old, item) &&
            g_hash_table_contains(search->new_lines,
                                  search->after->lines->lines[edge->line].include))
            payers[edge->to] = edge->line;
    }
    for (guint node = 1; node < unit->count; node++) {
        if (payers[node] == BT_NO_LINE && is_new_node(search, node, old, item))
            payers[node] = payers[unit->nodes[node].parent];
        if (payers[node] == BT_NO_LINE)
            continue;
        Bill *bill = &search->bills[payers[node]];
        double own = search->after->own[node];

        bill->commands += bill->last_item != item + 1;
        bill->last_item = item + 1;
        if (!isnan(own))
            bill->seconds = fmax(bill->seconds, 0) + own;
    }
}

static void charge_all(Search *search)
{
    const BtWork *before = search->before, *after = search->after->work;
    g_autoptr(GHashTable) old_items = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(BtIncludeGraph) old_graph = bt_include_graph_new(before->evidence);

    for (guint i = 0; i < after->evidence->files->len; i++) {
        const BtInputFile *file = bt_input_file(after->evidence, i);
        search->old_files[i] = file ? bt_find_file(old_graph, file->path) : 0;
    }
    for (guint i = 0; i < before->count; i++) {
        const BtWorkItem *item = &before->items[i];
        if (item->evidence && item->evidence->set)
            g_hash_table_insert(old_items, (char *)item->key, (void *)item);
    }
    for (guint i = 0; i < after->count; i++) {
        if (bt_header_costs_load(search->after, i))
            charge(search, i, g_hash_table_lookup(old_items, after->items[i].key));
    }
}

static void clear_added(void *data)
{
    BtAddedInclude *added = data;

    g_free(added->file);
    g_free(added->name);
}

static int costliest_first(const void *a, const void *b)
{
    const BtAddedInclude *left = a, *right = b;
    int order = BT_COMPARE(fmax(right->cpu_seconds, 0), fmax(left->cpu_seconds, 0));

    return order ? order : BT_COMPARE(right->commands, left->commands);
}

GArray *bt_cost_new_lines(GHashTable *new_lines, const BtWork *before, BtHeaderCosts *after)
{
    const BtIncludeLines *lines = after->lines;
    guint file_count = lines->evidence->files->len;
    g_autofree guint *old_files = g_new(guint, file_count);
    g_autofree guint *read_by = g_new0(guint, before->evidence->files->len);
    g_autofree guint *payers = g_new(guint, file_count + 1);
    g_autofree Bill *bills = g_new(Bill, lines->count);
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(guint));
    GArray *added = g_array_new(false, false, sizeof(BtAddedInclude));

    for (guint i = 0; i < lines->count; i++)
        bills[i] = (Bill){.seconds = NAN};
    charge_all(&(Search){new_lines, before, after, old_files, read_by, payers, bills, files});
    g_array_set_clear_func(added, clear_added);
    for (guint i = 0; i < lines->count; i++) {
        const BtIncludeLine *line = &lines->lines[i];

        if (bills[i].commands == 0)
            continue;
        BtAddedInclude one = {g_strdup(bt_input_file(lines->evidence, line->includer)->path),
                              g_strdup(line->include->name), line->include->line, bills[i].commands,
                              bills[i].seconds};
        g_array_append_val(added, one);
    }
    g_array_sort(added, costliest_first);
    return added;
}
