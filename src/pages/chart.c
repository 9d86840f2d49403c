#include "pages/chart.h"

#include "base/text.h"
#include "pages/font.h"
#include "pages/labels.h"
#include "pages/notes.h"

enum {
    MARGIN = 20,
    PLOT_LEFT = 72,
    PLOT_TOP = 96,
    PLOT_WIDTH = 800,
    LEAST_PLOT_HEIGHT = 300,
    BELOW_PLOT = 62,
    LEGEND_LEFT = PLOT_LEFT + PLOT_WIDTH + 24,
    LEGEND_ROW = 19,
    SWATCH = 13,
    TITLE_SIZE = 17,
    TEXT_SIZE = 12,
    COMMIT_LABEL_WIDTH = 88,
    WIDEST_LONE_COMMIT = 200,
    FLAG_SIZE = 12,
    DASH = 4,
    LEAST_STEP = 8,
    MOST_TOOLTIPS = 400,
};

typedef struct {
    const BtLayers *layers;
    BtScene *scene;
    int plot_height, baseline;
    double left, slot; /* each point has a slot of this width, and stands in its middle */
    double tick, top;  /* seconds: between grid lines, and at the highest one */
} Chart;

/* A vertical cut through the areas, at or between two points. A layer that both have is
 * interpolated. One that only one has keeps its height up to the middle and ends there, since a
 * slope down to zero would show times that nobody measured. */
typedef struct {
    double x;
    guint near, far;
    double seconds; /* of the layers stacked so far */
} Cut;

static double x_of(const Chart *chart, guint point)
{
    return chart->left + chart->slot * (point + 0.5);
}

static double y_of(const Chart *chart, double seconds)
{
    return chart->baseline - chart->plot_height * (seconds / chart->top);
}

/* Takes over `text`. The result is valid until the next shape is added. */
static BtShape *add_text(Chart *chart, double x, double y, BtAlign align, BtInk ink, char *text)
{
    bt_scene_add(chart->scene, (BtShape){BT_SHAPE_TEXT, .box = {x, y}, .ink = ink, .align = align,
                                         .size = TEXT_SIZE, .text = text});
    return &g_array_index(chart->scene->shapes, BtShape, chart->scene->shapes->len - 1);
}

static void add_box(Chart *chart, BtBox box, BtInk ink)
{
    bt_scene_add(chart->scene, (BtShape){BT_SHAPE_MARK, bt_corners_of_box(box), .ink = ink});
}

static void add_cross(Chart *chart, double x, double y)
{
    BtXy corners[] = {{0, -1.5}, {3, -4.5}, {4.5, -3}, {1.5, 0},  {4.5, 3},   {3, 4.5},
                      {0, 1.5},  {-3, 4.5}, {-4.5, 3}, {-1.5, 0}, {-4.5, -3}, {-3, -4.5}};

    for (size_t i = 0; i < G_N_ELEMENTS(corners); i++)
        corners[i] = (BtXy){corners[i].x + x, corners[i].y + y};
    bt_scene_add(chart->scene,
                 (BtShape){BT_SHAPE_MARK, bt_corners_new(corners, G_N_ELEMENTS(corners)),
                           .ink = BT_INK_FAILED});
}

static void choose_scale(Chart *chart)
{
    double highest = 0;

    for (guint i = 0; i < chart->layers->point_count; i++)
        highest = fmax(highest, bt_layers_height(chart->layers, i));
    highest = highest > 0 ? CLAMP(highest, 0.01, 1e300) : 1;

    double rough = highest / 7, power = pow(10, floor(log10(rough))), digit = rough / power;
    chart->tick = power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
    chart->top = chart->tick * ceil(highest / chart->tick);
}

