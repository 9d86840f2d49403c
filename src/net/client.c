#include "net/client.h"

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "net/transfer.h"
#include "net/url.h"

#include <string.h>

enum {
    MAX_REDIRECTS = 10,
    MAX_FAULTS = 5, /* a time-out counts as three */
    MAX_RATE_LIMITS = 10,
    LONGEST_WAIT_SECONDS = 15 * 60,
    SECONDARY_LIMIT_SECONDS = 60,
    EXCERPT_CHARACTERS = 200,
};

struct BtClient {
    BtTransport *transport;
    char *origin, *secret, *secret_header;
    char **headers;
    double delay_seconds; /* before the first retry */
    GMutex lock;
    gint64 paused_until_us; /* a rate limit holds for every thread */
};

BtClient *bt_client_new(const BtClientOptions *options, GError **error)
{
    g_autoptr(BtClient) client = g_new0(BtClient, 1);
    const char *delay = bt_or(g_getenv("BUILDTREND_RETRY_DELAY"), "1");

    g_mutex_init(&client->lock);
    client->origin = g_strdup(options->origin);
    client->headers = g_strdupv((char **)options->headers);
    if (bt_nonempty(options->secret)) {
        client->secret = g_strstrip(g_strdup(options->secret));
        client->secret_header = g_strconcat(options->secret_name, ": ", client->secret, NULL);
    }
    if (client->secret && strpbrk(client->secret, "\r\n"))
        bt_fail(error, BT_ERROR_USAGE, "the token has a line break in it");
    else if (!bt_parse_double(delay, &client->delay_seconds) || client->delay_seconds < 0 ||
             client->delay_seconds > SECONDARY_LIMIT_SECONDS)
        bt_fail(error, BT_ERROR_USAGE, "BUILDTREND_RETRY_DELAY takes 0 to 60 seconds");
    else
        client->transport = bt_transport_new(options->ca_file, error);
    return client->transport ? g_steal_pointer(&client) : NULL;
}

void bt_client_free(BtClient *client)
{
    g_clear_pointer(&client->transport, bt_transport_free);
    g_mutex_clear(&client->lock);
    g_strfreev(client->headers);
    g_free(client->origin);
    g_free(client->secret);
    g_free(client->secret_header);
    g_free(client);
}

/* Some servers quote the token that they refuse. */
static char *excerpt_of(const BtClient *client, const BtReply *reply)
{
    g_autoptr(GString) head = bt_spool_head(reply->body, 16 * 1024, NULL);
    const char *secret = bt_nonempty(client->secret);

    if (!head || *head->str == '<') /* an error page */
        return NULL;
    if (secret && strrchr(secret, ' '))
        secret = strrchr(secret, ' ') + 1; /* after "Bearer" */
    for (char *at = head->str; secret && (at = strstr(at, secret)); at += strlen(secret))
        memset(at, '*', strlen(secret));
    g_autofree char *valid = g_strstrip(g_utf8_make_valid(head->str, -1));
    return g_utf8_substring(valid, 0, MIN(g_utf8_strlen(valid, -1), EXCERPT_CHARACTERS));
}

static BtReply *send_to(BtClient *client, const BtClientRequest *request, BtFault *fault,
                        GError **error)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_autofree char *type = g_strconcat("Content-Type: ", request->media_type, NULL);

    if (bt_url_same_origin(request->url, client->origin)) {
        for (char **header = client->headers; header && *header; header++)
            g_ptr_array_add(headers, *header);
        if (client->secret_header && !request->anonymous)
            g_ptr_array_add(headers, client->secret_header);
    }
    if (request->body && request->media_type)
        g_ptr_array_add(headers, type);
    g_ptr_array_add(headers, NULL);
    return bt_transfer(client->transport, request, (const char *const *)headers->pdata, fault,
                       error);
}

/* A body is sent on only where the status says that the request is to be repeated as it is. */
static bool is_redirect(const BtReply *reply, const BtClientRequest *request)
{
    int status = reply->status;

    return bt_reply_header(reply, "location") &&
           (status == 307 || status == 308 || (status >= 301 && status <= 303 && !request->body));
}

/* libcurl would take our headers along to the next host, so redirects are followed here. */
static BtReply *follow(BtClient *client, BtClientRequest request, BtFault *fault, GError **error)
{
    g_autofree char *url = g_strdup(request.url);

    for (int redirects = 0; url && redirects <= MAX_REDIRECTS; redirects++) {
        request.url = url;
        g_autoptr(BtReply) reply = send_to(client, &request, fault, error);
        if (!reply)
            return NULL;
        if (!is_redirect(reply, &request)) {
            reply->redirected = redirects > 0;
            reply->excerpt = reply->status / 100 == 2 ? NULL : excerpt_of(client, reply);
            return g_steal_pointer(&reply);
        }
        g_autofree char *from = g_steal_pointer(&url);
        url = bt_url_resolve(from, bt_reply_header(reply, "location"));
    }
    *fault = BT_FAULT_PERMANENT;
    if (url)
        bt_fail(error, BT_ERROR_UNAVAILABLE, "too many redirects: the limit is %d", MAX_REDIRECTS);
    else
        bt_fail(error, BT_ERROR_UNAVAILABLE, "redirected to something that is not http or https");
    return NULL;
}

