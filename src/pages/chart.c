#include "pages/chart.h"

#include "base/text.h"
#include "pages/font.h"
#include "pages/labels.h"
#include "pages/notes.h"

enum {
    BELOW_PLOT = 62,
    LEGEND_HEADING = 28,
    LEGEND_ROW = 19,
    SWATCH = 13,
    TITLE_SIZE = 17,
    TEXT_SIZE = 12,
    COMMIT_LABEL_WIDTH = 88,
    WIDEST_LONE_COMMIT = 200,
    FLAG_SIZE = 12,
    DASH = 4,
    MIN_STEP = 8,
    MAX_TOOLTIPS = 400,
};

typedef struct {
    const char *name;
    double seconds, from; /* it is used for charts that are at least `from` seconds high */
} Unit;

static const Unit units[] = {
    {"hours", 3600, 3 * 3600}, {"minutes", 60, 5 * 60}, {"seconds", 1, 1}, {"milliseconds", 1e-3}};

/* Where the parts of a chart go. */
typedef struct {
    int width, margin;
    int plot_left, plot_top, plot_width, least_plot_height;
    int legend_left;
    int note_y, key_y; /* the baselines of the count of commits, and of the key to the marks */
} Frame;

/* A narrow chart has its legend below, and leaves its title to the page. */
static const Frame frames[] = {
    [BT_CHART_WIDE] = {1200, 20, 72, 96, 800, 300, 896, 50, 50},
    [BT_CHART_NARROW] = {360, 12, 44, 80, 278, 180, 12, 16, 36},
};

typedef struct {
    const BtLayers *layers;
    const Frame *frame;
    bool narrow;
    BtScene *scene;
    int plot_height, baseline;
    double left, slot; /* each point has a slot of this width, and stands in its middle */
    double tick, top;  /* seconds: between grid lines, and at the highest one */
    const Unit *unit;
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

/* Takes over `text`. */
static void add_text(Chart *chart, double x, double y, BtAlign align, BtInk ink, char *text)
{
    bt_scene_add(chart->scene, (BtShape){BT_SHAPE_TEXT, .box = {x, y}, .ink = ink, .align = align,
                                         .size = TEXT_SIZE, .text = text});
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

    for (chart->unit = units; highest < chart->unit->from;)
        chart->unit++;
    double rough = highest / chart->unit->seconds / 7;
    double power = pow(10, floor(log10(rough))), digit = rough / power;
    chart->tick = chart->unit->seconds * power *
                  (digit <= 1   ? 1
                   : digit <= 2 ? 2
                   : digit <= 5 ? 5
                                : 10);
    chart->top = chart->tick * ceil(highest / chart->tick);
}

static void add_time_axis(Chart *chart)
{
    add_box(chart, (BtBox){chart->frame->plot_left, chart->baseline, chart->frame->plot_width, 1},
            BT_INK_MUTED);
    if (chart->layers->count == 0)
        return;
    add_text(chart, chart->frame->margin, chart->frame->plot_top - 22, BT_ALIGN_START, BT_INK_MUTED,
             g_strdup(chart->unit->name));
    for (int i = 0; i <= lround(chart->top / chart->tick); i++) {
        double y = round(y_of(chart, i * chart->tick));
        char number[G_ASCII_DTOSTR_BUF_SIZE];

        g_ascii_formatd(number, sizeof number, "%.7g", i * chart->tick / chart->unit->seconds);
        if (i > 0)
            add_box(chart, (BtBox){chart->frame->plot_left, y, chart->frame->plot_width, 1},
                    BT_INK_GRID);
        add_text(chart, chart->frame->plot_left - 8, y + 4, BT_ALIGN_END, BT_INK_MUTED,
                 g_strdup(number));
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
        add_text(
            chart, chart->frame->plot_left + chart->frame->plot_width / 2.0,
            chart->frame->plot_top + chart->plot_height / 2.0 - 8, BT_ALIGN_MIDDLE, BT_INK_TEXT,
            g_strdup(cuts->len ? "No time was recorded."
                     : layers->point_count < layers->stack->points->len + layers->stack->dropped
                         ? "None of these builds passed."
                         : "Every build failed."));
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
                 bt_font_fit(label, TEXT_SIZE, COMMIT_LABEL_WIDTH - 12));
        add_text(chart, x, chart->baseline + 49, BT_ALIGN_MIDDLE, BT_INK_MUTED,
                 bt_time_format(build->start_ms, "%Y-%m-%d"));
    }
}