static void add_seconds_axis(Chart *chart)
{
    add_box(chart, (BtBox){PLOT_LEFT, chart->baseline, PLOT_WIDTH, 1}, BT_INK_MUTED);
    if (chart->layers->count == 0)
        return;
    add_text(chart, MARGIN, PLOT_TOP - 22, BT_ALIGN_START, BT_INK_MUTED, g_strdup("seconds"))
        ->narrow = BT_NARROW_ENLARGED;
    for (int i = 0; i <= lround(chart->top / chart->tick); i++) {
        double y = round(y_of(chart, i * chart->tick));
        char number[G_ASCII_DTOSTR_BUF_SIZE];

        g_ascii_formatd(number, sizeof number, "%.7g", i * chart->tick);
        if (i > 0)
            add_box(chart, (BtBox){PLOT_LEFT, y, PLOT_WIDTH, 1}, BT_INK_GRID);
        add_text(chart, PLOT_LEFT - 8, y + 4, BT_ALIGN_END, BT_INK_MUTED, g_strdup(number))
            ->narrow = BT_NARROW_ENLARGED;
    }
}

static bool same_layers_ran(const BtLayers *layers, guint a, guint b)
{
    for (guint i = 0; i < layers->count; i++)
        if (!isnan(layers->at[i].seconds[a]) != !isnan(layers->at[i].seconds[b]))
            return false;
    return true;
}

static void add_cut(GArray *cuts, double x, guint near, guint far)
{
    g_array_append_vals(cuts, &(Cut){x, near, far}, 1);
}

static GArray *find_cuts(const Chart *chart)
{
    GArray *cuts = g_array_new(false, false, sizeof(Cut));
    guint previous = 0;

    for (guint i = 0; i < chart->layers->point_count; i++) {
        if (!chart->layers->points[i].counts)
            continue;
        if (cuts->len == 0) {
            add_cut(cuts, x_of(chart, i) - chart->slot / 2, i, i);
        } else if (!same_layers_ran(chart->layers, previous, i)) {
            double middle = (x_of(chart, previous) + x_of(chart, i)) / 2;
            add_cut(cuts, middle, previous, i);
            add_cut(cuts, middle, i, previous);
        }
        add_cut(cuts, x_of(chart, i), i, i);
        previous = i;
    }
    if (cuts->len > 0)
        add_cut(cuts, x_of(chart, previous) + chart->slot / 2, previous, previous);
    return cuts;
}

/* Areas are painted from the top one down, each reaching below its lower edge to be covered by
 * the next. That leaves no seams, and halves the corners. */
static void add_areas(Chart *chart)
{
    const BtLayers *layers = chart->layers;
    g_autoptr(GArray) cuts = find_cuts(chart);
    GArray *outlines[BT_STYLES];

    if (cuts->len == 0 || layers->count == 0) {
        add_text(chart, PLOT_LEFT + PLOT_WIDTH / 2.0, PLOT_TOP + chart->plot_height / 2.0 - 8,
                 BT_ALIGN_MIDDLE, BT_INK_TEXT,
                 g_strdup(cuts->len ? "No time was recorded." : "Every build failed."));
        return;
    }
    for (guint i = 0; i < layers->count; i++) {
        double lowest = INFINITY;

        outlines[i] = g_array_sized_new(false, false, sizeof(BtXy), cuts->len + 2);
        for (guint j = 0; j < cuts->len; j++) {
            Cut *cut = &g_array_index(cuts, Cut, j);
            double near = layers->at[i].seconds[cut->near], far = layers->at[i].seconds[cut->far];

            lowest = fmin(lowest, cut->seconds);
            if (!isnan(near))
                cut->seconds += isnan(far) ? near : near / 2 + far / 2;
            g_array_append_vals(outlines[i], &(BtXy){cut->x, y_of(chart, cut->seconds)}, 1);
        }
        double floor_y = fmin(ceil(y_of(chart, lowest)) + 1, chart->baseline);
        BtXy foot[] = {{g_array_index(cuts, Cut, cuts->len - 1).x, floor_y},
                       {g_array_index(cuts, Cut, 0).x, floor_y}};
        g_array_append_vals(outlines[i], foot, G_N_ELEMENTS(foot));
    }
    for (guint i = layers->count; i-- > 0;)
        bt_scene_add(chart->scene,
                     (BtShape){BT_SHAPE_AREA, outlines[i], .style = layers->at[i].style});
}

