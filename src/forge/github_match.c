/* Which job wrote which timings file. An artifact does not name its job, and a job is not told its
 * own id or name, so this goes by the runner, then by the clock and the words in the names. */
#include "base/number.h"
#include "base/text.h"
#include "forge/github.h"

#include <string.h>

/* The API has whole seconds, and a runner's clock is not the server's. */
#define CLOCK_SLACK_SECONDS 2

/* Each kind of evidence outweighs all those below it. */
enum {
    SAME_RUNNER = 1 << 24,
    RAN_THEN = 1 << 20,
    SAME_NAME = 1 << 16,
    SHARED_WORD = 1 << 2,
    UPLOADED_THEN = 1,
};

/* Of a job or a step. One that has not ended is open-ended. */
static bool was_running(const json_t *span, double time)
{
    return time >= bt_json_time(span, "started_at") - CLOCK_SLACK_SECONDS &&
           !(time > bt_json_time(span, "completed_at") + CLOCK_SLACK_SECONDS);
}

static bool was_uploading(const json_t *job, double time)
{
    const json_t *steps = json_object_get(job, "steps");

    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        g_autofree char *name = g_ascii_strdown(bt_github_text(step, "name"), -1);

        if (strstr(name, "upload") && was_running(step, time))
            return true;
    }
    return false;
}

static GStrv words_of(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);

    return g_strsplit_set(lower, " -_.,/():", -1);
}

static int shared_words(const char *name, const char *const *clues)
{
    g_auto(GStrv) words = words_of(name);
    int count = 0;

    for (char **word = words; *word; word++)
        count += **word && g_strv_contains(clues, *word);
    return MIN(count, 1000);
}

/* 0 if the job cannot have written it. */
static int evidence(const BtGithubRecording *recording, const char *const *clues, const json_t *job)
{
    const BtPart *part = &recording->timings->part;
    const char *name = bt_github_text(job, "name");
    double uploaded = bt_json_time(recording->artifact, "created_at");
    bool ran_then = was_running(job, bt_ms_to_seconds(part->start_ms));
    bool same_name = bt_equal(part->name, name);
    bool same_runner = bt_equal(part->runner, bt_github_text(job, "runner_name"));

    if (bt_equal(bt_github_text(job, "conclusion"), "skipped") ||
        !(ran_then || same_name || (same_runner && was_running(job, uploaded))))
        return 0;
    return same_runner * SAME_RUNNER + ran_then * RAN_THEN + same_name * SAME_NAME +
           shared_words(name, clues) * SHARED_WORD + was_uploading(job, uploaded) * UPLOADED_THEN;
}

static void find_job(BtGithubRecording *recording, const json_t *jobs, GHashTable *recorded)
{
    const BtPart *part = &recording->timings->part;
    g_autofree char *text = g_strjoin(" ", bt_github_text(recording->artifact, "name"),
                                      bt_or(part->name, ""), bt_or(part->spec, ""), NULL);
    g_auto(GStrv) clues = words_of(text);
    g_autoptr(GPtrArray) likeliest = g_ptr_array_new();
    int best = 1;

    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        int weight = evidence(recording, (const char *const *)clues, job);

        if (weight > best)
            g_ptr_array_set_size(likeliest, 0);
        if (weight >= best)
            g_ptr_array_add(likeliest, job);
        best = MAX(best, weight);
    }
    recording->job = likeliest->len == 1 ? likeliest->pdata[0] : NULL;
    for (guint i = 0; i < likeliest->len; i++)
        g_hash_table_add(recorded, (char *)bt_github_text(likeliest->pdata[i], "name"));
}

/* What distinguishes a matrix leg from the others, and is the same in each of its attempts. An
 * artifact that is named by its checksum has nothing of the kind, and is left to the history's own
 * rule. */
static const char *leg_name(const BtGithubRecording *recording)
{
    const char *name =
        bt_github_text(recording->job ? recording->job : recording->artifact, "name");

    return !recording->job && g_regex_match_simple("-\\d{5,}$", name, G_REGEX_RAW, 0) ? NULL : name;
}

/* Whether the record is named by GITHUB_JOB, which its leg shares with the others. */
static bool shares_name(const BtGithubRecording *recording, const GPtrArray *recordings,
                        BtCollection *collection)
{
    const BtPart *part = &recording->timings->part;
    /* In this run the other legs may have recorded nothing. */
    g_autofree char *known_on = bt_collection_machine_of(collection, leg_name(recording));
    g_autofree char *own_known_on = bt_collection_machine_of(collection, part->name);
    g_autofree char *leg_prefix = g_strconcat(bt_or(part->name, ""), " (", NULL);

    if (recording->job &&
        (g_str_has_prefix(leg_name(recording), leg_prefix) || (known_on && !own_known_on)))
        return true;
    for (guint i = 0; i < recordings->len; i++) {
        const BtGithubRecording *other = recordings->pdata[i];

        if (bt_equal(other->timings->part.name, part->name) &&
            bt_equal(other->timings->part.site, part->site) && leg_name(other) &&
            !bt_equal(leg_name(other), leg_name(recording)))
            return true;
    }
    return false;
}

GHashTable *bt_github_match(const GPtrArray *recordings, const json_t *jobs,
                            BtCollection *collection)
{
    GHashTable *recorded = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < recordings->len; i++)
        find_job(recordings->pdata[i], jobs, recorded);
    for (guint i = 0; i < recordings->len; i++) {
        BtGithubRecording *recording = recordings->pdata[i];

        if (recording->timings->schema <= BT_TIMINGS_SCHEMA && leg_name(recording) &&
            shares_name(recording, recordings, collection))
            json_object_set_new(recording->record, "job", json_string(leg_name(recording)));
    }
    return recorded;
}
