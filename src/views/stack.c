#include "views/stack.h"

#include "base/text.h"
#include "store/steps.h"
#include "views/stack_shares.h"

/* A band, with what is needed only while loading. */
typedef struct {
    BtBand band;
    GList *place;               /* in the loader's `order` */
    const BtStackPoint *filled; /* the point that was last given a cell of it... */
    guint cell;                 /* ...and which cell that is */
} Entry;

typedef struct {
    BtStack *stack;
    GHashTable *points;  /* BtStackPoint by the id of its build */
    GHashTable *entries; /* a set of Entry */
    GQueue order;
    GPtrArray *runs; /* for each point, an array of BtStackRun */
} Loader;

/* The depth tells a section titled "A/B" from a section B inside A. */
static guint hash_band(const void *data)
{
    const BtBand *band = data;
    return bt_text_hash(band->key) + (guint)band->depth;
}

static gboolean equal_bands(const void *a, const void *b)
{
    const BtBand *left = a, *right = b;
    return left->depth == right->depth && bt_equal(left->key, right->key);
}

static void free_band(void *data)
{
    BtBand *band = data;

    g_free(band->key);
    g_free(band->title);
    g_free(band);
}

static void clear_point(void *data)
{
    g_array_unref(((BtStackPoint *)data)->cells);
}

static Entry *find_entry(const Loader *loader, const char *key, int depth)
{
    return g_hash_table_lookup(loader->entries, &(BtBand){.key = (char *)key, .depth = depth});
}

static void add_cell(Loader *loader, BtStackPoint *point, const BtSection *section)
{
    if (!(section->seconds >= 0))
        return;
    Entry *entry = find_entry(loader, section->key, section->depth);
    if (!entry) {
        entry = g_new0(Entry, 1);
        entry->band = (BtBand){.key = g_strdup(section->key),
                               .title = g_strdup(bt_or(section->title, section->key)),
                               .depth = section->depth,
                               .first_seen_ms = INT64_MAX};
        g_hash_table_add(loader->entries, entry);
    }
    entry->band.first_seen_ms = MIN(entry->band.first_seen_ms, point->build->start_ms);
    if (entry->filled != point) {
        BtStackCell empty = {.band = &entry->band};
        entry->filled = point;
        entry->cell = point->cells->len;
        g_array_append_val(point->cells, empty);
    }
    BtStackCell *cell = &g_array_index(point->cells, BtStackCell, entry->cell);
    BtStackRun run = {entry->cell, section->start_ms, section->seconds};
    g_array_append_val(loader->runs->pdata[point - bt_stack_point(loader->stack, 0)], run);
    cell->runs++;
    cell->incomplete |= section->incomplete;
}

static bool take_section(void *context, int64_t build_id, const BtSection *section)
{
    Loader *loader = context;
    BtStackPoint *point = g_hash_table_lookup(loader->points, &build_id);

    if (point)
        add_cell(loader, point, section);
    return true;
}

static const char *title_of_part(const char *kind)
{
    static const char *const titles[][2] = {
        {"configure", "Configure"}, {"build", "Build"}, {"test", "Test"}};

    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (bt_equal(kind, titles[i][0]))
            return titles[i][1];
    return NULL;
}

static bool take_parts(Loader *loader, BtStore *store, const BtBuildFilter *filter, GError **error)
{
    g_autoptr(GPtrArray) parts = bt_store_find_parts(store, filter, error);

    for (guint i = 0; parts && i < parts->len; i++) {
        const BtStoredPart *part = parts->pdata[i];
        BtStackPoint *point = g_hash_table_lookup(loader->points, &part->build_id);
        BtSection section = BT_SECTION_INIT;

        section.key = title_of_part(part->kind);
        if (!point || point->build->sections > 0 || !section.key || !bt_known(part->start_ms) ||
            !bt_known(part->end_ms))
            continue;
        section.start_ms = part->start_ms;
        section.seconds = bt_ms_to_seconds(part->end_ms - part->start_ms);
        add_cell(loader, point, &section);
    }
    return parts != NULL;
}

static const BtBand *find_parent(const Loader *loader, const BtBand *band)
{
    size_t key_length = strlen(band->key), title_length = strlen(band->title);

    if (band->depth == 0 || key_length <= title_length)
        return NULL;
    g_autofree char *key = g_strndup(band->key, key_length - title_length - 1);
    return (const BtBand *)find_entry(loader, key, band->depth - 1);
}

/* The newest build sets the order. A band that only older ones have follows what it followed. */
static void order_bands(Loader *loader)
{
    BtStack *stack = loader->stack;

    for (guint i = stack->points->len; i-- > 0;) {
        const GArray *cells = bt_stack_point(stack, i)->cells;
        GList *previous = NULL;

        for (guint j = 0; j < cells->len; j++) {
            Entry *entry = (Entry *)g_array_index(cells, BtStackCell, j).band;
            if (!entry->place) {
                g_queue_insert_after(&loader->order, previous, entry);
                entry->place = previous ? previous->next : loader->order.head;
            }
            previous = entry->place;
        }
    }
    for (BtBand *band; (band = g_queue_pop_head(&loader->order));) {
        band->index = stack->bands->len;
        band->parent = find_parent(loader, band);
        g_ptr_array_add(stack->bands, band);
    }
}