/* Labels are counted back from the newest commit, so that it always has one. */
static void add_commit_axis(Chart *chart)
{
    const BtLayers *layers = chart->layers;
    guint stride = (guint)ceil(COMMIT_LABEL_WIDTH / chart->slot);
    bool crowded = chart->slot * stride < 2 * COMMIT_LABEL_WIDTH;

    for (guint i = 0; i < layers->point_count; i++) {
        const BtBuild *build = layers->points[i].build;
        double x = x_of(chart, i);

        if (bt_stack_point_failure(&layers->points[i]))
            add_cross(chart, x, chart->baseline + 11);
        guint age = layers->point_count - 1 - i;
        if (age % stride != 0)
            continue;
        g_autofree char *label = bt_build_label(build);
        add_box(chart, (BtBox){floor(x), chart->baseline, 1, 5}, BT_INK_MUTED);
        add_text(chart, x, chart->baseline + 33, BT_ALIGN_MIDDLE, BT_INK_TEXT,
                 bt_font_fit(label, TEXT_SIZE, COMMIT_LABEL_WIDTH))
            ->narrow = crowded && age / stride % 2 ? BT_NARROW_HIDDEN : BT_NARROW_ENLARGED;
        add_text(chart, x, chart->baseline + 49, BT_ALIGN_MIDDLE, BT_INK_MUTED,
                 bt_time_format(build->start_ms, "%Y-%m-%d"))
            ->narrow = BT_NARROW_HIDDEN;
    }
}

static void add_legend_row(Chart *chart, double y, const char *title, double seconds)
{
    const int left = LEGEND_LEFT + SWATCH + 7, right = BT_CHART_WIDTH - MARGIN;
    GString *value = g_string_new(isnan(seconds) ? "–" : "");

    if (!isnan(seconds))
        bt_append_duration(value, seconds);
    double room = right - left - bt_font_width(value->str, TEXT_SIZE) - 10;
    add_text(chart, left, y, BT_ALIGN_START, BT_INK_TEXT, bt_font_fit(title, TEXT_SIZE, room));
    add_text(chart, right, y, BT_ALIGN_END, BT_INK_MUTED, g_string_free(value, false));
}

/* In the order of the stack, with the newest values. */
static void add_legend(Chart *chart)
{
    const BtLayers *layers = chart->layers;
    guint latest = layers->point_count - 1;
    double y = PLOT_TOP + 10;

    while (latest > 0 && !layers->points[latest].counts)
        latest--;
    if (layers->count == 0)
        return;
    g_autofree char *label = bt_build_label(layers->points[latest].build);
    g_autofree char *heading = g_strconcat("Total at ", label, NULL);
    add_legend_row(chart, PLOT_TOP - 14, heading, layers->points[latest].seconds);
    add_box(chart, (BtBox){LEGEND_LEFT, PLOT_TOP - 7, BT_CHART_WIDTH - MARGIN - LEGEND_LEFT, 1},
            BT_INK_GRID);
    for (guint i = layers->count; i-- > 0; y += LEGEND_ROW) {
        const BtLayer *layer = &layers->at[i];
        BtBox swatch = {LEGEND_LEFT, y - SWATCH + 2, SWATCH, SWATCH};
        BtBox row = {LEGEND_LEFT, y - 14, BT_CHART_WIDTH - MARGIN - LEGEND_LEFT, LEGEND_ROW};

        bt_scene_add(chart->scene,
                     (BtShape){BT_SHAPE_AREA, bt_corners_of_box(swatch), .style = layer->style});
        add_legend_row(chart, y, layer->title, layer->seconds[latest]);
        bt_scene_add(chart->scene,
                     (BtShape){BT_SHAPE_TOOLTIP, .box = row, .text = g_strdup(layer->title)});
    }
}

