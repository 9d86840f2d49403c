#include "views/check/report.h"

#include "analysis/outlier.h"
#include "base/text.h"
#include "report/amount.h"
#include "report/finding.h"
#include "report/include.h"
#include "views/changes/cells.h"
#include "views/check/json.h"

enum { MOST_LISTED = 10, MOST_INCLUDES = 5 };

typedef struct {
    GString *out;
    bool markdown;
} Page;

static void append_name(const Page *page, const char *name)
{
    (page->markdown ? bt_append_name : bt_append_bare_name)(page->out, name);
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
    if (from > 0)
        g_string_append_printf(page->out, " (%+.0f %%)", round(100 * (to / from - 1)) + 0.0);
}

static void append_overrun(const Page *page, const BtBudgetOverrun *excess)
{
    g_string_append_printf(page->out, page->markdown ? "- %s " : "  %-9s",
                           bt_step_kind_names[excess->kind]);
    if (excess->kind != BT_STEP_BUILD) {
        append_name(page, excess->key);
        g_string_append(page->out, ": ");
    }
    bt_append_amount_of(page->out, excess->kind, excess->metric, excess->value);
    g_string_append(page->out, " is over the budget ");
    append_name(page, excess->budget);
    g_string_append_c(page->out, '\n');
}

static void append_overruns(const Page *page, const GArray *excesses)
{
    if (excesses->len > 0)
        g_string_append_c(page->out, '\n');
    for (guint i = 0; i < MIN(excesses->len, MOST_LISTED); i++)
        append_overrun(page, &g_array_index(excesses, BtBudgetOverrun, i));
    if (excesses->len > MOST_LISTED)
        g_string_append_printf(page->out, "%s and %u more\n", page->markdown ? "-" : " ",
                               excesses->len - MOST_LISTED);
}

/* Regressions come first. */
static void append_findings(const Page *page, const BtCheck *check)
{
    const GArray *findings = check->findings->findings;

    g_string_append(page->out, findings->len > 0 ? "\n" : "");
    for (int held = 1; held >= 0; held--) {
        for (guint i = 0; i < findings->len; i++) {
            const BtFinding *it = &g_array_index(findings, BtFinding, i);
            if (bt_finding_fails_check(check, it) != held)
                continue;
            g_autofree char *words = bt_describe_finding(it, check->metric, (BtSince){NULL});
            g_string_append_printf(page->out, "%s%s (%s, %s%s)\n", page->markdown ? "- " : "  ",
                                   words, bt_cause_names[it->cause],
                                   it->measured                    ? "measured"
                                   : it->uncertain && !it->by_size ? "inferred from few builds"
                                                                   : "inferred",
                                   held || !bt_is_worse(it, check->metric) ? ""
                                   : check->accepted                       ? "; accepted"
                                                                           : "; not counted");
        }
    }
}

static void append_acceptance(const Page *page, const BtCheck *check)
{
    for (guint i = 0; i < check->findings->findings->len; i++) {
        if (!bt_check_acceptance(check, &g_array_index(check->findings->findings, BtFinding, i)))
            continue;
        g_string_append(page->out, "\nAccepted: ");
        (page->markdown ? bt_append_markdown : bt_append_printable)(page->out, check->accepted);
        g_string_append_c(page->out, '\n');
        return;
    }
}

static void append_includes(const Page *page, const GArray *includes)
{
    const char *bullet = page->markdown ? "- " : "  ";

    if (!includes || includes->len == 0)
        return;
    g_string_append(page->out, "\nNew includes, estimated from this build's compiles:\n");
    g_string_append(page->out, page->markdown ? "\n" : "");
    for (guint i = 0; i < MIN(includes->len, MOST_INCLUDES); i++) {
        g_autofree char *words =
            bt_describe_added_include(&g_array_index(includes, BtAddedInclude, i));
        g_string_append_printf(page->out, "%s%s\n", bullet, words);
    }
    if (includes->len > MOST_INCLUDES)
        g_string_append_printf(page->out, "%sand %u more\n", bullet, includes->len - MOST_INCLUDES);
}

static void append_comparison(const Page *page, const BtCheck *check)
{
    g_string_append_printf(page->out, "Compared %u %s%s with ", check->series,
                           bt_equal(check->metric, "seconds") ? "timing" : "value",
                           check->series == 1 ? "" : "s");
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
                               "\nIt ran on a %.0f %% slower runner, which is allowed for.",
                               100 * (check->runner - 1));
    if (check->build->lost_records)
        g_string_append(page->out, "\nThe launcher lost records, so the total is not compared.");
    else if (check->partial)
        g_string_append(page->out, "\nMuch of the work was skipped or cached, so only the steps "
                                   "that really ran are compared.");
    g_string_append_c(page->out, '\n');
}

static void append_gaps(const Page *page, const BtCheck *check)
{
    if (check->base_pruned) {
        g_string_append(page->out, "The detail of the build that it forked from is no longer kept");
        append_commit(page, ", so its files are compared with ", check->kept_commit);
        g_string_append(page->out, ". Rebase for a sure answer.\n");
    }
    if (check->uncompared > 0)
        g_string_append_printf(
            page->out, "%u changed file%s no real compile to compare with, only cache hits.\n",
            check->uncompared, check->uncompared == 1 ? " has" : "s have");
}

static void append_check(const Page *page, const BtCheck *check)
{
    g_string_append(page->out, page->markdown ? "### " : "");
    append_name(page, check->build->name);
    g_string_append(page->out, " on ");
    append_name(page, check->build->site);
    append_commit(page, " at ", check->build->commit);
    g_string_append_printf(page->out, ": %s\n%s", bt_check_verdict(check),
                           page->markdown ? "\n" : "");
    if (check->series > 0)
        append_comparison(page, check);
    else if (check->build->failed)
        g_string_append(page->out, "The build failed, so it is not compared.\n");
    else if (check->builds < BT_MIN_POINTS_FOR_NOISE)
        g_string_append_printf(
            page->out,
            "It takes %d builds of this job on the default branch to compare, or "
            "one if they have evidence; %u can be used.\n",
            BT_MIN_POINTS_FOR_NOISE, check->builds);
    else
        g_string_append_printf(page->out, "No step that ran has %d values of %s to compare with.\n",
                               BT_MIN_POINTS_FOR_NOISE, check->metric);
    append_gaps(page, check);
    append_findings(page, check);
    append_acceptance(page, check);
    append_overruns(page, check->overruns);
    append_includes(page, check->includes);
}

GString *bt_check_report(const GPtrArray *checks, const GArray *budgets, const char *format)
{
    const Page page = {g_string_new(NULL), bt_equal(format, "markdown")};

    if (bt_equal(format, "json")) {
        bt_append_checks_json(page.out, checks);
        return page.out;
    }
    /* Those that failed come first, since a long comment is cut. */
    for (int failed = 1; failed >= 0; failed--) {
        for (guint i = 0; i < checks->len; i++) {
            if (bt_check_failed(checks->pdata[i]) != failed)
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