/* A build folder's files record no stages, and "outside any section" would say nothing of them. */
static void add_default_band(Loader *loader)
{
    for (guint i = 0; i < loader->stack->points->len; i++) {
        BtStackPoint *point = &g_array_index(loader->stack->points, BtStackPoint, i);
        BtSection section = BT_SECTION_INIT;

        section.key = point->build->tests > 0 ? "Build and test" : "Build";
        section.seconds = point->build->seconds;
        if (point->cells->len == 0 && point->build->commands > 0)
            add_cell(loader, point, &section);
    }
}

static void add_up(BtStackPoint *point, const GArray *runs)
{
    double inside = 0;
    bool ended = point->cells->len > 0;

    bt_stack_share_time(point->cells, runs);
    for (guint i = 0; i < point->cells->len; i++) {
        const BtStackCell *cell = &g_array_index(point->cells, BtStackCell, i);
        if (cell->band->depth == 0)
            inside += cell->share;
        ended &= !cell->incomplete;
    }
    point->seconds = point->build->seconds;
    if (isnan(point->seconds) && ended)
        point->seconds = inside;
    /* Rounded, or the error of the sum would look like time spent. */
    point->outside = fmax(round((point->seconds - inside) * 1000) / 1000, 0);
}

/* Returns whether any of the builds has no sections. */
static bool choose_builds(Loader *loader, bool include_failed)
{
    BtStack *stack = loader->stack;
    bool any_bare = false;

    g_array_set_size(stack->points, stack->branch_history->points->len);
    for (guint i = 0; i < stack->points->len; i++) {
        const BtPoint *on_line = &g_array_index(stack->branch_history->points, BtPoint, i);
        const BtBuild *counted = bt_point_counted_build(on_line);
        BtStackPoint *point = &g_array_index(stack->points, BtStackPoint, i);

        *point = (BtStackPoint){.point = on_line,
                                .build = counted ? counted : on_line->builds->pdata[0],
                                .counts = counted || include_failed,
                                .cells = g_array_new(false, false, sizeof(BtStackCell))};
        g_hash_table_insert(loader->points, (void *)&point->build->id, point);
        g_ptr_array_add(loader->runs, g_array_new(false, false, sizeof(BtStackRun)));
        stack->newest_ms = MAX(stack->newest_ms, point->build->start_ms);
        any_bare |= point->build->sections <= 0;
    }
    return any_bare;
}

BtStack *bt_stack_new(BtStore *store, const BtJob *job, BtBranchHistory *branch_history,
                      bool include_failed, GError **error)
{
    g_autoptr(BtStack) stack = g_new(BtStack, 1);
    *stack = (BtStack){.job = job,
                       .branch_history = branch_history,
                       .bands = g_ptr_array_new_with_free_func(free_band),
                       .points = g_array_new(false, false, sizeof(BtStackPoint))};
    g_array_set_clear_func(stack->points, clear_point);

    g_autoptr(GHashTable) points = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) entries = g_hash_table_new(hash_band, equal_bands);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Loader loader = {.stack = stack, .points = points, .entries = entries, .runs = runs};
    BtBuildFilter filter = {.job_id = job->id};
    bool any_bare = choose_builds(&loader, include_failed);
    bool ok = bt_store_each_section(store, &filter, take_section, &loader, error) &&
              (!any_bare || take_parts(&loader, store, &filter, error));

    add_default_band(&loader);
    order_bands(&loader); /* also after a failure, since it hands the bands to their owner */
    for (guint i = 0; i < stack->points->len; i++)
        add_up(&g_array_index(stack->points, BtStackPoint, i), runs->pdata[i]);
    return ok ? g_steal_pointer(&stack) : NULL;
}

void bt_stack_keep_newest(BtStack *stack, guint count)
{
    guint drop = stack->points->len - MIN(count, stack->points->len);
    const BtStackPoint *counted = NULL;

    for (int i = 0; i < 2 && (counted = bt_stack_latest(stack, counted)); i++)
        drop = MIN(drop, (guint)(counted - bt_stack_point(stack, 0)));
    g_array_remove_range(stack->points, 0, drop);
    bt_branch_history_drop_oldest(stack->branch_history, drop);
    for (guint i = 0; i < stack->points->len; i++)
        g_array_index(stack->points, BtStackPoint, i).point =
            &g_array_index(stack->branch_history->points, BtPoint, i);
    stack->dropped += drop;
}

void bt_stack_free(BtStack *stack)
{
    g_array_unref(stack->points);
    g_ptr_array_unref(stack->bands);
    bt_branch_history_free(stack->branch_history);
    g_free(stack);
}

const BtStackPoint *bt_stack_latest(const BtStack *stack, const BtStackPoint *before)
{
    guint end = before ? (guint)(before - bt_stack_point(stack, 0)) : stack->points->len;

    while (end-- > 0)
        if (bt_stack_point(stack, end)->counts)
            return bt_stack_point(stack, end);
    return NULL;
}

const BtBuild *bt_stack_point_failure(const BtStackPoint *point)
{
    const BtBuild *newest = point->point->builds->pdata[0];
    return newest->failed ? newest : NULL;
}
