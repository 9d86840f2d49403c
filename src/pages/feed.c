#include "pages/feed.h"

#include "base/each.h"
#include "base/text.h"
#include "pages/labels.h"
#include "pages/regressions.h"

typedef struct {
    const BtFeedJob *job;
    const BtFindingRow *finding;
} Entry;

static int newest_first(const void *a, const void *b)
{
    return BT_COMPARE(((const Entry *)b)->finding->start_ms, ((const Entry *)a)->finding->start_ms);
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

static void append_link(GString *out, const char *attributes, const char *address)
{
    g_string_append_printf(out, "<link %shref=\"", attributes);
    bt_append_html(out, address);
    g_string_append(out, "\"/>");
}

static void append_entry(GString *out, const Entry *it)
{
    const BtFindingRow *finding = it->finding;
    g_autofree char *title = g_strjoin(": ", it->job->label, finding->explanation, NULL);
    g_autoptr(GString) story = g_string_new(NULL);

    append_id(g_string_append(out, "<entry>"), it->job->job->project, finding->id);
    append_updated(out, finding->start_ms);
    bt_append_element(out, "title", title);
    append_link(out, "", it->job->link);
    bt_append_finding_details(story, finding);
    bt_append_html(g_string_append(out, "<content type=\"html\">"), story->str);
    g_string_append(out, "</content></entry>\n");
}

void bt_append_feed(GString *out, const GArray *jobs, const char *home, const char *query)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    g_autofree char *self = g_strconcat(BT_FEED_FILE, query, NULL);
    const BtJob *eldest = NULL; /* names the feed, since new jobs must not */
    int64_t newest_ms = 0;

    BT_EACH (BtFeedJob, it, jobs) {
        if (!eldest || it->job->id < eldest->id)
            eldest = it->job;
        newest_ms = MAX(newest_ms, it->newest_ms);
        BT_EACH_POINTER (const BtFindingRow, finding, it->findings) {
            if (bt_is_regression(finding))
                g_array_append_vals(entries, &(Entry){it, finding}, 1);
        }
    }
    g_array_sort(entries, newest_first);
    g_autofree char *owner = eldest ? bt_job_slug(eldest, NULL) : g_strdup("");
    g_string_append(out, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
                         "<feed xmlns=\"http://www.w3.org/2005/Atom\">\n"
                         "<title>Build time regressions</title>"
                         "<author><name>buildtrend</name></author>\n");
    append_link(out, "", home);
    append_link(out, "rel=\"self\" ", self);
    append_id(g_string_append_c(out, '\n'), owner, self);
    append_updated(out, newest_ms);
    BT_EACH (Entry, it, entries)
        append_entry(out, it);
    g_string_append(out, "</feed>\n");
}
