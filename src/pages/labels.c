#include "pages/labels.h"

#include "base/text.h"
#include "report/code_span.h"

enum { LONGEST_SLUG = 80, SLUG_DIGEST_BYTES = 4 };

char *bt_job_label(const BtJob *job, const char *group)
{
    GString *label = g_string_new(NULL);

    if (!bt_equal(job->project, "default"))
        g_string_append_printf(label, "%s / ", job->project);
    g_string_append_printf(label, "%s / %s", job->site, job->name);
    if (bt_nonempty(group))
        g_string_append_printf(label, " (%s)", group);
    return g_string_free(label, false);
}

char *bt_job_slug(const BtJob *job, const char *group)
{
    g_autofree char *label = bt_job_label(job, group);
    g_autofree char *identity = g_strjoin("\n", job->project, job->site, job->name, group, NULL);
    BtDigest digest = bt_digest(identity, strlen(identity));
    GString *slug = g_string_new(NULL);

    for (const char *at = label; *at && slug->len < LONGEST_SLUG; at++) {
        if (g_ascii_isalnum(*at) || *at == '_')
            g_string_append_c(slug, g_ascii_tolower(*at));
        else if (slug->len > 0 && !g_str_has_suffix(slug->str, "-"))
            g_string_append_c(slug, '-');
    }
    if (slug->len > 0 && !g_str_has_suffix(slug->str, "-"))
        g_string_append_c(slug, '-');
    /* Tells apart the names that differ only in what was dropped. */
    for (int i = 0; i < SLUG_DIGEST_BYTES; i++)
        g_string_append_printf(slug, "%02x", digest.bytes[i]);
    return g_string_free(slug, false);
}

char *bt_build_label(const BtBuild *build)
{
    if (!bt_nonempty(build->commit))
        return bt_time_format(build->start_ms, "%H:%M");
    return bt_commit_shorten(build->commit, BT_DIGITS_IN_TABLES);
}

char *bt_commit_link(const BtJob *job, const BtBuild *build)
{
    return bt_commits_link(job->repository_url, build->url, NULL, build->commit);
}

void bt_append_element(GString *out, const char *tag, const char *text)
{
    g_string_append_printf(out, "<%s>", tag);
    bt_append_html(out, text);
    g_string_append_printf(out, "</%s>", tag);
}

void bt_append_link(GString *out, const char *url, const char *text)
{
    if (url) {
        bt_append_html(g_string_append(out, "<a href=\""), url);
        g_string_append(out, "\">");
    }
    bt_append_html(out, text);
    if (url)
        g_string_append(out, "</a>");
}

void bt_append_sentence(GString *out, const char *text)
{
    g_auto(GStrv) pieces = bt_split_at_code_spans(text);

    for (guint i = 0; pieces[i]; i++) {
        if (i % 2)
            bt_append_element(out, "code", pieces[i]);
        else
            bt_append_html(out, pieces[i]);
    }
}