static void add_legend_row(Chart *chart, double y, const char *title, double seconds)
{
    const int left = chart->frame->legend_left + SWATCH + 7,
              right = chart->frame->width - chart->frame->margin;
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
    double top =
        chart->narrow ? chart->baseline + BELOW_PLOT + LEGEND_HEADING : chart->frame->plot_top;
    double y = top + 10;

    while (latest > 0 && !layers->points[latest].counts)
        latest--;
    if (layers->count == 0)
        return;
    g_autofree char *label = bt_build_label(layers->points[latest].build);
    g_autofree char *heading = g_strconcat("Total at ", label, NULL);
    add_legend_row(chart, top - 14, heading, layers->points[latest].seconds);
    add_box(chart,
            (BtBox){chart->frame->legend_left, top - 7,
                    chart->frame->width - chart->frame->margin - chart->frame->legend_left, 1},
            BT_INK_GRID);
    for (guint i = layers->count; i-- > 0; y += LEGEND_ROW) {
        const BtLayer *layer = &layers->at[i];
        BtBox swatch = {chart->frame->legend_left, y - SWATCH + 2, SWATCH, SWATCH};
        BtBox row = {chart->frame->legend_left, y - 14,
                     chart->frame->width - chart->frame->margin - chart->frame->legend_left,
                     LEGEND_ROW};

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

    if (!chart->narrow)
        bt_scene_add(chart->scene, (BtShape){BT_SHAPE_TEXT, .box = {chart->frame->margin, 30},
                                             .ink = BT_INK_TEXT, .size = TITLE_SIZE,
                                             .text = bt_font_fit(chart->scene->title, TITLE_SIZE,
                                                                 chart->frame->width -
                                                                     2 * chart->frame->margin)});
    guint all = stack->points->len + stack->dropped;
    if (layers->point_count < all)
        g_string_append_printf(note, "The last %u of ", layers->point_count);
    g_string_append_printf(note, "%u %s%s", all,
                           layers->points[layers->point_count - 1].point->commit ? "commit"
                                                                                 : "build",
                           all == 1 ? "" : "s");
    if (bt_nonempty(stack->branch_history->branch))
        g_string_append_printf(note, " on %s", stack->branch_history->branch);
    for (guint i = 0; i < layers->point_count; i++) {
        failed += bt_stack_point_failure(&layers->points[i]) != NULL;
        left_out += !layers->points[i].counts;
    }
    g_autofree char *failures = g_strdup_printf(
        "%u failed%s", failed, left_out && !chart->narrow ? ", left out of the trend" : "");
    char *fitted =
        bt_font_fit(note->str, TEXT_SIZE, chart->narrow ? 230 : chart->frame->plot_width / 2.0);
    double x = chart->frame->margin + bt_font_width(fitted, TEXT_SIZE) + 24,
           y = chart->frame->note_y;

    add_text(chart, chart->frame->margin, y, BT_ALIGN_START, BT_INK_MUTED, fitted);
    if (failed == 0)
        return;
    add_cross(chart, x, y - 4);
    add_text(chart, x + 10, y, BT_ALIGN_START, BT_INK_MUTED, g_steal_pointer(&failures));
}

/* Points too close together to be pointed at share a tooltip. */
static void add_tooltips(Chart *chart)
{
    const BtLayers *layers = chart->layers;
    guint stride = (layers->point_count + MAX_TOOLTIPS - 1) / MAX_TOOLTIPS;

    for (guint first = 0; first < layers->point_count; first += stride) {
        guint count = MIN(stride, layers->point_count - first), slowest = first;

        for (guint i = first + 1; i < first + count; i++)
            if (bt_layers_height(layers, i) > bt_layers_height(layers, slowest))
                slowest = i;
        const BtBuild *build = layers->points[slowest].build;
        char *url = bt_commit_link(layers->stack->job, build);
        BtBox box = {chart->left + chart->slot * first, chart->frame->plot_top, chart->slot * count,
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
    double x = floor(x_of(chart, mark->point)), y = chart->frame->plot_top - FLAG_SIZE + 2;
    double flag_x = x + (mark->paired ? FLAG_SIZE - 3 : 0) * (mark->slower ? -1 : 1);
    double ground = y_of(chart, bt_layers_height(chart->layers, mark->point));
    /* A line leads only to a change that is high enough to be seen. */
    bool visible = y_of(chart, mark->seconds) <= chart->baseline - MIN_STEP;
    BtBox box = {flag_x - FLAG_SIZE + 3, y - FLAG_SIZE + 2, 2 * FLAG_SIZE - 5, 2 * FLAG_SIZE - 4};

    add_flag(chart, flag_x + 0.5, y, ink);
    for (int top = chart->frame->plot_top - 2; visible && top < ground; top += 2 * DASH)
        add_box(chart, (BtBox){x, top, 1, fmin(DASH, ground - top)}, ink);
    bt_scene_add(chart->scene,
                 (BtShape){BT_SHAPE_TOOLTIP, .box = box, .text = g_strdup(mark->sentences->str),
                           .url = g_strdup(mark->url)});
}

static void add_changes(Chart *chart, const GPtrArray *changes)
{
    const double right = chart->frame->plot_left + chart->frame->plot_width,
                 y = chart->frame->key_y;
    g_autoptr(GArray) marks = bt_marks_new(chart->layers, changes);

    bool has_accepted = false;
    for (guint i = 0; i < marks->len; i++) {
        add_mark(chart, &g_array_index(marks, BtMark, i));
        has_accepted |= g_array_index(marks, BtMark, i).accepted;
    }
    if (has_accepted) {
        add_flag(chart, right - 210, y - 4, BT_INK_MUTED);
        add_text(chart, right - 200, y, BT_ALIGN_START, BT_INK_MUTED, g_strdup("accepted"));
    }
    if (marks->len == 0)
        return;
    add_flag(chart, right - 120, y - 4, BT_INK_SLOWER);
    add_text(chart, right - 110, y, BT_ALIGN_START, BT_INK_MUTED, g_strdup("slower"));
    add_flag(chart, right - 46, y - 4, BT_INK_FASTER);
    add_text(chart, right - 36, y, BT_ALIGN_START, BT_INK_MUTED, g_strdup("faster"));
}

static int plot_height(const BtLayers *layers, BtChartForm form)
{
    return MAX(frames[form].least_plot_height,
               form == BT_CHART_WIDE ? (int)layers->count * LEGEND_ROW : 0);
}

BtChartSize bt_chart_size(const BtLayers *layers, BtChartForm form)
{
    int height = frames[form].plot_top + plot_height(layers, form) + BELOW_PLOT;

    if (form == BT_CHART_NARROW && layers->count > 0)
        height += LEGEND_HEADING + (int)layers->count * LEGEND_ROW;
    return (BtChartSize){frames[form].width, height};
}

BtScene *bt_chart_lay_out(const BtLayers *layers, BtChartForm form, const char *title,
                          const GPtrArray *changes)
{
    const Frame *frame = &frames[form];
    BtChartSize size = bt_chart_size(layers, form);
    double width = layers->point_count == 1 ? WIDEST_LONE_COMMIT : frame->plot_width;
    Chart chart = {.layers = layers,
                   .frame = frame,
                   .narrow = form == BT_CHART_NARROW,
                   .scene = bt_scene_new(size.width, size.height, title),
                   .plot_height = plot_height(layers, form),
                   .baseline = frame->plot_top + plot_height(layers, form),
                   .left = frame->plot_left + (frame->plot_width - width) / 2,
                   .slot = width / layers->point_count};

    choose_scale(&chart);
    add_box(&chart, (BtBox){0, 0, size.width, size.height}, BT_INK_PAPER);
    add_heading(&chart);
    add_time_axis(&chart);
    add_areas(&chart);
    add_commit_axis(&chart);
    add_legend(&chart);
    /* The page shows a narrow chart as a plain image. */
    if (!chart.narrow)
        add_tooltips(&chart);
    add_changes(&chart, changes);
    return chart.scene;
}
