#include "report/finding.h"

#include "base/text.h"
#include "model/metric.h"
#include "report/amount.h"
#include "report/code_span.h"

enum { LONGEST_NAME = 160 };

typedef struct {
    GString *out;
    const BtFinding *finding;
    const char *metric;
    bool rose;
} Sentence;

static char *shown_name(const char *name)
{
    g_autoptr(GString) printable = g_string_new(NULL);

    bt_append_printable(printable, name);
    return bt_text_shorten(bt_or(printable->str, " "), LONGEST_NAME);
}

void bt_append_bare_name(GString *out, const char *name)
{
    g_autofree char *shown = shown_name(name);

    g_string_append(out, g_strdelimit(shown, "`", '\''));
}

void bt_append_name(GString *out, const char *name)
{
    g_autofree char *shown = shown_name(name);

    bt_append_code_span(out, shown);
}

static void say(const Sentence *self, const char *words)
{
    g_string_append(self->out, words);
}

/* In `format`, each %s is the next of the names. */
static void say_names(const Sentence *self, const char *format, const char *const *names)
{
    for (const char *mark; *names && (mark = strstr(format, "%s")); format = mark + strlen("%s"))
        bt_append_name(g_string_append_len(self->out, format, mark - format), *names++);
    say(self, format);
}
#define SAY(self, format, ...) say_names(self, format, (const char *const[]){__VA_ARGS__, NULL})

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

static void say_commit(const Sentence *self, const char *before, const char *commit)
{
    g_autofree char *shortened = bt_commit_shorten(commit, BT_DIGITS_IN_PROSE);

    bt_append_bare_name(g_string_append(self->out, before), shortened);
}

static void say_when(const Sentence *self, BtSince since)
{
    const char *opening =
        self->finding->until > self->finding->column ? "Little by little since " : "Since ";

    if (since.commit && since.previous_commit) {
        say_commit(self, "Since one of the commits in ", since.previous_commit);
        say_commit(self, "..", since.commit);
    } else if (since.commit) {
        say_commit(self, opening, since.commit);
    } else if (since.build_id) {
        bt_append_int(g_string_append(g_string_append(self->out, opening), "build "),
                      since.build_id);
    }
    g_string_append(self->out, self->out->len ? " " : "");
}

static void say_step(const Sentence *self, BtStepKind kind, const char *name, const char *target)
{
    if (kind != BT_STEP_COMMAND)
        g_string_append_printf(self->out, "%s ", bt_step_kind_names[kind]);
    SAY(self, "%s", name);
    if (kind == BT_STEP_COMMAND && target && !bt_equal(name, target) &&
        self->finding->kind != BT_STEP_TARGET)
        SAY(self, " in target %s", target);
}

static void say_change(const Sentence *self)
{
    const BtFinding *it = self->finding;
    const BtMetric *known =
        bt_metric_describe(it->kind, self->metric) ? bt_metric_find(self->metric) : NULL;
    bool is_size = known && bt_equal(self->metric, "size");
    bool is_seconds = bt_equal(self->metric, "seconds"),
         all_steps = it->kind == BT_STEP_BUILD && it->summed && is_seconds;

    if (it->kind == BT_STEP_BUILD)
        say(self, all_steps ? "the build's steps" : "the build");
    else
        say_step(self, it->kind, it->source, it->target);
    say(self, isnan(it->before)                         ? " is new, and takes "
              : isnan(it->after)                        ? " is gone, which saves "
              : all_steps                               ? " take "
              : is_size                                 ? " is "
              : known && known->unit == BT_UNIT_SECONDS ? " takes "
                                                        : " has ");
    bt_append_amount_of(self->out, it->kind, self->metric, fabs(bt_delta(it->before, it->after)));
    if (!isnan(it->before + it->after))
        say(self, is_size       ? (self->rose ? " larger" : " smaller")
                  : !self->rose ? " less"
                  : is_seconds  ? " longer"
                                : " more");
    if (known && !is_seconds && !is_size)
        g_string_append_printf(self->out, " %s", known->label);
    else if (!known)
        SAY(self, " %s", self->metric);
    if (it->summed && is_seconds)
        say(self, " in summed time");
    if (it->others)
        g_string_append_printf(self->out, ", and %u other %s%s changed too", it->others,
                               bt_step_kind_names[it->kind], plural(it->others));
}

