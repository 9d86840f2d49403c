#include "pages/pipelines.h"

#include "pages/labels.h"
#include "pages/rows.h"
#include "report/amount.h"

#define MAX_PIPELINES "10"
enum { MAX_MONTHS = 6 };

static const char *text_of(const json_t *row, const char *column)
{
    return bt_or(bt_json_text(row, column), "");
}

static double number_of(const json_t *row, const char *column)
{
    return bt_json_number(json_object_get(row, column));
}

static char *label_of(const json_t *row, const char *site, const char *name)
{
    return bt_job_label(&(BtJob){.project = (char *)text_of(row, "project"),
                                 .site = (char *)text_of(row, site),
                                 .name = (char *)text_of(row, name)},
                        NULL);
}

/* `lacking` is the column that counts the runs which are not in the figure, or NULL. */
static void append_seconds(GString *out, const json_t *row, const char *column, const char *lacking)
{
    g_string_append(out, "<td class=\"number\">");
    if (isnan(number_of(row, column))) {
        g_string_append(out, "<span class=\"quiet\">unknown</span>");
        return;
    }
    if (lacking && number_of(row, lacking) > 0)
        g_string_append(out, "≥ ");
    bt_append_amount(out, "seconds", number_of(row, column));
}

static void append_pipeline(GString *out, const json_t *row)
{
    g_autofree char *last = label_of(row, "last_site", "last_name");
    g_autofree char *day = g_strndup(text_of(row, "start"), strlen("2026-03-10"));

    bt_append_html(g_string_append(out, "<tr><th scope=\"row\">"), text_of(row, "pipeline_id"));
    if (bt_equal(text_of(row, "status"), "failed"))
        g_string_append(out, " <span class=\"badge\">failed</span>");
    bt_append_html(g_string_append(out, "<td>"), day);
    bt_append_element(g_string_append_c(out, ' '), "small", text_of(row, "branch"));
    append_seconds(out, row, "seconds", NULL);
    append_seconds(out, row, "queue_seconds", "runs_without_queue");
    append_seconds(out, row, "runner_seconds", "runs_without_time");
    bt_append_html(g_string_append(out, "<td>"), bt_json_text(row, "last_name") ? last : "unknown");
    g_string_append_c(out, '\n');
}

static void append_newest(GString *out, const json_t *rows)
{
    if (json_array_size(rows) == 0)
        return;
    g_string_append(out, "<h2 class=\"shown\">Newest pipelines</h2><div class=\"wide\"><table>"
                         "<thead><tr><th>Pipeline<th>Started<th class=\"number\">Elapsed"
                         "<th class=\"number\">Waiting<th class=\"number\">Runner time"
                         "<th>Ended by<tbody>\n");
    for (size_t i = 0; i < json_array_size(rows); i++)
        append_pipeline(out, json_array_get(rows, i));
    g_string_append(out,
                    "</table></div><p class=\"files\">Waiting is the time in which any job was "
                    "queued for a runner.</p>\n");
}

/* The sum of those rows that are of the month. */
static void append_minutes_cell(GString *out, const json_t *rows, const char *month)
{
    double minutes = NAN;
    bool partial = false;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        if (!bt_equal(text_of(row, "month"), month))
            continue;
        partial |= json_is_true(json_object_get(row, "partial"));
        if (!isnan(number_of(row, "minutes")))
            minutes = fmax(minutes, 0) + number_of(row, "minutes");
    }
    g_string_append(out, "<td class=\"number\">");
    if (isnan(minutes))
        g_string_append(out, partial ? "<span class=\"quiet\">unknown</span>" : "–");
    else if (minutes < 1 && !partial)
        g_string_append(out, "&lt; 1");
    else
        g_string_append_printf(out, "%s%.0f", partial ? "≥ " : "", minutes);
}

static void append_minutes_row(GString *out, const char *label, const json_t *rows,
                               const GPtrArray *months)
{
    bt_append_html(g_string_append(out, "<tr><th scope=\"row\">"), label);
    for (guint i = 0; i < months->len; i++)
        append_minutes_cell(out, rows, months->pdata[i]);
    g_string_append_c(out, '\n');
}

/* Fills `months` with the newest ones, and gives an object with the rows of each of their jobs. */
static json_t *group_by_job(const json_t *rows, GPtrArray *months)
{
    json_t *jobs = json_object();

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        g_autofree char *label = label_of(row, "site", "name");

        if (!months->len || !bt_equal(months->pdata[months->len - 1], text_of(row, "month"))) {
            if (months->len == MAX_MONTHS)
                break;
            g_ptr_array_add(months, (char *)text_of(row, "month"));
        }
        if (!json_object_get(jobs, label))
            json_object_set_new(jobs, label, json_array());
        json_array_append(json_object_get(jobs, label), row);
    }
    return jobs;
}

static void append_period(GString *out, const json_t *rows)
{
    const char *first = NULL, *last = NULL;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *from = bt_json_text(json_array_get(rows, i), "first_start");
        const char *until = bt_json_text(json_array_get(rows, i), "last_start");

        first = from && (!first || strcmp(from, first) < 0) ? from : first;
        last = g_strcmp0(until, last) > 0 ? until : last;
    }
    if (first && last)
        g_string_append_printf(out, " from %.10s to %.10s", first, last);
}

static void append_minutes(GString *out, const json_t *rows)
{
    g_autoptr(GPtrArray) months = g_ptr_array_new();
    g_autoptr(json_t) jobs = group_by_job(rows, months);

    g_string_append(out, "<h2 class=\"shown\">Runner minutes</h2><div class=\"wide\"><table>"
                         "<thead><tr><th>Job");
    for (guint i = 0; i < months->len; i++)
        bt_append_html(g_string_append(out, "<th class=\"number\">"), months->pdata[i]);
    g_string_append(out, "<tbody>\n");
    for (void *at = json_object_iter(jobs); at; at = json_object_iter_next(jobs, at))
        append_minutes_row(out, json_object_iter_key(at), json_object_iter_value(at), months);
    append_minutes_row(g_string_append(out, "<tfoot>"), "All jobs", rows, months);
    append_period(g_string_append(out, "</table></div><p class=\"files\">Of the runs that were "
                                       "recorded"),
                  rows);
    g_string_append(out,
                    ", on any branch, with failed and repeated ones. A figure with ≥ lacks runs "
                    "that were cut off or are no longer in the history.</p>\n");
}

bool bt_append_pipelines(GString *out, BtStore *store, const char *project, const char *branch,
                         GError **error)
{
    g_autoptr(json_t) pipelines = bt_view_rows(
        store, "pipelines",
        BT_CHOICES("project", project, "branch", branch, "limit", MAX_PIPELINES), NULL, error);
    g_autoptr(json_t) minutes =
        pipelines ? bt_view_rows(store, "minutes", BT_CHOICES("project", project), NULL, error)
                  : NULL;

    if (json_array_size(minutes) > 0) {
        append_newest(g_string_append(out, "<section class=\"pipelines\">"), pipelines);
        append_minutes(out, minutes);
        g_string_append(out, "</section>\n");
    }
    return minutes != NULL;
}
