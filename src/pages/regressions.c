#include "pages/regressions.h"

#include "analysis/detect/detect.h"
#include "base/each.h"
#include "base/text.h"
#include "pages/labels.h"

/* More than these are folded away, so that the charts stay in sight. */
enum { MAX_UNFOLDED = 8 };

typedef struct {
    const BtSiteJob *job;
    const BtFindingRow *finding;
} Regression;

static int newest_first(const void *a, const void *b)
{
    int64_t left = ((const Regression *)a)->finding->start_ms;
    int64_t right = ((const Regression *)b)->finding->start_ms;

    return BT_COMPARE(right, left);
}

static GArray *list_regressions(const BtSiteJob *jobs, guint count)
{
    GArray *regressions = g_array_new(false, false, sizeof(Regression));

    for (const BtSiteJob *job = jobs; job < jobs + count; job++) {
        for (guint i = 0; i < job->findings->len; i++) {
            if (bt_is_regression(job->findings->pdata[i]))
                g_array_append_vals(regressions, &(Regression){job, job->findings->pdata[i]}, 1);
        }
    }
    g_array_sort(regressions, newest_first);
    return regressions;
}

/* Wall time goes before summed time, which is larger but says less. */
const BtFindingRow *bt_largest_regression(const BtSiteJob *job, guint *count)
{
    const BtFindingRow *largest = NULL;

    BT_EACH_POINTER (const BtFindingRow, it, job->findings) {
        if (!bt_is_regression(it))
            continue;
        if (count)
            ++*count;
        if (!largest || it->summed < largest->summed ||
            (it->summed == largest->summed &&
             bt_delta(it->before, it->after) > bt_delta(largest->before, largest->after)))
            largest = it;
    }
    return largest;
}

/* An empty list is good news only for the jobs in which a regression could have been found. */
static void append_none(GString *out, const BtSiteJob *jobs, guint count)
{
    guint too_short = 0, failing = 0;

    for (const BtSiteJob *job = jobs; job < jobs + count; job++) {
        too_short += job->health.too_short;
        failing += job->health.failing > 0;
    }
    g_string_append_printf(out, "<section><p>%s",
                           too_short == count
                               ? "Too little history to tell whether anything has got slower."
                               : "No regression was found.");
    if (too_short > 0 && too_short < count)
        g_string_append_printf(out, " %u of %u jobs ha%s too little history to tell.", too_short,
                               count, too_short == 1 ? "s" : "ve");
    if (too_short > 0)
        g_string_append_printf(out, " That takes %d commits with a timed build that passed.",
                               BT_MIN_POINTS);
    if (failing > 0)
        g_string_append_printf(
            out,
            " <span class=\"slower\">%u job%s failing</span>, and failed builds are in no trend.",
            failing, failing == 1 ? " is" : "s are");
    g_string_append(out, "</p></section>\n");
}

void bt_append_finding_details(GString *out, const BtFindingRow *finding)
{
    const char *url = finding->url;

    bt_append_sentence(out, finding->explanation);
    g_string_append_printf(out, " <small>(%s, %s%s)</small>", bt_cause_names[finding->cause],
                           finding->basis, finding->summed ? "; summed time, not wall time" : "");
    if (bt_nonempty(finding->subject) && g_strv_length(finding->suspects) <= 1)
        bt_append_element(g_string_append_c(out, ' '), "q", finding->subject);
    if (url)
        bt_append_link(g_string_append_c(out, ' '), url,
                       strstr(url, "/compare/") ? "See the comparison" : "See the commit");
}

void bt_append_regressions(GString *out, const BtSiteJob *jobs, guint count)
{
    g_autoptr(GArray) regressions = list_regressions(jobs, count);

    if (regressions->len == 0) {
        append_none(out, jobs, count);
        return;
    }
    g_string_append(out, "<section class=\"regressions\"><h2 class=\"shown\">Current regressions"
                         "</h2><ul>\n");
    for (guint i = 0; i < regressions->len; i++) {
        const Regression *it = &g_array_index(regressions, Regression, i);
        g_autofree char *anchor = g_strconcat("#", it->job->slug, NULL);
        g_autofree char *day = bt_time_format(it->finding->start_ms, "%Y-%m-%d");

        if (i == MAX_UNFOLDED)
            g_string_append_printf(out, "</ul><details><summary>%u older</summary><ul>\n",
                                   regressions->len - i);
        bt_append_link(g_string_append(out, "<li>"), anchor, it->job->label);
        g_string_append_printf(out, " <small>%s</small><br>", day);
        bt_append_finding_details(out, it->finding);
        g_string_append(out, "</li>\n");
    }
    g_string_append(out, regressions->len > MAX_UNFOLDED ? "</ul></details>" : "</ul>");
    g_string_append(out, "</section>\n");
}
