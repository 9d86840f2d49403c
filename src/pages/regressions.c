#include "pages/regressions.h"

#include "base/text.h"
#include "pages/labels.h"

/* More than these are folded away, so that the charts stay in sight. */
enum { MOST_UNFOLDED = 8 };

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

/* The explanation with its names as <code>, its cause, the commit's subject, and a link. */
static void append_story(GString *out, const BtFindingRow *finding)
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

    if (regressions->len == 0)
        return;
    g_string_append(out, "<section class=\"regressions\"><h2 class=\"shown\">Current regressions"
                         "</h2><ul>\n");
    for (guint i = 0; i < regressions->len; i++) {
        const Regression *it = &g_array_index(regressions, Regression, i);
        g_autofree char *anchor = g_strconcat("#", it->job->slug, NULL);
        g_autofree char *day = bt_time_format(it->finding->start_ms, "%Y-%m-%d");

        if (i == MOST_UNFOLDED)
            g_string_append_printf(out, "</ul><details><summary>%u older</summary><ul>\n",
                                   regressions->len - i);
        bt_append_link(g_string_append(out, "<li>"), anchor, it->job->label);
        g_string_append_printf(out, " <small>%s</small><br>", day);
        append_story(out, it->finding);
        g_string_append(out, "</li>\n");
    }
    g_string_append(out, regressions->len > MOST_UNFOLDED ? "</ul></details>" : "</ul>");
    g_string_append(out, "</section>\n");
}

/* A site does not know its address, so its ids are UUIDs (of version 8) made from names. */
static void append_id(GString *out, const char *owner, const char *name)
{
    g_autofree char *text = g_strjoin("\n", owner, name, NULL);
    g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    g_string_append_printf(out, "<id>urn:uuid:%.8s-%.4s-8%.3s-8%.3s-%.12s</id>", hex, hex + 8,
                           hex + 12, hex + 15, hex + 18);
}

static void append_updated(GString *out, int64_t ms)
{
    bt_append_time(g_string_append(out, "<updated>"), ms);
    g_string_append(out, "</updated>");
}

static void append_entry(GString *out, const Regression *it)
{
    const BtFindingRow *finding = it->finding;
    g_autofree char *title = g_strjoin(": ", it->job->label, finding->explanation, NULL);
    g_autofree char *owner = bt_job_slug(it->job->layers->stack->job, NULL);
    g_autoptr(GString) story = g_string_new(NULL);

    append_id(g_string_append(out, "<entry>"), owner, finding->id);
    append_updated(out, finding->start_ms);
    bt_append_element(out, "title", title);
    g_string_append_printf(out, "<link href=\"index.html#%s\"/><content type=\"html\">",
                           it->job->slug);
    append_story(story, finding);
    bt_append_html(out, story->str);
    g_string_append(out, "</content></entry>\n");
}

void bt_append_feed(GString *out, const BtSiteJob *jobs, guint count)
{
    g_autoptr(GArray) regressions = list_regressions(jobs, count);
    const BtJob *eldest = NULL; /* names the feed, since new jobs must not */
    int64_t newest_ms = 0;

    for (guint i = 0; i < count; i++) {
        const BtStack *stack = jobs[i].layers->stack;

        if (!eldest || stack->job->id < eldest->id)
            eldest = stack->job;
        newest_ms = MAX(newest_ms, stack->newest_ms);
    }
    g_autofree char *owner = eldest ? bt_job_slug(eldest, NULL) : g_strdup("");
    g_string_append(out,
                    "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
                    "<feed xmlns=\"http://www.w3.org/2005/Atom\">\n"
                    "<title>Build time regressions</title>"
                    "<author><name>buildtrend</name></author>\n"
                    "<link href=\"index.html\"/><link rel=\"self\" href=\"" BT_FEED_FILE "\"/>\n");
    append_id(out, owner, BT_FEED_FILE);
    append_updated(out, newest_ms);
    for (guint i = 0; i < regressions->len; i++)
        append_entry(out, &g_array_index(regressions, Regression, i));
    g_string_append(out, "</feed>\n");
}
