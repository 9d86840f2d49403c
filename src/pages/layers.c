#include "pages/layers.h"

typedef struct {
    bool ran, kept;
    double seconds;
    BtLayer *layer;
} Usage;

static BtLayer *add_layer(BtLayers *layers, const BtBand *band, char *title, int style)
{
    BtLayer *layer = &layers->at[layers->count++];

    *layer = (BtLayer){band, title, style, g_new(double, layers->point_count)};
    for (guint i = 0; i < layers->point_count; i++)
        layer->seconds[i] = NAN;
    return layer;
}

static int compare_longest_first(const void *a, const void *b)
{
    double left = (*(Usage *const *)a)->seconds, right = (*(Usage *const *)b)->seconds;
    return BT_COMPARE(right, left);
}

/* Fills in `usage`, by band, and returns how many bands are left to be folded. */
static guint choose_bands(const BtLayers *layers, Usage *usage)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();

    for (guint i = 0; i < layers->point_count; i++) {
        const BtStackPoint *point = &layers->points[i];
        for (guint j = 0; point->counts && j < point->cells->len; j++) {
            const BtStackCell *cell = &g_array_index(point->cells, BtStackCell, j);
            Usage *used = &usage[cell->band->index];
            if (cell->band->depth > 0)
                continue;
            if (!used->ran)
                g_ptr_array_add(ranked, used);
            used->ran = true;
            used->seconds += cell->share;
        }
    }
    g_ptr_array_sort(ranked, compare_longest_first);
    guint kept = MIN(ranked->len, BT_SECTION_STYLES);
    for (guint i = 0; i < kept; i++)
        ((Usage *)ranked->pdata[i])->kept = true;
    return ranked->len - kept;
}

static void add_sections(BtLayers *layers, const BtPalette *palette)
{
    const GPtrArray *bands = layers->stack->bands;
    g_autofree Usage *usage = g_new0(Usage, bands->len + 1);
    guint folded_count = choose_bands(layers, usage);
    BtLayer *folded = NULL;
    guint64 taken = 0;

    for (guint i = 0; i < bands->len; i++) {
        const BtBand *band = bands->pdata[i];
        if (!usage[i].kept)
            continue;
        int style = bt_style_first_free(bt_palette_style(palette, band), taken);
        taken |= UINT64_C(1) << style;
        usage[i].layer = add_layer(layers, band, g_strdup(band->title), style);
    }
    if (folded_count > 0)
        folded = add_layer(layers, NULL, g_strdup_printf("Shorter sections (%u)", folded_count),
                           BT_STYLE_FOLDED);

    for (guint i = 0; i < layers->point_count; i++) {
        const BtStackPoint *point = &layers->points[i];
        for (guint j = 0; point->counts && j < point->cells->len; j++) {
            const BtStackCell *cell = &g_array_index(point->cells, BtStackCell, j);
            const Usage *used = &usage[cell->band->index];
            BtLayer *layer = used->kept ? used->layer : folded;
            if (used->ran && layer)
                layer->seconds[i] = fmax(layer->seconds[i], 0) + cell->share;
        }
    }
}

static void add_outside(BtLayers *layers)
{
    bool any = false;

    for (guint i = 0; i < layers->point_count; i++)
        any |= layers->points[i].counts && layers->points[i].outside > 0;
    if (!any)
        return;
    BtLayer *layer = add_layer(layers, NULL, g_strdup(BT_OUTSIDE_TITLE), BT_STYLE_OUTSIDE);
    for (guint i = 0; i < layers->point_count; i++)
        if (layers->points[i].counts && !isnan(layers->points[i].seconds))
            layer->seconds[i] = layers->points[i].outside;
}

BtLayers *bt_layers_new(const BtStack *stack, const BtPalette *palette, guint last)
{
    BtLayers *layers = g_new0(BtLayers, 1);

    layers->stack = stack;
    layers->point_count = MIN(last, stack->points->len);
    layers->points = bt_stack_point(stack, stack->points->len - layers->point_count);
    add_sections(layers, palette);
    add_outside(layers);
    return layers;
}

void bt_layers_free(BtLayers *layers)
{
    for (guint i = 0; i < layers->count; i++) {
        g_free(layers->at[i].title);
        g_free(layers->at[i].seconds);
    }
    g_free(layers);
}

double bt_layers_height(const BtLayers *layers, guint point)
{
    double sum = 0;

    for (guint i = 0; i < layers->count; i++)
        sum += fmax(layers->at[i].seconds[point], 0);
    return sum;
}
