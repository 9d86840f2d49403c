#include "views/check/report.h"

#include "base/text.h"
#include "formats/json.h"
#include "views/metric.h"

enum { MOST_LISTED = 10, LONGEST_NAME = 160 };

typedef struct {
    GString *out;
    bool markdown;
} Page;

/* A code span is the one place where neither forge looks for mentions, links or commands. */
static void append_name(const Page *page, const char *name)
{
    g_autoptr(GString) printable = g_string_new(NULL);

    bt_append_printable(printable, name);
    g_autofree char *shown = bt_text_shorten(printable->str, LONGEST_NAME);
    if (page->markdown)
        g_string_append_printf(page->out, "`%s`", bt_or(g_strdelimit(shown, "`", '\''), " "));
    else
        g_string_append(page->out, shown);
}

static void append_commit(const Page *page, const char *before, const char *commit)
{
    if (!commit)
        return;
    g_autofree char *start = bt_commit_shorten(commit, BT_DIGITS_IN_PROSE);
    g_string_append(page->out, before);
    append_name(page, start);
}

static void append_amounts(const Page *page, const char *metric, double from, double to)
{
    bt_append_amount(page->out, metric, from);
    g_string_append(page->out, " → ");
    bt_append_amount(page->out, metric, to);
    g_string_append_printf(page->out, " (%+.0f %%)", 100 * (to / from - 1));
}

static void append_excess(const Page *page, const BtExcess *excess)
{
    g_string_append_printf(page->out, page->markdown ? "- %s " : "  %-9s",
                           bt_step_kind_names[excess->kind]);
    if (excess->kind != BT_STEP_BUILD) {
        append_name(page, excess->key);
        g_string_append(page->out, ": ");
    }
    if (excess->budget) {
        bt_append_amount(page->out, excess->metric, excess->value);
        g_string_append(page->out, " is over the budget ");
        append_name(page, excess->budget);
    } else {
        append_amounts(page, excess->metric, excess->bound, excess->value);
    }
    if (excess->file && !bt_equal(excess->file, excess->key)) {
        g_string_append(page->out, excess->kind == BT_STEP_COMMAND ? ", from " : ", above all ");
        append_name(page, excess->file);
    }
    if (excess->flags) {
        g_string_append(page->out, "; flags: ");
        append_name(page, excess->flags);
    }
    g_string_append_c(page->out, '\n');
}

static void append_excesses(const Page *page, const GArray *excesses)
{
    if (excesses->len > 0)
        g_string_append_c(page->out, '\n');
    for (guint i = 0; i < MIN(excesses->len, MOST_LISTED); i++)
        append_excess(page, &g_array_index(excesses, BtExcess, i));
    if (excesses->len > MOST_LISTED)
        g_string_append_printf(page->out, "%s and %u more\n", page->markdown ? "-" : " ",
                               excesses->len - MOST_LISTED);
}

static const char *verdict_of(const BtCheck *check)
{
    if (check->build->failed)
        return "failed";
    if (bt_check_objects(check))
        return check->regressions->len > 0 ? "regression" : "over budget";
    return check->compared ? "passed" : "too little history";
}

static void append_comparison(const Page *page, const BtCheck *check)
{
    g_string_append_printf(page->out, "Held %u series against ", check->series);
    if (*check->branch)
        append_name(page, check->branch);
    else
        g_string_append(page->out, "the default branch");
    append_commit(page, " at ", check->base_commit);
    g_string_append(page->out,
                    check->at_fork ? "." : ", its newest build, as the fork point is not known.");
    if (!isnan(check->level)) {
        g_string_append(page->out, " In all: ");
        append_amounts(page, check->metric, check->level, check->value);
        g_string_append_c(page->out, '.');
    }
    if (check->runner > 1)
        g_string_append_printf(page->out,
                               "\nEverything took %.0f %% longer, which is put down to a slower "
                               "runner and not counted.",
                               100 * (check->runner - 1));
    if (check->partial)
        g_string_append(page->out, "\nMuch of the work was skipped or cached, so only the steps "
                                   "that really ran are compared.");
    g_string_append_c(page->out, '\n');
}

