#include "pages/latest.h"

#include "base/text.h"
#include "pages/scene.h"

/* A smaller change is shown without colour, as runs differ by that much anyway. */
#define NOTABLE_RATIO 0.05
#define NOTABLE_SECONDS 1.0

typedef struct Row Row;
struct Row {
    const BtStackCell *before, *after;
    Row *first_child, *next_sibling;
};

typedef struct {
    GString *out;
    const BtLayers *layers;
    bool compared;
} Table;

void bt_append_seconds_cell(GString *out, double seconds)
{
    g_string_append(out, "<td class=\"number\">");
    if (isnan(seconds))
        g_string_append(out, "–");
    else
        bt_append_duration(out, seconds);
}

void bt_append_change_cell(GString *out, double before, double after)
{
    double change = round((after - before) * 1000) / 1000;

    if (isnan(change) || change == 0) {
        g_string_append_printf(out, "<td class=\"number quiet\">%s\n", change == 0 ? "same" : "–");
        return;
    }
    bool notable = fabs(change) >= fmax(NOTABLE_SECONDS, before * NOTABLE_RATIO);
    const char *sign = change > 0 ? "+" : "−", *verdict = change > 0 ? "slower" : "faster";

    g_string_append_printf(out, "<td class=\"number %s\">%s", notable ? verdict : "quiet", sign);
    bt_append_duration(out, fabs(change));
    if (before > 0) {
        g_string_append_printf(out, " <small>%s", sign);
        bt_append_double(out, round(fabs(change) / before * 1000) / 10);
        g_string_append(out, "%</small>");
    }
    g_string_append_c(out, '\n');
}

static void append_values(const Table *table, double before, double after)
{
    bt_append_seconds_cell(table->out, before);
    bt_append_seconds_cell(table->out, after);
    if (table->compared && !isnan(before) != !isnan(after))
        g_string_append_printf(table->out, "<td class=\"number quiet\">%s\n",
                               isnan(before) ? "new" : "did not run");
    else
        bt_append_change_cell(table->out, before, after);
}

static int style_of(const BtLayers *layers, const BtBand *band)
{
    for (guint i = 0; i < layers->count; i++)
        if (layers->at[i].band == band)
            return layers->at[i].style;
    return BT_STYLE_FOLDED;
}

static void append_rows(const Table *table, const Row *row, int indent)
{
    GString *out = table->out;

    for (; row; row = row->next_sibling) {
        const BtBand *band = (row->after ? row->after : row->before)->band;

        if (band->depth == 0) {
            g_string_append(out, "<tr><th scope=\"row\">");
            bt_append_svg_swatch(out, style_of(table->layers, band));
        } else {
            g_string_append_printf(out,
                                   "<tr class=\"nested\"><th scope=\"row\" style=\"--depth:%d\">",
                                   MAX(indent, 1));
        }
        /* A section whose parent has no row is named in full. */
        bt_append_html(out, indent > 0 ? band->title : band->key);
        if (row->after && row->after->runs > 1)
            g_string_append_printf(out, " <small>%d runs</small>", row->after->runs);
        if (row->after && row->after->incomplete)
            g_string_append(out, " <span class=\"badge\">unfinished</span>");
        append_values(table, row->before ? row->before->seconds : NAN,
                      row->after ? row->after->seconds : NAN);
        append_rows(table, row->first_child, indent + 1);
    }
}

/* Fills in `rows`, by band, and returns the first one at the top. */
static Row *build_tree(Row *rows, const GPtrArray *bands, const BtStackPoint *previous,
                       const BtStackPoint *latest)
{
    Row *top = NULL;

    for (guint i = 0; previous && i < previous->cells->len; i++) {
        const BtStackCell *cell = &g_array_index(previous->cells, BtStackCell, i);
        rows[cell->band->index].before = cell;
    }
    for (guint i = 0; i < latest->cells->len; i++) {
        const BtStackCell *cell = &g_array_index(latest->cells, BtStackCell, i);
        rows[cell->band->index].after = cell;
    }
    for (guint i = bands->len; i-- > 0;) {
        const BtBand *band = bands->pdata[i];
        Row *parent = band->parent ? &rows[band->parent->index] : NULL;
        Row **first = parent && (parent->before || parent->after) ? &parent->first_child : &top;

        if (rows[i].before || rows[i].after) {
            rows[i].next_sibling = *first;
            *first = &rows[i];
        }
    }
    return top;
}

void bt_append_latest_table(GString *out, const BtLayers *layers, const BtStackPoint *previous,
                            const BtStackPoint *latest)
{
    const GPtrArray *bands = layers->stack->bands;
    g_autofree Row *rows = g_new0(Row, bands->len + 1);
    Table table = {out, layers, previous != NULL};

    g_string_append(out, "<table class=\"latest\"><thead><tr><th>Section"
                         "<th class=\"number\">Previous<th class=\"number\">Latest"
                         "<th class=\"number\">Change<tbody>\n");
    append_rows(&table, build_tree(rows, bands, previous, latest), 0);
    if (latest->outside > 0 || (previous && previous->outside > 0)) {
        bt_append_svg_swatch(g_string_append(out, "<tr><th scope=\"row\">"), BT_STYLE_OUTSIDE);
        g_string_append(out, BT_OUTSIDE_TITLE);
        append_values(&table, previous ? previous->outside : NAN, latest->outside);
    }
    g_string_append(out, "<tfoot><tr><th scope=\"row\">Total");
    append_values(&table, previous ? previous->seconds : NAN, latest->seconds);
    g_string_append(out, "</table>\n");
}
