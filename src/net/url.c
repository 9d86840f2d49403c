#include "net/url.h"

#include "base/text.h"

#include <curl/curl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static char *url_part(CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;

    curl_url_get(url, part, &text, flags);
    char *copy = g_strdup(text);
    curl_free(text);
    return copy;
}

/* `location` may be NULL, or relative. */
static CURLU *parse_url(const char *text, const char *location)
{
    g_autoptr(CURLU) url = curl_url();

    if (!text || curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK ||
        (location && curl_url_set(url, CURLUPART_URL, location, 0) != CURLUE_OK))
        return NULL;
    g_autofree char *scheme = url_part(url, CURLUPART_SCHEME, 0);
    return bt_equal(scheme, "http") || bt_equal(scheme, "https") ? g_steal_pointer(&url) : NULL;
}

char *bt_url_resolve(const char *base, const char *location)
{
    g_autoptr(CURLU) url = parse_url(base, location);

    return url ? url_part(url, CURLUPART_URL, 0) : NULL;
}

char *bt_url_for_messages(const char *url)
{
    static const CURLUPart hidden[] = {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY};
    g_autoptr(CURLU) parsed = parse_url(url, NULL);

    for (size_t i = 0; parsed && i < G_N_ELEMENTS(hidden); i++)
        curl_url_set(parsed, hidden[i], NULL, 0);
    return parsed ? url_part(parsed, CURLUPART_URL, 0) : NULL;
}

bool bt_url_same_origin(const char *a, const char *b)
{
    static const CURLUPart origin[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    g_autoptr(CURLU) left = parse_url(a, NULL);
    g_autoptr(CURLU) right = parse_url(b, NULL);
    bool same = left && right;

    for (size_t i = 0; same && i < G_N_ELEMENTS(origin); i++) {
        g_autofree char *ours = url_part(left, origin[i], CURLU_DEFAULT_PORT);
        g_autofree char *theirs = url_part(right, origin[i], CURLU_DEFAULT_PORT);
        same = ours && theirs && g_ascii_strcasecmp(ours, theirs) == 0;
    }
    return same;
}
