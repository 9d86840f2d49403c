#include "formats/evidence/conditions.h"

#include "base/text.h"

typedef enum { NO, MAYBE, YES } Truth;
enum { MOST_DEPTH = 64 };

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool take(const char **at, const char *text)
{
    const char *rest = bt_text_after(*at + strspn(*at, " \t"), text);

    if (!rest || (strchr(WORD, *text) && *rest && strchr(WORD, *rest)))
        return false;
    *at = rest;
    return true;
}

static Truth take_name(const char **at)
{
    static const char *const foreign[] = {"0",           "_WIN32",    "_WIN64",      "WIN32",
                                          "_MSC_VER",    "__APPLE__", "__FreeBSD__", "__CYGWIN__",
                                          "__MINGW32__", "_AIX",      "__sun"};

    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++) {
        if (take(at, foreign[i]))
            return NO;
    }
    if (take(at, "1"))
        return YES;
    *at += strspn(*at, " \t");
    *at += strspn(*at, WORD);
    return MAYBE;
}

static Truth take_term(const char **at)
{
    bool is_negated = take(at, "!"), is_enclosed = take(at, "defined") && take(at, "(");
    Truth truth = take_name(at);

    if (is_enclosed)
        take(at, ")");
    return is_negated ? YES - truth : truth;
}

/* Terms joined by && and ||, with no parentheses. */
static Truth evaluate(const char *at)
{
    Truth any = NO;

    do {
        Truth all = YES;
        do {
            Truth term = take_term(&at);
            all = MIN(all, term);
        } while (take(&at, "&&"));
        any = MAX(any, all);
    } while (take(&at, "||"));
    at += strspn(at, " \t\r");
    return !*at || *at == '\n' || take(&at, "//") || take(&at, "/*") ? any : MAYBE;
}

static void begin_branch(BtConditions *self, Truth truth)
{
    guint64 bit = self->depth < MOST_DEPTH ? G_GUINT64_CONSTANT(1) << self->depth : 0;

    if (self->false_from == self->depth)
        self->false_from = 0;
    if (!self->false_from && (truth == NO || self->settled & bit))
        self->false_from = self->depth;
    self->settled |= truth == YES ? bit : 0;
}

void bt_conditions_follow(BtConditions *self, const char *directive)
{
    bool is_negated = take(&directive, "ifndef");

    if (is_negated || take(&directive, "ifdef") || take(&directive, "if")) {
        if (++self->depth < MOST_DEPTH)
            self->settled &= ~(G_GUINT64_CONSTANT(1) << self->depth);
        begin_branch(self, is_negated ? YES - evaluate(directive) : evaluate(directive));
    } else if (self->depth == 0) {
        return;
    } else if (take(&directive, "elif")) {
        begin_branch(self, evaluate(directive));
    } else if (take(&directive, "else")) {
        begin_branch(self, YES);
    } else if (take(&directive, "elifdef") || take(&directive, "elifndef")) {
        begin_branch(self, MAYBE);
    } else if (take(&directive, "endif")) {
        self->false_from = self->false_from == self->depth ? 0 : self->false_from;
        self->depth--;
    }
}