/* How long the reply's headers ask us to wait, in seconds, or -1. */
static double requested_wait(const BtReply *reply)
{
    const char *after = bt_reply_header(reply, "retry-after");
    const char *reset = reply->status == 429 ? bt_reply_header(reply, "ratelimit-reset") : NULL;
    double now = bt_ms_to_seconds(bt_now_ms()), value;

    if (after && bt_parse_double(after, &value))
        return MAX(value, 0);
    if (after && bt_http_date(after) > 0)
        return MAX((double)bt_http_date(after) - now, 0);
    if (bt_equal(bt_reply_header(reply, "x-ratelimit-remaining"), "0"))
        reset = bt_reply_header(reply, "x-ratelimit-reset");
    return reset && bt_parse_double(reset, &value) ? MAX(value - now, 0) : -1;
}

/* GitHub says so with a 403, which otherwise is a lack of permission. */
static bool is_secondary_limit(const BtReply *reply)
{
    return reply->status / 100 == 4 &&
           strcasestr(bt_or(reply->excerpt, ""), "secondary rate limit");
}

static bool is_rate_limit(const BtReply *reply)
{
    return reply->status == 429 || is_secondary_limit(reply) ||
           (reply->status == 403 && requested_wait(reply) >= 0);
}

static void pause_all(BtClient *client, double seconds)
{
    gint64 now = g_get_monotonic_time(), until = now + (gint64)(seconds * G_USEC_PER_SEC);

    g_mutex_lock(&client->lock);
    if (client->paused_until_us <= now && seconds >= 2)
        bt_note("the server's rate limit was reached; waiting %.0f s", seconds);
    client->paused_until_us = MAX(client->paused_until_us, until);
    g_mutex_unlock(&client->lock);
}

static void wait_for_rate_limit(BtClient *client, double seconds)
{
    g_mutex_lock(&client->lock);
    gint64 paused_us = client->paused_until_us - g_get_monotonic_time();
    g_mutex_unlock(&client->lock);

    gint64 wait_us = MAX(paused_us, (gint64)(seconds * G_USEC_PER_SEC));
    if (wait_us > 0)
        g_usleep((gulong)wait_us);
}

typedef struct {
    int faults, rate_limits;
    double wait_seconds;
} Attempts;

/* `reply` is NULL after a `fault`. Sets the wait, and returns whether to try again. */
static bool plan_retry(BtClient *client, const BtClientRequest *request, const BtReply *reply,
                       BtFault fault, Attempts *attempts)
{
    bool limited = reply && is_rate_limit(reply);
    double asked = reply ? requested_wait(reply) : -1;
    int tries = limited ? attempts->rate_limits++ : attempts->faults;

    if (asked < 0 && reply && is_secondary_limit(reply))
        asked = SECONDARY_LIMIT_SECONDS * client->delay_seconds;
    attempts->wait_seconds =
        MAX(asked, client->delay_seconds * (1 << MIN(tries, 6)) * g_random_double_range(0.5, 1));
    if (asked > LONGEST_WAIT_SECONDS)
        return false;
    if (limited) {
        pause_all(client, attempts->wait_seconds);
        return attempts->rate_limits < MAX_RATE_LIMITS;
    }
    attempts->faults += fault == BT_FAULT_TIMEOUT ? 3 : 1;
    return fault != BT_FAULT_PERMANENT && !request->not_repeatable && attempts->faults < MAX_FAULTS;
}

BtReply *bt_client_send(BtClient *client, const BtClientRequest *request, GError **error)
{
    g_autofree char *where = bt_url_for_messages(request->url);
    Attempts attempts = {0};

    if (!where) {
        bt_fail(error, BT_ERROR_USAGE, "an address is not an http or https URL");
        return NULL;
    }
    for (;;) {
        g_autoptr(GError) failure = NULL;
        BtFault fault;

        wait_for_rate_limit(client, attempts.wait_seconds);
        g_autoptr(BtReply) reply = follow(client, *request, &fault, &failure);
        if (reply) {
            reply->where = g_strdup(where);
            if (reply->status < 500 && reply->status != 408 && !is_rate_limit(reply))
                return g_steal_pointer(&reply);
            fault = BT_FAULT_TRANSIENT;
        }
        if (plan_retry(client, request, reply, fault, &attempts))
            continue;
        if (reply && is_rate_limit(reply))
            bt_fail(error, BT_ERROR_UNAVAILABLE,
                    "%s: status %d: the rate limit lasts for %.0f s more", where, reply->status,
                    attempts.wait_seconds);
        else if (reply)
            bt_fail(error, BT_ERROR_UNAVAILABLE, "%s: status %d: %s", where, reply->status,
                    bt_or(reply->excerpt, "the server failed"));
        else
            g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: ", where);
        return NULL;
    }
}

BtReply *bt_client_get(BtClient *client, const char *url, GError **error)
{
    return bt_client_send(client, &(BtClientRequest){.url = url}, error);
}
