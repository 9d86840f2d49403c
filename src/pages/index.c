#include "pages/index.h"

#include "base/embedded.h"
#include "base/text.h"
#include "pages/chart.h"
#include "pages/feed.h"
#include "pages/labels.h"
#include "pages/latest.h"
#include "pages/regressions.h"
#include "pages/web.h"

BT_DECLARE_EMBEDDED(bt_embedded_site_css);

static void append_commit(GString *out, const BtJob *job, const BtBuild *build)
{
    g_autofree char *url = bt_commit_link(job, build);
    g_autofree char *label = bt_build_label(build);

    bt_append_link(g_string_append(out, "<code>"), url, label);
    g_string_append(out, "</code>");
}

static void append_run(GString *out, const BtJob *job, const BtBuild *build)
{
    g_autofree char *url = bt_web_link(build->url);
    g_autofree char *start = bt_time_format(build->start_ms, "%Y-%m-%d %H:%M UTC");

    append_commit(out, job, build);
    if (bt_nonempty(build->subject))
        bt_append_element(g_string_append_c(out, ' '), "q", build->subject);
    g_string_append_printf(out, " · %s", start);
    if (bt_nonempty(build->spec))
        bt_append_element(g_string_append(out, " · "), "code", build->spec);
    if (bt_nonempty(build->pipeline_id))
        bt_append_html(g_string_append(out, " · pipeline "), build->pipeline_id);
    if (url)
        bt_append_link(g_string_append(out, " · "), url, "job log");
    bt_append_failed_tests(out, build->tests_failed);
}

static const BtBuild *newest_failure(const BtStack *stack)
{
    return bt_stack_point_failure(bt_stack_point(stack, stack->points->len - 1));
}

static void append_overview(GString *out, const BtSiteJob *jobs, guint count)
{
    g_string_append(out,
                    "<section><table class=\"overview\"><thead><tr><th>Job<th>Commit"
                    "<th class=\"number\">Latest<th class=\"number\">Change<th>Cause<tbody>\n");
    for (guint i = 0; i < count; i++) {
        const BtStack *stack = jobs[i].layers->stack;
        const BtStackPoint *latest = bt_stack_latest(stack, NULL);
        g_autofree char *anchor = g_strconcat("#", jobs[i].slug, NULL);

        bt_append_link(g_string_append(out, "<tr><th scope=\"row\">"), anchor, jobs[i].label);
        if (jobs[i].state != BT_JOB_ACTIVE)
            g_string_append_printf(out, " <span class=\"badge quiet\">%s</span>",
                                   bt_job_state_names[jobs[i].state]);
        if (bt_largest_regression(&jobs[i], NULL))
            g_string_append(out, " <span class=\"badge\">regressed</span>");
        else if (jobs[i].health.too_short)
            g_string_append(out, " <span class=\"badge quiet\">too little history</span>");
        if (jobs[i].health.failing) {
            bt_append_failing(g_string_append(out, " <span class=\"badge\">"), jobs[i].health);
            g_string_append(out, "</span>");
        }
        bt_append_failed_tests(out, jobs[i].health.tests_failed);
        g_string_append(out, "<td>");
        if (latest)
            append_commit(out, stack->job, latest->build);
        bt_append_latest_cells(out, &jobs[i]);
    }
    g_string_append(out,
                    "</table><p class=\"files\">Change is the largest regression of a job that has "
                    "one, and otherwise the difference from the commit before.</p></section>\n");
}

static void append_failure(GString *out, const BtSiteJob *job, const BtBuild *build)
{
    bt_append_failing(g_string_append(out, "<p class=\"failure\"><strong>The "), job->health);
    if (job->health.failing > 1)
        g_string_append(out, ", the newest");
    if (bt_known(build->exit_code) && build->exit_code != 0)
        g_string_append_printf(out, " with exit code %" G_GINT64_FORMAT, build->exit_code);
    append_run(g_string_append(out, ":</strong> "), job->layers->stack->job, build);
    g_string_append(out, "</p>\n");
}