static void add_heading(Chart *chart)
{
    const BtLayers *layers = chart->layers;
    const BtStack *stack = layers->stack;
    g_autoptr(GString) note = g_string_new(NULL);
    guint failed = 0, left_out = 0;

    bt_scene_add(chart->scene, (BtShape){BT_SHAPE_TEXT, .box = {MARGIN, 30}, .ink = BT_INK_TEXT,
                                         .size = TITLE_SIZE,
                                         .text = bt_font_fit(chart->scene->title, TITLE_SIZE,
                                                             BT_CHART_WIDTH - 2 * MARGIN)});
    guint all = stack->points->len + stack->dropped;
    if (layers->point_count < all)
        g_string_append_printf(note, "The last %u of ", layers->point_count);
    g_string_append_printf(note, "%u %s%s", all,
                           layers->points[layers->point_count - 1].point->commit ? "commit"
                                                                                 : "build",
                           all == 1 ? "" : "s");
    if (bt_nonempty(stack->line->branch))
        g_string_append_printf(note, " on %s", stack->line->branch);
    char *fitted = bt_font_fit(note->str, TEXT_SIZE, PLOT_WIDTH / 2.0);
    double x = MARGIN + bt_font_width(fitted, TEXT_SIZE) + 24;
    add_text(chart, MARGIN, 50, BT_ALIGN_START, BT_INK_MUTED, fitted);

    for (guint i = 0; i < layers->point_count; i++) {
        failed += bt_stack_point_failure(&layers->points[i]) != NULL;
        left_out += !layers->points[i].counts;
    }
    if (failed == 0)
        return;
    add_cross(chart, x, 46);
    add_text(chart, x + 10, 50, BT_ALIGN_START, BT_INK_MUTED,
             g_strdup_printf("%u failed%s", failed, left_out ? ", left out of the trend" : ""));
}

/* Points too close together to be pointed at share a tooltip. */
static void add_tooltips(Chart *chart)
{
    const BtLayers *layers = chart->layers;
    guint stride = (layers->point_count + MOST_TOOLTIPS - 1) / MOST_TOOLTIPS;

    for (guint first = 0; first < layers->point_count; first += stride) {
        guint count = MIN(stride, layers->point_count - first), slowest = first;

        for (guint i = first + 1; i < first + count; i++)
            if (bt_layers_height(layers, i) > bt_layers_height(layers, slowest))
                slowest = i;
        const BtBuild *build = layers->points[slowest].build;
        char *url = bt_commit_link(layers->stack->job, build);
        BtBox box = {chart->left + chart->slot * first, PLOT_TOP, chart->slot * count,
                     chart->plot_height + 18};
        bt_scene_add(chart->scene, (BtShape){BT_SHAPE_TOOLTIP, .box = box,
                                             .text = bt_describe_point(layers, slowest, count),
                                             .url = url ? url : bt_web_link(build->url)});
    }
}

/* A triangle that points up for slower, and down for faster. An accepted one is grey and hollow. */
static void add_flag(Chart *chart, double x, double y, BtInk ink)
{
    double half = FLAG_SIZE / 2.0, rise = ink == BT_INK_FASTER ? 1 - half : half - 1;
    BtXy corners[] = {{x, y - rise}, {x + half, y + rise}, {x - half, y + rise}};
    BtXy hole[] = {
        {x, y - rise + 3}, {x + half - 2.5, y + rise - 1.5}, {x - half + 2.5, y + rise - 1.5}};

    bt_scene_add(
        chart->scene,
        (BtShape){BT_SHAPE_MARK, bt_corners_new(corners, G_N_ELEMENTS(corners)), .ink = ink});
    if (ink == BT_INK_MUTED)
        bt_scene_add(chart->scene,
                     (BtShape){BT_SHAPE_MARK, bt_corners_new(hole, G_N_ELEMENTS(hole)),
                               .ink = BT_INK_PAPER});
}

