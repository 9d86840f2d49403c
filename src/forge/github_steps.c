/* A timings record made from the step times that GitHub keeps of every job. */
#include "base/number.h"
#include "base/text.h"
#include "forge/github.h"

#include <string.h>

static json_t *section_of(const json_t *step, double job_start)
{
    double start = bt_json_time(step, "started_at");
    double end = bt_json_time(step, "completed_at");
    const char *conclusion = bt_github_text(step, "conclusion");

    if (isnan(start) || bt_equal(conclusion, "skipped"))
        return NULL;
    json_t *section = json_pack("{ss si ss sf so}", "name", bt_github_text(step, "name"), "depth",
                                0, "parent", "", "start", fmax(start - job_start, 0), "seconds",
                                end >= start ? json_real(end - start) : json_null());
    if (isnan(end) || bt_equal(conclusion, "cancelled"))
        json_object_set_new(section, "incomplete", json_true());
    return section;
}

json_t *bt_github_steps_record(const json_t *job)
{
    double start = bt_json_time(job, "started_at");
    double end = bt_json_time(job, "completed_at");
    const char *conclusion = bt_github_text(job, "conclusion");
    const json_t *steps = json_object_get(job, "steps");
    bool passed = bt_equal(conclusion, "success");

    /* A job that was skipped, or cancelled in the queue, has times too. */
    if (!(end >= start) || bt_equal(conclusion, "skipped") || !*conclusion ||
        (!passed && !json_array_size(steps) && !*bt_github_text(job, "runner_name")))
        return NULL;
    json_t *sections = json_array();
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *section = section_of(json_array_get(steps, i), start);

        if (section)
            json_array_append_new(sections, section);
    }
    return json_pack("{si ss sI sf si so}", "schema", BT_TIMINGS_SCHEMA, "source", "steps", "ts",
                     (json_int_t)start, "total_seconds", end - start, "exit_code", passed ? 0 : 1,
                     "sections", sections);
}

/* RUNNER_OS and RUNNER_ARCH by the labels of GitHub's own runners; the first that fits counts. */
static const struct {
    const char *label, *machine;
} hosted[] = {
    {"ubuntu-*-arm*", "github-Linux-ARM64"},    {"ubuntu-*", "github-Linux-X64"},
    {"windows-*-arm*", "github-Windows-ARM64"}, {"windows-*", "github-Windows-X64"},
    {"macos-*-xlarge", "github-macOS-ARM64"},   {"macos-*-large", "github-macOS-X64"},
    {"macos-*-intel", "github-macOS-X64"},      {"macos-10*", "github-macOS-X64"},
    {"macos-11", "github-macOS-X64"},           {"macos-12", "github-macOS-X64"},
    {"macos-13", "github-macOS-X64"},           {"macos-*", "github-macOS-ARM64"},
};

static const char *hosted_machine(const json_t *labels)
{
    const char *machine = NULL;

    for (size_t i = 0; i < json_array_size(labels); i++) {
        g_autofree char *label =
            g_ascii_strdown(bt_or(json_string_value(json_array_get(labels, i)), ""), -1);

        if (bt_equal(label, "self-hosted"))
            return NULL;
        for (size_t row = 0; !machine && row < G_N_ELEMENTS(hosted); row++) {
            if (g_pattern_match_simple(hosted[row].label, label))
                machine = hosted[row].machine;
        }
    }
    return machine;
}

char *bt_github_machine(const json_t *job)
{
    const json_t *labels = json_object_get(job, "labels");
    const char *machine = hosted_machine(labels);
    const char *runner = bt_github_text(job, "runner_name");
    const char *label = json_string_value(json_array_get(labels, 0));

    if (machine)
        return g_strdup(machine);
    /* Only a self-hosted runner is named after its machine by default; a pool's names are random.
     */
    if (!*runner || (label && !bt_equal(label, "self-hosted")))
        return g_strdup(bt_or(label, "github"));
    GString *host = g_string_new(NULL);
    for (const char *at = runner; *at; at++) {
        if (!g_ascii_isdigit(*at))
            g_string_append_c(host, *at);
    }
    return g_string_free(host, false);
}
