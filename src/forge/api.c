#include "forge/api.h"

#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json_read.h"
#include "net/url.h"

#include <string.h>

enum { PER_PAGE = 100, MOST_PAGES = 1001 };

json_t *bt_reply_json(const BtReply *reply, GError **error)
{
    g_autoptr(GString) text = bt_reply_check(reply, error) ? bt_reply_text(reply, error) : NULL;

    if (!text)
        return NULL;
    json_t *value = bt_json_parse(text->str, text->len, error);
    if (!value)
        g_prefix_error(error, "%s: the reply is not JSON: ", reply->where);
    return value;
}

static char *page_url(const BtPagedList *list, int number)
{
    size_t size = list->most && !list->keep ? MIN(list->most, PER_PAGE) : PER_PAGE;

    return g_strdup_printf("%s%cper_page=%zu&page=%d", list->url,
                           strchr(list->url, '?') ? '&' : '?', size, number);
}

/* GitLab has a Link header too, but with its configured host, which we may be unable to reach. */
static char *next_page_url(const BtPagedList *list, const BtReply *reply, int number)
{
    const char *links = bt_or(bt_reply_header(reply, "link"), "");
    const char *relation = strstr(links, "rel=\"next\"");
    const char *start = relation ? g_strrstr_len(links, relation - links, "<") : NULL;

    if (bt_reply_header(reply, "x-next-page"))
        return page_url(list, number + 1);
    return start ? g_strndup(start + 1, strcspn(start + 1, ">")) : NULL;
}

/* Adds the page at *url to `items`, and replaces *url with the next one's, or NULL. */
static bool read_page(BtClient *client, const BtPagedList *list, int number, char **url,
                      json_t *items, GError **error)
{
    g_autoptr(BtReply) reply = bt_client_get(client, *url, error);
    bool granted = reply && (!list->check || list->check(list->context, reply, error));
    g_autoptr(json_t) page = granted ? bt_reply_json(reply, error) : NULL;
    const json_t *listed = list->member ? json_object_get(page, list->member) : page;

    if (!page)
        return false;
    if (!json_is_array(listed))
        return bt_fail(error, BT_ERROR_INPUT, "%s: the reply is not a list of %s", reply->where,
                       bt_or(list->member, "items"));
    g_clear_pointer(url, g_free);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *item = json_array_get(listed, i);

        if (list->keep && !list->keep(list->context, item))
            continue;
        json_array_append(items, item);
        if (json_array_size(items) == list->most)
            return true;
    }
    if (json_array_size(listed) > 0)
        *url = next_page_url(list, reply, number);
    if (*url && number == MOST_PAGES)
        return bt_fail(error, BT_ERROR_LIMIT, "%s: the list is longer than the limit of %d pages",
                       reply->where, MOST_PAGES);
    return !*url || bt_url_same_origin(*url, list->url) ||
           bt_fail(error, BT_ERROR_INPUT, "%s: the next page is on another server", reply->where);
}

json_t *bt_read_paged_list(BtClient *client, const BtPagedList *list, GError **error)
{
    g_autoptr(json_t) items = json_array();
    g_autofree char *url = page_url(list, 1);

    for (int number = 1; url; number++) {
        if (!read_page(client, list, number, &url, items, error))
            return NULL;
    }
    return g_steal_pointer(&items);
}

char *bt_json_id(const json_t *object, const char *key)
{
    const json_t *id = json_object_get(object, key);

    return json_is_integer(id) ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(id))
                               : NULL;
}

double bt_json_time(const json_t *object, const char *key)
{
    const char *text = bt_json_text(object, key);
    BtTimeSpan span;

    return text && bt_time_parse_event(text, &span, NULL) ? bt_ms_to_seconds(span.start_ms) : NAN;
}

void bt_set_commit_time(json_t *record, const json_t *commit, const char *key)
{
    double time = bt_json_time(commit, key);

    if (!isnan(time))
        json_object_set_new(record, "commit_ts", json_integer((json_int_t)time));
}