static void add_mark(Chart *chart, const BtMark *mark)
{
    BtInk ink = mark->accepted ? BT_INK_MUTED : mark->slower ? BT_INK_SLOWER : BT_INK_FASTER;
    double x = floor(x_of(chart, mark->point)), y = PLOT_TOP - FLAG_SIZE + 2;
    double flag_x = x + (mark->paired ? FLAG_SIZE - 3 : 0) * (mark->slower ? -1 : 1);
    double ground = y_of(chart, bt_layers_height(chart->layers, mark->point));
    /* A line leads only to a change that is high enough to be seen. */
    bool visible = y_of(chart, mark->seconds) <= chart->baseline - LEAST_STEP;
    BtBox box = {flag_x - FLAG_SIZE + 3, y - FLAG_SIZE + 2, 2 * FLAG_SIZE - 5, 2 * FLAG_SIZE - 4};

    add_flag(chart, flag_x + 0.5, y, ink);
    for (int top = PLOT_TOP - 2; visible && top < ground; top += 2 * DASH)
        add_box(chart, (BtBox){x, top, 1, fmin(DASH, ground - top)}, ink);
    bt_scene_add(chart->scene,
                 (BtShape){BT_SHAPE_TOOLTIP, .box = box, .text = g_strdup(mark->sentences->str),
                           .url = g_strdup(mark->url)});
}

static void add_changes(Chart *chart, const GPtrArray *changes)
{
    const double right = PLOT_LEFT + PLOT_WIDTH;
    g_autoptr(GArray) marks = bt_marks_new(chart->layers, changes);

    bool has_accepted = false;
    for (guint i = 0; i < marks->len; i++) {
        add_mark(chart, &g_array_index(marks, BtMark, i));
        has_accepted |= g_array_index(marks, BtMark, i).accepted;
    }
    if (has_accepted) {
        add_flag(chart, right - 210, 46, BT_INK_MUTED);
        add_text(chart, right - 200, 50, BT_ALIGN_START, BT_INK_MUTED, g_strdup("accepted"));
    }
    if (marks->len == 0)
        return;
    add_flag(chart, right - 120, 46, BT_INK_SLOWER);
    add_text(chart, right - 110, 50, BT_ALIGN_START, BT_INK_MUTED, g_strdup("slower"));
    add_flag(chart, right - 46, 46, BT_INK_FASTER);
    add_text(chart, right - 36, 50, BT_ALIGN_START, BT_INK_MUTED, g_strdup("faster"));
}

int bt_chart_height(const BtLayers *layers)
{
    return PLOT_TOP + MAX(LEAST_PLOT_HEIGHT, (int)layers->count * LEGEND_ROW) + BELOW_PLOT;
}

BtScene *bt_chart_lay_out(const BtLayers *layers, const char *title, const GPtrArray *changes)
{
    int height = bt_chart_height(layers);
    double width = layers->point_count == 1 ? WIDEST_LONE_COMMIT : PLOT_WIDTH;
    Chart chart = {.layers = layers,
                   .scene = bt_scene_new(BT_CHART_WIDTH, height, title),
                   .plot_height = height - PLOT_TOP - BELOW_PLOT,
                   .baseline = height - BELOW_PLOT,
                   .left = PLOT_LEFT + (PLOT_WIDTH - width) / 2,
                   .slot = width / layers->point_count};

    choose_scale(&chart);
    add_box(&chart, (BtBox){0, 0, BT_CHART_WIDTH, height}, BT_INK_PAPER);
    add_heading(&chart);
    add_seconds_axis(&chart);
    add_areas(&chart);
    add_commit_axis(&chart);
    add_legend(&chart);
    add_tooltips(&chart);
    add_changes(&chart, changes);
    return chart.scene;
}