/* Unlike <img>, an <object> keeps the chart's tooltips and links. */
static void append_chart(GString *out, const BtSiteJob *job)
{
    BtChartSize wide = bt_chart_size(job->layers, BT_CHART_WIDE);
    BtChartSize narrow = bt_chart_size(job->layers, BT_CHART_NARROW);

    g_string_append_printf(out,
                           "<div class=\"chart\"><object type=\"image/svg+xml\" data=\"%s.svg\" "
                           "style=\"aspect-ratio:%d/%d\" aria-label=\"Time for each commit\">"
                           "<img src=\"%s.png\" loading=\"lazy\" alt=\"Time for each commit of ",
                           job->slug, wide.width, wide.height, job->slug);
    bt_append_html(out, job->label);
    g_string_append_printf(out,
                           "\"></object></div><img class=\"narrow\" src=\"" BT_NARROW_FOLDER
                           "/%s.svg"
                           "\" width=\"%d\" height=\"%d\" loading=\"lazy\" "
                           "alt=\"Time for each commit\">\n",
                           job->slug, narrow.width, narrow.height);
}

static void append_job(GString *out, const BtSiteJob *job)
{
    const BtStack *stack = job->layers->stack;
    const BtStackPoint *latest = bt_stack_latest(stack, NULL);
    const BtBuild *failure = newest_failure(stack);

    g_string_append_printf(out, "<section id=\"%s\">", job->slug);
    bt_append_element(out, "h2", job->label);
    append_chart(out, job);
    if (failure)
        append_failure(out, job, failure);
    if (latest) {
        const BtStackPoint *previous = bt_stack_latest(stack, latest);

        append_run(g_string_append(out, failure && !latest->build->failed
                                            ? "<p>Latest that passed: "
                                            : "<p>Latest: "),
                   stack->job, latest->build);
        if (previous)
            append_commit(g_string_append(out, " · compared with "), stack->job, previous->build);
        g_string_append(out, "</p>\n");
        bt_append_latest_table(out, job);
        bt_append_job_advice(out, job->advice);
    }
    g_string_append_printf(out,
                           "<p class=\"files\">Chart as <a href=\"%s.svg\">SVG</a> or "
                           "<a href=\"%s.png\">PNG</a> · <a href=\"#top\">Top</a></p></section>\n",
                           job->slug, job->slug);
}

static void append_first_steps(GString *out)
{
    g_string_append(out,
                    "<section><h2 class=\"shown\">No builds to show yet</h2>"
                    "<p>Mark the sections of a job, which writes <code>timings.json</code>:</p>"
                    "<pre>buildtrend section Build -- cmake --build build\n"
                    "buildtrend section Test -- ctest --test-dir build</pre>"
                    "<p>Then add that file to the history and make this page again:</p>"
                    "<pre>buildtrend pages --history history.jsonl --out public timings.json</pre>"
                    "<p>If there are builds already, they may be of another branch or project: "
                    "see <code>--branch</code> and <code>--project</code>.</p></section>\n");
}

void bt_append_index(GString *out, const BtSiteJob *jobs, guint count, const char *pipelines,
                     const char *history_file)
{
    guint64 styles = 0;

    g_string_append_printf(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<link rel=\"alternate\" type=\"application/atom+xml\" title=\"Regressions\" "
        "href=\"" BT_FEED_FILE "\">\n"
        "<title>Build times</title><link rel=\"icon\" "
        "href=\"data:,\">\n<style>\n%s</style></head>\n"
        "<body><header><div><h1>Build times</h1>"
        "<p>Where each job's time goes, commit by commit.</p></div><nav>",
        bt_embedded_site_css);
    if (bt_web_is_built())
        bt_append_link(out, "app/index.html", "Explore");
    bt_append_link(g_string_append_c(out, ' '), BT_FEED_FILE, "Feed of regressions");
    g_string_append(out, "</nav></header><main>\n");
    if (count == 0)
        append_first_steps(out);
    else
        bt_append_regressions(out, jobs, count);
    if (count > 1)
        append_overview(out, jobs, count);
    for (guint i = 0; i < count; i++) {
        append_job(out, &jobs[i]);
        for (guint j = 0; j < jobs[i].layers->count; j++)
            styles |= UINT64_C(1) << jobs[i].layers->at[j].style;
    }
    g_string_append(out, pipelines);
    g_string_append(out, "</main><footer>Made by buildtrend " BT_VERSION);
    if (history_file)
        bt_append_link(g_string_append(out, " · The data: "), history_file, history_file);
    g_string_append(out, "<svg width=\"0\" height=\"0\" aria-hidden=\"true\">");
    bt_append_svg_textures(out, styles);
    g_string_append(out, "</svg></footer></body></html>\n");
}
