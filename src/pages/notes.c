#include "pages/notes.h"

#include "base/text.h"
#include "pages/labels.h"
#include "views/changes/findings.h"

enum { TOOLTIP_TITLE_LENGTH = 72 };

static void append_tooltip_line(GString *out, const char *title, double seconds)
{
    if (isnan(seconds))
        return;
    g_autofree char *shortened = bt_text_shorten(title, TOOLTIP_TITLE_LENGTH);
    g_string_append(g_string_append(g_string_append_c(out, '\n'), shortened), ": ");
    bt_append_duration(out, seconds);
}

char *bt_describe_point(const BtLayers *layers, guint index, guint among)
{
    const BtStackPoint *point = &layers->points[index];
    g_autofree char *label = bt_build_label(point->build);
    GString *out = g_string_new(label);

    bt_append_time(g_string_append(out, ", run "), point->build->start_ms / 1000 * 1000);
    if (among > 1)
        g_string_append_printf(out, " (the slowest of %u here)", among);
    if (bt_nonempty(point->build->subject)) {
        g_autofree char *subject = bt_text_shorten(point->build->subject, TOOLTIP_TITLE_LENGTH);
        g_string_append(g_string_append_c(out, '\n'), subject);
    }
    if (bt_stack_point_failure(point))
        g_string_append(out, point->build->failed ? "\nFailed" : "\nA later run failed");
    append_tooltip_line(out, "Total", point->seconds);
    for (guint i = layers->count; i-- > 0;)
        append_tooltip_line(out, layers->at[i].title, layers->at[i].seconds[index]);
    return g_string_free(out, false);
}

static bool find_build(const BtLayers *layers, int64_t build_id, guint *point)
{
    for (*point = 0; *point < layers->point_count; ++*point) {
        const GPtrArray *builds = layers->points[*point].point->builds;
        for (guint i = 0; i < builds->len; i++)
            if (((const BtBuild *)builds->pdata[i])->id == build_id)
                return true;
    }
    return false;
}

static void clear_mark(void *mark)
{
    g_string_free(((BtMark *)mark)->sentences, true);
}

static BtMark *mark_at(GArray *marks, guint point, bool slower, const char *url)
{
    BtMark fresh = {point, slower, .accepted = true, .url = url};

    for (guint i = 0; i < marks->len; i++) {
        BtMark *mark = &g_array_index(marks, BtMark, i);
        if (mark->point == point && mark->slower == slower)
            return mark;
        if (mark->point == point)
            mark->paired = fresh.paired = true;
    }
    fresh.sentences = g_string_new(NULL);
    g_array_append_val(marks, fresh);
    return &g_array_index(marks, BtMark, marks->len - 1);
}

GArray *bt_marks_new(const BtLayers *layers, const GPtrArray *changes)
{
    GArray *marks = g_array_new(false, false, sizeof(BtMark));

    g_array_set_clear_func(marks, clear_mark);
    for (guint i = 0, point; i < changes->len; i++) {
        const BtFindingRow *change = changes->pdata[i];
        if (!find_build(layers, change->build_id, &point))
            continue;
        double delta = bt_delta(change->before, change->after);
        BtMark *mark = mark_at(marks, point, delta > 0, change->url);

        g_string_append(mark->sentences, mark->sentences->len ? "\n" : "");
        g_string_append(mark->sentences, change->explanation);
        if (change->accepted)
            g_string_append_printf(mark->sentences, " Accepted: %s", change->accepted);
        mark->accepted &= change->accepted != NULL;
        if (!change->summed && (change->kind == BT_STEP_BUILD || change->kind == BT_STEP_SECTION))
            mark->seconds = fmax(mark->seconds, fabs(delta));
    }
    return marks;
}
