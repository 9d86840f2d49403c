#include "pages/palette.h"

struct BtPalette {
    GHashTable *titles; /* Title by key */
};

typedef struct {
    int64_t first_seen_ms;
    GArray *stacks; /* the indexes of those that have it */
    int style;
} Title;

BtFill bt_style_fill(int style)
{
    /* Dark and light alternate, so that neighbours also differ in grey scale. */
    static const guint32 colours[][2] = {
        {0x332288, 0x9990c4}, {0x88ccee, 0x4a7f9b}, {0x117733, 0x88bb99},
        {0xddcc77, 0x8f8240}, {0xcc6677, 0xf0d1d6}, {0x44aa99, 0xc7e6e0},
        {0x882255, 0xc490aa}, {0x999933, 0xe0e0c2}, {0xaa4499, 0xe0b8da}};
    const int count = G_N_ELEMENTS(colours);

    if (style >= BT_SECTION_STYLES)
        return (BtFill){.colour = style == BT_STYLE_OUTSIDE ? 0xc4c8cd : 0x6e747c};
    return (BtFill){colours[style % count][0], colours[style % count][1], style / count};
}

int bt_style_first_free(int wanted, guint64 taken)
{
    for (int step = 0; step < BT_SECTION_STYLES; step++) {
        int style = (wanted + step) % BT_SECTION_STYLES;
        if (!(taken >> style & 1))
            return style;
    }
    return wanted;
}

bool bt_texture_covers(BtTexture texture, int x, int y)
{
    switch (texture) {
    case BT_STRIPED:
        return (x + y) % BT_TILE < 2;
    case BT_DOTTED:
        return x < 2 && y < 2;
    case BT_RULED:
        return x == 0;
    default:
        return false;
    }
}

static void free_title(void *data)
{
    g_array_unref(((Title *)data)->stacks);
    g_free(data);
}

static int compare_titles(const void *a, const void *b)
{
    int64_t left = (*(Title *const *)a)->first_seen_ms, right = (*(Title *const *)b)->first_seen_ms;
    return BT_COMPARE(left, right);
}

static GPtrArray *gather_titles(BtPalette *palette, const GPtrArray *stacks)
{
    GPtrArray *titles = g_ptr_array_new();

    for (guint i = 0; i < stacks->len; i++) {
        const BtStack *stack = stacks->pdata[i];
        for (guint j = 0; j < stack->bands->len; j++) {
            const BtBand *band = stack->bands->pdata[j];
            if (band->depth > 0)
                continue;
            Title *title = g_hash_table_lookup(palette->titles, band->key);
            if (!title) {
                title = g_new(Title, 1);
                *title = (Title){INT64_MAX, g_array_new(false, false, sizeof(guint))};
                g_hash_table_insert(palette->titles, band->key, title);
                g_ptr_array_add(titles, title);
            }
            title->first_seen_ms = MIN(title->first_seen_ms, band->first_seen_ms);
            g_array_append_val(title->stacks, i);
        }
    }
    g_ptr_array_sort(titles, compare_titles);
    return titles;
}

BtPalette *bt_palette_new(const GPtrArray *stacks)
{
    BtPalette *palette = g_new(BtPalette, 1);

    palette->titles = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_title);
    g_autoptr(GPtrArray) titles = gather_titles(palette, stacks);
    g_autofree guint64 *taken_in = g_new0(guint64, stacks->len);

    /* When the styles run out, titles that never share a chart share a style. */
    for (guint i = 0; i < titles->len; i++) {
        Title *title = titles->pdata[i];
        guint64 taken = 0;

        for (guint j = 0; j < title->stacks->len; j++)
            taken |= taken_in[g_array_index(title->stacks, guint, j)];
        title->style = bt_style_first_free((int)(i % BT_SECTION_STYLES), taken);
        for (guint j = 0; j < title->stacks->len; j++)
            taken_in[g_array_index(title->stacks, guint, j)] |= UINT64_C(1) << title->style;
    }
    return palette;
}

void bt_palette_free(BtPalette *palette)
{
    g_hash_table_unref(palette->titles);
    g_free(palette);
}

int bt_palette_style(const BtPalette *palette, const BtBand *band)
{
    return ((const Title *)g_hash_table_lookup(palette->titles, band->key))->style;
}
