#include "model/legs.h"

#include "base/log.h"
#include "base/text.h"

#include <string.h>

/* `ts` is rounded down to a second. */
enum { START_SLACK_MS = 1000, WORDS_BEFORE_ATTEMPT = 5, LONGEST_SPEC = 200 };

static bool both_differ(const char *a, const char *b)
{
    return bt_nonempty(a) && bt_nonempty(b) && !bt_equal(a, b);
}

/* The recorder's notes begin with the millisecond of its start, and end with the run's attempt. */
static const char *attempt_of(const char *notes)
{
    for (int i = 0; notes && i < WORDS_BEFORE_ATTEMPT; i++)
        notes = *notes ? strchr(notes + 1, ' ') : NULL;
    return notes;
}

static bool began_apart_in_one_attempt(BtLeg a, BtLeg b)
{
    return attempt_of(a.recorder) && bt_equal(attempt_of(a.recorder), attempt_of(b.recorder)) &&
           strncmp(a.recorder, b.recorder, strcspn(a.recorder, " ") + 1) != 0;
}

bool bt_legs_differ(BtLeg a, BtLeg b)
{
    const BtPart *x = a.part, *y = b.part;
    bool one_pipeline = bt_nonempty(x->pipeline_id) && bt_equal(x->pipeline_id, y->pipeline_id);

    if (!bt_equal(bt_or(x->spec, ""), bt_or(y->spec, "")))
        return one_pipeline || a.is_known || b.is_known;
    if (!one_pipeline)
        return false;
    if (began_apart_in_one_attempt(a, b))
        return true;
    if (x->start_ms == y->start_ms)
        return both_differ(x->runner, y->runner);
    const BtPart *first = x->start_ms < y->start_ms ? x : y;
    return bt_known(first->end_ms) &&
           first->end_ms > MAX(x->start_ms, y->start_ms) + START_SLACK_MS;
}

int bt_leg_rank(const BtPart *held, const BtPart *incoming)
{
    return held->start_ms == incoming->start_ms ? 2 : held->failed;
}

static char *spell(const BtPart *part, guint number)
{
    const char *spec = bt_or(part->spec, "");
    g_autofree char *shown = bt_text_shorten(spec, LONGEST_SPEC);
    GString *name = g_string_new(NULL);

    g_string_printf(name, "%s (%s", bt_or(part->name, "default"), shown);
    if (!bt_equal(shown, spec))
        g_string_append_printf(name, " %08x", g_str_hash(spec));
    if (number > 0)
        g_string_append_printf(name, "%sleg %u", *shown ? ", " : "", number);
    return g_string_free(g_string_append_c(name, ')'), false);
}

static gboolean has_spec(const void *part, const void *spec)
{
    return bt_equal(((const BtPart *)part)->spec, spec);
}

static gboolean has_name(const void *part, const void *name)
{
    return bt_equal(((const BtPart *)part)->name, name);
}

char *bt_leg_name(const BtPart *part, const GPtrArray *others)
{
    GPtrArray *legs = (GPtrArray *)others;

    if (part->spec && !g_ptr_array_find_with_equal_func(legs, part->spec, has_spec, NULL))
        return spell(part, 0);
    for (guint number = 1;; number++) {
        g_autofree char *name = spell(part, number);

        if (g_ptr_array_find_with_equal_func(legs, name, has_name, NULL))
            continue;
        if (number == 1)
            bt_warn("several jobs of pipeline %s are named '%s', so they are numbered by their "
                    "starts; to follow each from commit to commit, set BUILDTREND_JOB in it",
                    bt_or(part->pipeline_id, "?"), bt_or(part->name, "default"));
        return g_steal_pointer(&name);
    }
}
