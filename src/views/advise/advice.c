#include "views/advise/advice.h"

#include "base/each.h"
#include "base/text.h"

#include <stdio.h>

/* A saving matters if it is half a second, and a share of the build or else some minutes. */
#define LEAST_SECONDS 0.5
#define LEAST_SHARE 0.01
#define ALWAYS_ENOUGH_SECONDS 300
enum { BUILDS_SEARCHED = 100 };

static bool (*const kinds[])(BtAdviser *adviser, GError **error) = {
    bt_advise_on_headers, bt_advise_split, bt_advise_jobs, bt_advise_cache, bt_advise_tests,
};

static const char *keep(BtAdviser *adviser, const char *text)
{
    return text ? g_string_chunk_insert_const(adviser->texts, text) : NULL;
}

static void clear_advice(void *data)
{
    BtAdvice *advice = data;

    g_clear_pointer(&advice->commands, g_array_unref);
    g_clear_pointer(&advice->includes, g_ptr_array_unref);
}

static double least_of(double total)
{
    return fmax(LEAST_SECONDS, fmin(LEAST_SHARE * total, ALWAYS_ENOUGH_SECONDS));
}

void bt_adviser_add(BtAdviser *adviser, BtAdvice advice)
{
    if (!advice.prevents_failure && !(advice.saves_cpu_seconds >= adviser->least_cpu_seconds) &&
        !(advice.saves_seconds >= adviser->least_seconds)) {
        clear_advice(&advice);
        return;
    }
    advice.key = keep(adviser, advice.key);
    advice.file = keep(adviser, advice.file);
    advice.overlaps = keep(adviser, advice.overlaps);
    advice.explanation = keep(adviser, advice.explanation);
    g_array_append_val(adviser->advice, advice);
}

void bt_adviser_note_missing(BtAdviser *adviser, const char *sentence)
{
    const char *kept = keep(adviser, sentence);

    if (!g_ptr_array_find(adviser->missing, kept, NULL))
        g_ptr_array_add(adviser->missing, (char *)kept);
}

/* Advice is for the work that this build did, which may be little of the job's. */
static bool note_partial_build(BtAdviser *adviser, GError **error)
{
    const BtBuild *build = adviser->build;
    BtBuildFilter filter = {.job_id = build->job_id, .limit = BUILDS_SEARCHED};
    g_autoptr(GPtrArray) builds = bt_store_find_builds(adviser->store, &filter, error);

    if (!builds)
        return false;
    if (build->failed)
        bt_adviser_note_missing(adviser, "The build failed, so it may have stopped early.");
    BT_EACH_POINTER (const BtBuild, other, builds) {
        if (other->pruned || other->failed || other->commands <= 2 * build->commands)
            continue;
        g_autofree char *sentence =
            g_strdup_printf("It ran %" G_GINT64_FORMAT " commands, where build %" G_GINT64_FORMAT
                            " ran %" G_GINT64_FORMAT "; ask for that one too.",
                            build->commands, other->id, other->commands);
        bt_adviser_note_missing(adviser, sentence);
        break;
    }
    return true;
}

static int largest_saving_first(const void *a, const void *b)
{
    const BtAdvice *left = a, *right = b;
    int order = BT_COMPARE(fmax(right->saves_seconds, 0), fmax(left->saves_seconds, 0));

    if (!order)
        order = BT_COMPARE(fmax(right->saves_cpu_seconds, 0), fmax(left->saves_cpu_seconds, 0));
    return order ? order : g_strcmp0(left->explanation, right->explanation);
}

BtAdviser *bt_advise(BtStore *store, const BtBuild *build, const BtWork *work, GError **error)
{
    g_autoptr(BtAdviser) adviser = g_new(BtAdviser, 1);

    *adviser = (BtAdviser){.store = store,
                           .build = build,
                           .work = work,
                           .advice = g_array_new(false, false, sizeof(BtAdvice)),
                           .texts = g_string_chunk_new(BUFSIZ),
                           .missing = g_ptr_array_new()};
    g_array_set_clear_func(adviser->advice, clear_advice);
    for (guint i = 0; i < work->count; i++)
        adviser->cpu_seconds += bt_work_cpu_seconds(&work->items[i]);
    adviser->least_cpu_seconds = least_of(adviser->cpu_seconds);
    adviser->least_seconds = least_of(fmax(build->seconds, 0));
    if (!bt_adviser_load_schedule(adviser, error))
        return NULL;
    if (!note_partial_build(adviser, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!kinds[i](adviser, error))
            return NULL;
    }
    g_array_sort(adviser->advice, largest_saving_first);
    return g_steal_pointer(&adviser);
}

void bt_adviser_free(BtAdviser *adviser)
{
    g_array_unref(adviser->advice);
    g_clear_pointer(&adviser->schedule, bt_schedule_free);
    g_ptr_array_unref(adviser->missing);
    g_string_chunk_free(adviser->texts);
    g_free(adviser);
}