static void say_benchmark(const Sentence *self)
{
    const BtFinding *it = self->finding;

    SAY(self, "benchmark %s takes ", it->key);
    bt_append_duration(self->out, it->after);
    say(self, " for one iteration, not ");
    bt_append_duration(self->out, it->before);
    if (it->others == 1 && it->next_key)
        SAY(self, ", and %s is", it->next_key);
    else if (it->others)
        g_string_append_printf(self->out, ", and %u other%s", it->others,
                               it->others == 1 ? " is" : "s are");
    if (it->others)
        say(self, self->rose ? " slower too" : " faster too");
}

/* `change` reads "removed -O2; added -O3". */
static void say_flags(const Sentence *self, const char *change)
{
    const char *removed = bt_text_after(change, "removed "),
               *added = strstr(change, removed ? "; added " : "added ");
    g_autofree char *old =
        removed ? g_strndup(removed, added ? (size_t)(added - removed) : strlen(removed)) : NULL;
    const char *new = added ? strstr(added, "added ") + strlen("added ") : NULL;

    SAY(self,
        old && new ? "the flags have %s in place of %s"
        : new      ? "the flags now have %s"
                   : "the flags no longer have %s",
        new ? new : old, old);
}

/* For a culprit that is a fact, and follows a colon. False for any other. */
static bool say_fact(const Sentence *self, const BtCulprit *it, const char *opening)
{
    g_autofree char *place = g_strdup_printf("%s:%u", bt_or(it->file, ""), it->line);
    size_t length = self->out->len;

    say(self, opening);
    switch (it->sign) {
    case BT_SIGN_INCLUDE:
        SAY(self, it->gone ? "%s no longer includes %s" : "%s now includes %s",
            it->gone ? it->file : place, it->name);
        if (it->count > 0)
            g_string_append_printf(self->out, ", which %u file%s read%s", it->count,
                                   plural(it->count), it->count > 1 || it->gone ? "" : "s");
        return true;
    case BT_SIGN_DIFF_INCLUDE:
        SAY(self, "%s now includes %s, which is the likely cause", place, it->name);
        return true;
    case BT_SIGN_EDIT:
        SAY(self,
            self->finding->kind == BT_STEP_COMMAND && bt_equal(it->file, self->finding->source)
                ? "it"
                : "%s",
            it->file);
        if (it->count > 1)
            g_string_append_printf(self->out, ", which %u files read,", it->count);
        say(self, " was edited");
        return true;
    case BT_SIGN_FLAGS:
        say_flags(self, it->name);
        return true;
    case BT_SIGN_COMPILER:
        SAY(self,
            bt_equal(it->old_name, it->name) ? "the compiler %s was replaced"
                                             : "the compiler changed from %s to %s",
            it->old_name, it->name);
        return true;
    case BT_SIGN_MISSES:
        if (self->rose && it->count > 1)
            g_string_append_printf(
                self->out, "%u files that had not changed missed the compiler cache", it->count);
        else
            say(self, self->rose
                          ? "it compiles files that a cache or an earlier build used to provide"
                          : "a cache or an earlier build provides more of its files");
        return true;
    case BT_SIGN_JOBS:
        g_string_append_printf(self->out, "it runs %u command%s at a time, not %u", it->count,
                               plural(it->count), it->old_count);
        return true;
    case BT_SIGN_CORES:
        g_string_append_printf(self->out, "it has %u core%s, not %u", it->count, plural(it->count),
                               it->old_count);
        return true;
    case BT_SIGN_CONTROLS:
        say(self, self->rose ? "the machine is slower" : "the machine is faster");
        say(self, ", since commands that did the same work as before changed speed too");
        return true;
    case BT_SIGN_WAITING:
        say(self,
            self->rose
                ? "the machine is busier, since commands spent more of their time waiting"
                : "the machine is less busy, since commands spent less of their time waiting");
        return true;
    default:
        g_string_truncate(self->out, length);
        return false;
    }
}

