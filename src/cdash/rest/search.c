#include "cdash/rest/search.h"

#include "base/deadline.h"

#include <string.h>

/* PCRE cannot be interrupted, and its limit counts steps from one starting place, each of which
 * may scan the whole text. So a call tries only a few places, with fewer steps for a longer text,
 * and the clock is read between calls. */
enum { PLACES_PER_CALL = 32, WORK_BITS = 33, MAX_STEP_BITS = 20, ALLOWED_SECONDS = 5 };

struct BtSearch {
    char *pattern;
    GRegex *by_step_bits[MAX_STEP_BITS + 1];
    gint64 spent_us;
};

bool bt_like(const char *text, const char *pattern)
{
    const char *retry_text = NULL, *retry_pattern = NULL;

    while (*text) {
        const char *literal = pattern + (pattern[0] == '\\' && pattern[1]);
        if (*pattern == '%') {
            retry_pattern = ++pattern;
            retry_text = text;
        } else if (*pattern == '_' || g_unichar_tolower(g_utf8_get_char(literal)) ==
                                          g_unichar_tolower(g_utf8_get_char(text))) {
            pattern = g_utf8_next_char(literal);
            text = g_utf8_next_char(text);
        } else if (retry_text) {
            pattern = retry_pattern;
            text = retry_text = g_utf8_next_char(retry_text);
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "%")] == '\0';
}

static GRegex *compile(const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, &cause);

    if (!regex)
        bt_fail(error, BT_ERROR_USAGE, "%s", cause->message);
    return regex;
}

BtSearch *bt_search_new(const char *pattern, GError **error)
{
    g_autoptr(GRegex) alone = compile(pattern, error);

    if (!alone)
        return NULL;
    BtSearch *search = g_new0(BtSearch, 1);
    search->pattern = g_strdup(pattern);
    return search;
}

void bt_search_free(BtSearch *search)
{
    for (size_t i = 0; i < G_N_ELEMENTS(search->by_step_bits); i++)
        g_clear_pointer(&search->by_step_bits[i], g_regex_unref);
    g_free(search->pattern);
    g_free(search);
}

static int step_bits(size_t size)
{
    return CLAMP(WORK_BITS - (int)g_bit_storage(size), 0, MAX_STEP_BITS);
}

static GRegex *regex_for_size(BtSearch *search, size_t size, GError **error)
{
    int bits = step_bits(size);

    if (!search->by_step_bits[bits]) {
        g_autofree char *bounded = g_strdup_printf("(*LIMIT_MATCH=%d)(?s:.{0,%d}?)\\K(?:%s\\E)",
                                                   1 << bits, PLACES_PER_CALL - 1, search->pattern);
        search->by_step_bits[bits] = compile(bounded, error);
    }
    return search->by_step_bits[bits];
}

bool bt_search_find(BtSearch *search, const char *text, gssize *offset, GError **error)
{
    gssize size = (gssize)strlen(text);
    GRegex *regex = regex_for_size(search, (size_t)size, error);
    gint64 began = g_get_monotonic_time() - search->spent_us;
    int start = -1;

    for (gssize at = 0; regex && start < 0 && at <= size; at += PLACES_PER_CALL) {
        g_autoptr(GMatchInfo) match = NULL;
        g_autoptr(GError) cause = NULL;
        if (g_regex_match_full(regex, text, size, (int)at, 0, &match, &cause))
            g_match_info_fetch_pos(match, 0, &start, NULL);
        search->spent_us = g_get_monotonic_time() - began;
        if (!bt_deadline_check(error))
            return false;
        if (cause || search->spent_us > (gint64)ALLOWED_SECONDS * G_USEC_PER_SEC)
            return bt_fail(error, BT_ERROR_LIMIT,
                           "the regular expression '%s' takes too long: the limit is %d s in all, "
                           "and %d steps at one place; simplify it, or filter the tests further",
                           search->pattern, ALLOWED_SECONDS, 1 << step_bits((size_t)size));
    }
    *offset = start;
    return regex != NULL;
}
