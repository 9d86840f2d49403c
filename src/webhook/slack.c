#include "webhook/slack.h"

#include "base/link.h"
#include "report/code_span.h"

/* These keep a message within Mattermost's 16,383 characters. */
enum { MOST_LISTED = 10, LONGEST_NAME = 80, LONGEST_SENTENCE = 500, LONGEST_LINK = 400 };

#define ZERO_WIDTH_SPACE "\u200b"

/* The two share no escapes: Slack shows a backslash, and Mattermost an entity in code. So marks are
 * replaced by ones that look alike, or separated from what would give them a meaning. */
static void append_escaped(GString *out, const char *text, bool in_code)
{
    for (const char *at = text; *at; at++) {
        bool after_www = at - text >= 3 && g_ascii_strncasecmp(at - 3, "www", 3) == 0;

        if (*at == '<' || *at == '>')
            g_string_append(out, *at == '<' ? "‹" : "›");
        else
            g_string_append_c(out, *at == '`' ? '\'' : *at);
        if (*at == '@' || (*at == ':' && at[1] == '/') || (*at == '.' && after_www) ||
            (*at == ']' && at[1] == '(') || (*at == '&' && at[1] != ' ') ||
            (!in_code && strchr(".:#~\\", *at) && at[1] != ' ' && at[1] &&
             !(*at == '.' && g_ascii_isdigit(at[1]))))
            g_string_append(out, ZERO_WIDTH_SPACE);
    }
}

static char *one_line(const char *text, long characters)
{
    g_autoptr(GString) line = g_string_new(NULL);

    bt_append_printable(line, bt_or(text, ""));
    return bt_text_shorten(line->str, characters);
}

static void append_code(GString *out, const char *text)
{
    append_escaped(g_string_append_c(out, '`'), bt_or(text, " "), true);
    g_string_append_c(out, '`');
}

static void append_name(GString *out, const char *before, const char *name)
{
    g_autofree char *line = one_line(name, LONGEST_NAME);

    append_code(g_string_append(out, before), line);
}

/* Its names are in backticks. */
static void append_sentence(GString *out, const char *sentence)
{
    g_autofree char *line = one_line(sentence, LONGEST_SENTENCE);
    g_auto(GStrv) pieces = bt_split_at_code_spans(line);

    for (guint i = 0; pieces[i]; i++) {
        if (i % 2)
            append_code(out, pieces[i]);
        else
            append_escaped(out, *pieces[i] ? pieces[i] : " ", false);
    }
}

static void append_finding(GString *out, const json_t *finding)
{
    g_autofree char *url = bt_web_link(bt_json_text(finding, "url"));
    g_autofree char *link = url ? g_uri_escape_string(url, ":/%", false) : NULL;

    append_name(out, "\n• ", bt_json_text(finding, "site"));
    append_name(out, " / ", bt_json_text(finding, "name"));
    append_sentence(g_string_append(out, ": "), bt_json_text(finding, "explanation"));
    if (bt_json_nonempty(finding, "subject") &&
        json_array_size(json_object_get(finding, "suspects")) <= 1)
        append_name(out, " Commit: ", bt_json_text(finding, "subject"));
    if (link && strlen(link) <= LONGEST_LINK)
        g_string_append_printf(out, " <%s|See the %s>", link,
                               strstr(link, "/compare/") ? "comparison" : "commit");
}

json_t *bt_slack_message(const char *project, const json_t *findings)
{
    size_t count = json_array_size(findings);
    g_autoptr(GString) text = g_string_new("buildtrend: ");

    if (count == 0)
        g_string_append(text, "a test message");
    else
        g_string_append_printf(text, "%zu new regression%s", count, count == 1 ? "" : "s");
    if (!bt_equal(project, "default"))
        append_name(text, count ? " in " : " for ", project);
    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        append_finding(text, json_array_get(findings, i));
    if (count > MOST_LISTED)
        g_string_append_printf(text, "\nand %zu more", count - MOST_LISTED);
    return json_pack("{ss ss sb}", "text", text->str, "parse", "none", "unfurl_links", false);
}