/* A second sentence, for a cause that was inferred from many steps moving together. */
static void say_inference(const Sentence *self, const BtCulprit *it)
{
    BtCause cause = self->finding->cause;

    if (cause == BT_CAUSE_UNKNOWN) {
        say(self, " Nothing shows whether that is the code or the machine");
    } else if (it->sign == BT_SIGN_NONE) {
        say(self, " That is likely the code");
    } else {
        say(self, cause == BT_CAUSE_MACHINE ? " That is likely the machine, since "
                                            : " That is likely the code, since ");
        if (it->sign == BT_SIGN_MACHINE)
            SAY(self, "all times changed together and it ran on %s, not %s", it->name,
                it->old_name);
        else if (it->sign == BT_SIGN_ONLY_DOCS)
            say(self, "only documents were edited");
        else if (it->sign == BT_SIGN_MEMORY_UNCHANGED || it->sign == BT_SIGN_MEMORY_CHANGED)
            say(self, it->sign == BT_SIGN_MEMORY_CHANGED ? "the compiles' memory changed too"
                                                         : "the compiles' memory stayed the same");
        else
            g_string_append_printf(self->out, "the %s %s", it->name,
                                   it->sign == BT_SIGN_OTHERS_CHANGED
                                       ? "moved with the compiles"
                                       : "did not move with the compiles");
    }
    if (it->file)
        SAY(self, "; the header %s was edited", it->file);
    say(self, ".");
}

static void say_parts(const Sentence *self)
{
    const BtFinding *finding = self->finding;
    const BtCulprit *trace = finding->culprit_count && finding->culprits[0].sign == BT_SIGN_TRACE
                                 ? finding->culprits
                                 : NULL;
    guint named = 0, said = 0;

    for (guint i = 0; i < finding->parts->len; i++)
        named += g_array_index(finding->parts, BtFindingPart, i).named;
    for (guint i = 0; i < finding->parts->len; i++) {
        const BtFindingPart *part = &g_array_index(finding->parts, BtFindingPart, i);
        if (!part->named)
            continue;
        said++;
        say(self, said == 1 ? "; " : said == named ? ", and " : ", ");
        bool is_all = part->delta / bt_delta(finding->before, finding->after) > 0.995;
        if (!is_all)
            bt_append_amount_of(self->out, part->kind, self->metric, fabs(part->delta));
        say(self, is_all ? "all of that is " : said == 1 ? " of that is " : " is ");
        say_step(self, part->kind, part->source, part->target);
        if (part->cause == BT_CAUSE_ADDED ||
            (trace && trace->is_new && part->kind == BT_STEP_HEADER))
            say(self, ", which is new");
        else if (part->cause == BT_CAUSE_REMOVED)
            say(self, ", which is gone");
    }
    if (trace && trace->file)
        SAY(self, "; it seems to come in through %s", trace->file);
    if (!named && finding->kind == BT_STEP_BUILD &&
        (finding->cause == BT_CAUSE_ADDED || finding->cause == BT_CAUSE_REMOVED))
        say(self, finding->cause == BT_CAUSE_ADDED ? ": it has new steps"
                                                   : ": some of its steps are gone");
}

char *bt_describe_finding(const BtFinding *finding, const char *metric, BtSince since)
{
    Sentence self = {g_string_new(NULL), finding, metric,
                     bt_delta(finding->before, finding->after) > 0};
    guint facts = 0;

    say_when(&self, since);
    (finding->is_benchmark ? say_benchmark : say_change)(&self);
    for (guint i = 0; i < finding->culprit_count; i++)
        facts += say_fact(&self, &finding->culprits[i], facts ? ", and " : ": ");
    say_parts(&self);
    say(&self, ".");
    if (finding->culprit_count > 0 && finding->culprits[0].sign >= BT_SIGN_MEMORY_UNCHANGED)
        say_inference(&self, finding->culprits);
    else if (finding->by_size)
        say(&self, " That is estimated from the size of the inputs, as no real compile from before "
                   "is known.");
    else if (finding->estimated)
        say(&self, " That is estimated by comparing with each file's last real compile.");
    self.out->str[0] = g_ascii_toupper(self.out->str[0]);
    return g_string_free(self.out, false);
}
