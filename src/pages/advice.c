#include "pages/advice.h"

#include "base/text.h"
#include "pages/labels.h"
#include "pages/rows.h"
#include "report/amount.h"

#include <inttypes.h>

/* More than these are folded away, so that the next job stays in sight. */
enum { MAX_UNFOLDED = 3 };

bool bt_job_advice_load(BtJobAdvice *advice, BtStore *store, const BtStack *stack, GError **error)
{
    const BtStackPoint *point = bt_stack_latest(stack, NULL);

    while (point && point->build->failed)
        point = bt_stack_latest(stack, point);
    if (!point)
        return true;
    g_autofree char *id = g_strdup_printf("%" PRId64, point->build->id);
    advice->build = point->build->id;
    advice->rows = bt_view_rows(store, "advise", BT_CHOICES("build", id), &advice->hint, error);
    return advice->rows != NULL;
}

void bt_job_advice_clear(BtJobAdvice *advice)
{
    g_clear_pointer(&advice->rows, json_decref);
    g_clear_pointer(&advice->hint, g_free);
}

static const char *text_of(const json_t *row, const char *column)
{
    return bt_or(json_string_value(json_object_get(row, column)), "");
}

static void append_savings(GString *out, const json_t *row)
{
    double wall = json_number_value(json_object_get(row, "saves_seconds"));
    double cpu = json_number_value(json_object_get(row, "saves_cpu_seconds"));

    if (wall > 0) {
        bt_append_amount(out, "seconds", wall);
        g_string_append(out, cpu > 0 ? " less wall time, " : " less wall time");
    }
    if (cpu > 0) {
        bt_append_amount(out, "seconds", cpu);
        g_string_append(out, " less CPU time");
    }
}

static void append_row(GString *out, const json_t *row)
{
    append_savings(g_string_append(out, "<li><span class=\"faster\">"), row);
    bt_append_html(g_string_append(out, "</span> <small>("), text_of(row, "kind"));
    bt_append_html(g_string_append(out, ", "), text_of(row, "basis"));
    bt_append_sentence(g_string_append(out, ")</small><br>"), text_of(row, "explanation"));
    g_string_append(out, "</li>\n");
}

void bt_append_job_advice(GString *out, const BtJobAdvice *advice)
{
    size_t count = json_array_size(advice->rows);

    if (!advice->build)
        return;
    g_string_append(out, "<div class=\"advice\"><h3>Advice</h3><ul>\n");
    for (size_t i = 0; i < count; i++) {
        if (i == MAX_UNFOLDED)
            g_string_append_printf(out, "</ul><details><summary>%zu more</summary><ul>\n",
                                   count - i);
        append_row(out, json_array_get(advice->rows, i));
    }
    g_string_append(out, count > MAX_UNFOLDED ? "</ul></details>" : "</ul>");
    g_string_append(out, "<small>");
    if (count > 1)
        g_string_append(out, "Each saving is for that change alone: they do not add up. ");
    bt_append_sentence(out, bt_or(advice->hint, ""));
    g_string_append(out, "</small></div>\n");
}