static void append_check(const Page *page, const BtCheck *check)
{
    g_string_append(page->out, page->markdown ? "### " : "");
    append_name(page, check->build->name);
    g_string_append(page->out, " on ");
    append_name(page, check->build->site);
    append_commit(page, " at ", check->build->commit);
    g_string_append_printf(page->out, ": %s\n%s", verdict_of(check), page->markdown ? "\n" : "");
    if (check->compared)
        append_comparison(page, check);
    else if (check->build->failed)
        g_string_append(page->out, "The build failed, so it is not compared.\n");
    else if (check->builds < BT_CHECK_FEWEST_BUILDS)
        g_string_append_printf(page->out,
                               "It takes %d builds of this job on the default branch, one of them "
                               "before this one, to compare; %u can be used.\n",
                               BT_CHECK_FEWEST_BUILDS, check->builds);
    else
        g_string_append_printf(page->out, "No step that ran has %d values of %s to compare with.\n",
                               BT_CHECK_FEWEST_BUILDS, check->metric);
    append_excesses(page, check->regressions);
    append_excesses(page, check->breaches);
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(bt_tidy(value)) : json_null();
}

static json_t *excesses_json(const GArray *excesses)
{
    json_t *all = json_array();

    for (guint i = 0; i < excesses->len; i++) {
        const BtExcess *it = &g_array_index(excesses, BtExcess, i);
        json_t *row = it->budget
                          ? json_pack("{ss so so}", "budget", it->budget, "limit",
                                      number(it->bound), "value", number(it->value))
                          : json_pack("{so so so ss? ss?}", "before", number(it->bound), "after",
                                      number(it->value), "ratio", number(it->value / it->bound),
                                      "file", it->file, "flags", it->flags);
        json_object_set_new(row, "step", json_string(bt_step_kind_names[it->kind]));
        json_object_set_new(row, "key", json_string(it->key));
        json_object_set_new(row, "metric", json_string(it->metric));
        json_array_append_new(all, row);
    }
    return all;
}

static void append_json(GString *out, const GPtrArray *checks)
{
    g_autoptr(json_t) all = json_array();

    for (guint i = 0; i < checks->len; i++) {
        const BtCheck *it = checks->pdata[i];
        json_t *row = json_pack(
            "{sI ss ss ss? ss ss? sb si si so so so so so}", "build", (json_int_t)it->build->id,
            "site", it->build->site, "name", it->build->name, "commit", it->build->commit,
            "verdict", verdict_of(it), "base_commit", it->base_commit, "at_fork", it->at_fork,
            "base_builds", (int)it->builds, "series", (int)it->series, "before", number(it->level),
            "after", number(it->value), "runner", number(it->runner), "regressions",
            excesses_json(it->regressions), "budgets", excesses_json(it->breaches));
        json_array_append_new(all, row);
    }
    bt_json_append(out, all);
    g_string_append_c(out, '\n');
}

GString *bt_check_report(const GPtrArray *checks, const GArray *budgets, const char *format)
{
    const Page page = {g_string_new(NULL), bt_equal(format, "markdown")};

    if (bt_equal(format, "json")) {
        append_json(page.out, checks);
        return page.out;
    }
    /* Those that object come first, since a long comment is cut. */
    for (int objects = 1; objects >= 0; objects--) {
        for (guint i = 0; i < checks->len; i++) {
            if (bt_check_objects(checks->pdata[i]) != objects)
                continue;
            g_string_append(page.out, page.out->len ? "\n" : "");
            append_check(&page, checks->pdata[i]);
        }
    }
    for (guint i = 0; page.markdown && i < budgets->len; i++) {
        if (g_array_index(budgets, BtBudget, i).matched)
            continue;
        g_string_append(page.out, "\n**Warning:** no step matches the budget ");
        append_name(&page, g_array_index(budgets, BtBudget, i).text);
        g_string_append(page.out, ".\n");
    }
    return page.out;
}
