#include "pages/latest.h"

#include "base/text.h"
#include "pages/labels.h"
#include "pages/regressions.h"
#include "pages/rows.h"
#include "pages/scene.h"

#include <inttypes.h>

typedef struct Row Row;
struct Row {
    const BtStackCell *before, *after;
    Row *first_child, *next_sibling;
};

typedef struct {
    GString *out;
    const BtSiteJob *job;
    const BtStackPoint *previous, *latest; /* either may be NULL */
} Table;

typedef struct {
    double before, after, delta; /* NAN if absent */
    const char *cause, *basis;   /* NULL within noise */
} Figures;

static Table table_of(GString *out, const BtSiteJob *job)
{
    const BtStack *stack = job->layers->stack;
    const BtStackPoint *latest = bt_stack_latest(stack, NULL);

    return (Table){out, job, latest ? bt_stack_latest(stack, latest) : NULL, latest};
}

json_t *bt_compare_latest(BtStore *store, const BtStack *stack, GError **error)
{
    const BtStackPoint *latest = bt_stack_latest(stack, NULL);
    const BtStackPoint *previous = latest ? bt_stack_latest(stack, latest) : NULL;

    if (!previous)
        return json_array();
    g_autofree char *base = g_strdup_printf("%" PRId64, previous->build->id);
    g_autofree char *build = g_strdup_printf("%" PRId64, latest->build->id);
    return bt_view_rows(
        store, "compare",
        BT_CHOICES("base", base, "build", build, "step", "build", "step", "section"), NULL, error);
}

static double number_of(const json_t *row, const char *column)
{
    const json_t *cell = json_object_get(row, column);

    return json_is_number(cell) ? json_number_value(cell) : NAN;
}

static const json_t *find_row(const Table *table, const char *step, const char *key)
{
    size_t index;
    const json_t *row;

    json_array_foreach(table->job->comparison, index, row)
    {
        if (bt_equal(bt_json_text(row, "step"), step) &&
            bt_equal(bt_or(bt_json_text(row, "key"), ""), key))
            return row;
    }
    return NULL;
}

/* Those of `compare`. What it has no row for, such as a nested section, gets no cause. */
static Figures figures_of(const Table *table, const char *step, const char *key, double before,
                          double after)
{
    const json_t *row = find_row(table, step, key);

    if (row)
        return (Figures){number_of(row, "before"), number_of(row, "after"), number_of(row, "delta"),
                         bt_json_text(row, "cause"), bt_json_text(row, "basis")};
    bool passed = table->previous && !table->previous->build->failed &&
                  !table->latest->build->failed && !table->previous->build->lost_records &&
                  !table->latest->build->lost_records;
    return (Figures){before, after, passed ? round((after - before) * 1000) / 1000 : NAN};
}

static Figures figures_of_build(const Table *table)
{
    return figures_of(table, "build", "", table->previous ? table->previous->seconds : NAN,
                      table->latest ? table->latest->seconds : NAN);
}

static void append_seconds(GString *out, double seconds)
{
    g_string_append(out, "<td class=\"number\">");
    if (isnan(seconds))
        g_string_append(out, "–");
    else
        bt_append_duration(out, seconds);
}

static void append_delta(GString *out, Figures it)
{
    if (isnan(it.delta) || it.delta == 0) {
        g_string_append_printf(out, "<td class=\"number quiet\">%s", it.delta == 0 ? "same" : "–");
        return;
    }
    const char *sign = it.delta > 0 ? "+" : "−", *verdict = it.delta > 0 ? "slower" : "faster";

    g_string_append_printf(out, "<td class=\"number %s\">%s", it.cause ? verdict : "quiet", sign);
    bt_append_duration(out, fabs(it.delta));
    if (it.before > 0 && !isnan(it.after)) {
        g_string_append_printf(out, " <small>%s", sign);
        bt_append_double(out, round(fabs(it.delta) / it.before * 1000) / 10);
        g_string_append(out, "%</small>");
    }
}

static void append_cause(GString *out, Figures it)
{
    g_string_append(out, "<td class=\"cause\">");
    if (it.cause)
        bt_append_html(out, it.cause);
    if (it.cause && it.basis)
        bt_append_element(g_string_append_c(out, ' '), "small", it.basis);
    g_string_append_c(out, '\n');
}

static void append_outcome(GString *out, Figures it)
{
    append_seconds(out, it.after);
    append_delta(out, it);
    append_cause(out, it);
}

static void append_figures(GString *out, Figures it)
{
    append_seconds(out, it.before);
    append_outcome(out, it);
}

static void append_regression(GString *out, const BtFindingRow *finding, guint others)
{
    g_autofree char *since = finding->commit
                                 ? bt_commit_shorten(finding->commit, BT_DIGITS_IN_TABLES)
                                 : bt_time_format(finding->start_ms, "%Y-%m-%d");

    g_string_append(out, "<td class=\"number slower\">+");
    bt_append_duration(out, bt_delta(finding->before, finding->after));
    g_string_append_printf(out, " <small class=\"since\">%ssince ",
                           finding->summed ? "summed, " : "");
    bt_append_html(out, since);
    if (others > 0)
        g_string_append_printf(out, ", and %u more", others);
    g_string_append(out, "</small>");
    append_cause(out, (Figures){.cause = bt_cause_names[finding->cause], .basis = finding->basis});
}

void bt_append_latest_cells(GString *out, const BtSiteJob *job)
{
    Table table = table_of(out, job);
    Figures figures = figures_of_build(&table);
    guint count = 0;
    const BtFindingRow *regression = bt_largest_regression(job, &count);

    if (regression) {
        append_seconds(out, figures.after);
        append_regression(out, regression, count - 1);
    } else if (job->health.failing) {
        /* The difference between two older commits would read as today's. */
        append_outcome(out, (Figures){NAN, figures.after, NAN});
    } else {
        append_outcome(out, figures);
    }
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

        /* `compare` has a renamed section under its new name only. */
        if (band->depth == 0 && !row->after && table->previous->build->sections > 0 &&
            !find_row(table, "section", band->key))
            continue;
        if (band->depth == 0) {
            g_string_append(out, "<tr><th scope=\"row\">");
            bt_append_svg_swatch(out, style_of(table->job->layers, band));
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
        append_figures(out, figures_of(table, "section", band->key,
                                       row->before ? row->before->seconds : NAN,
                                       row->after ? row->after->seconds : NAN));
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

void bt_append_latest_table(GString *out, const BtSiteJob *job)
{
    const GPtrArray *bands = job->layers->stack->bands;
    g_autofree Row *rows = g_new0(Row, bands->len + 1);
    Table table = table_of(out, job);
    const BtStackPoint *previous = table.previous, *latest = table.latest;

    if (!latest)
        return;
    g_string_append(out, "<table class=\"latest\"><thead><tr><th>Section"
                         "<th class=\"number\">Previous<th class=\"number\">Latest"
                         "<th class=\"number\">Change<th>Cause<tbody>\n");
    append_rows(&table, build_tree(rows, bands, previous, latest), 0);
    if (latest->outside > 0 || (previous && previous->outside > 0)) {
        bt_append_svg_swatch(g_string_append(out, "<tr><th scope=\"row\">"), BT_STYLE_OUTSIDE);
        g_string_append(out, BT_OUTSIDE_TITLE);
        append_figures(out, figures_of(&table, "section", "(outside sections)",
                                       previous ? previous->outside : NAN, latest->outside));
    }
    g_string_append(out, "<tfoot><tr><th scope=\"row\">Total");
    append_figures(out, figures_of_build(&table));
    g_string_append(out, "</table>\n");
}
