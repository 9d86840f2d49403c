#include "server/access.h"

#include "base/text.h"
#include "views/choice.h"

#include <arpa/inet.h>
#include <string.h>

enum { LOOPBACK_NETWORK = 127 };

void bt_caller_clear(BtCaller *caller)
{
    g_clear_pointer(&caller->token, bt_token_free);
}

/* Of "USER:PASSWORD". Some clients put a token in place of the user, and leave the rest empty. */
static char *basic_secret(const char *base64)
{
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(base64, &size);
    g_autofree char *pair = g_strndup((const char *)bytes, size);
    g_auto(GStrv) halves = g_strsplit(bt_or(pair, ":"), ":", 2);

    return g_strdup(bt_or(halves[1], bt_nonempty(halves[0])));
}

char *bt_access_sent_secret(const BtRequest *request)
{
    g_auto(GStrv) words =
        g_strsplit(bt_or(bt_request_header(request, "Authorization"), ""), " ", 2);

    if (g_strv_length(words) != 2 || !*g_strstrip(words[1]))
        return NULL;
    if (g_ascii_strcasecmp(words[0], "Bearer") == 0)
        return g_strdup(words[1]);
    return g_ascii_strcasecmp(words[0], "Basic") == 0 ? basic_secret(words[1]) : NULL;
}

char *bt_access_sent_session(const BtRequest *request)
{
    g_auto(GStrv) cookies = g_strsplit(bt_or(bt_request_header(request, "Cookie"), ""), ";", -1);

    for (char **cookie = cookies; *cookie; cookie++) {
        if (g_str_has_prefix(g_strstrip(*cookie), BT_SESSION_COOKIE "="))
            return g_strdup(strchr(*cookie, '=') + 1);
    }
    return NULL;
}

/* Takes `result`, which is NULL after a failure. */
static BtToken *valid_token(GPtrArray *result, GError **error)
{
    g_autoptr(GPtrArray) found = result;

    if (!found)
        return NULL;

    const char *fault = found->len ? bt_token_invalid_reason(found->pdata[0]) : "unknown";
    if (fault) {
        bt_fail(error, BT_ERROR_UNAUTHENTICATED, "the token is %s", fault);
        return NULL;
    }
    g_ptr_array_set_free_func(found, NULL);
    return found->pdata[0];
}

BtToken *bt_access_find_token(BtStore *store, const char *secret, GError **error)
{
    return valid_token(bt_store_find_tokens(store, bt_or(secret, ""), error), error);
}

static bool origin_is_host(const BtRequest *request)
{
    const char *authority = strstr(bt_or(bt_request_header(request, "Origin"), ""), "://");
    const char *host = bt_request_header(request, "Host");

    return authority && host && g_ascii_strcasecmp(authority + strlen("://"), host) == 0;
}

bool bt_access_check_same_origin(const BtRequest *request, GError **error)
{
    /* The browser's own header survives a proxy that changes Host, but plain HTTP has none. */
    const char *site = bt_request_header(request, "Sec-Fetch-Site");
    bool own = site ? bt_equal(site, "same-origin")
                    : !bt_request_header(request, "Origin") || origin_is_host(request);

    return own || bt_fail(error, BT_ERROR_DENIED, "another site's page may not do this");
}

/* `host` may have a port. */
static bool is_loopback_name(const char *host)
{
    g_autofree char *name = g_ascii_strdown(host, -1);
    unsigned char address[sizeof(struct in_addr)];

    if (bt_equal(name, "[::1]") || g_str_has_prefix(name, "[::1]:"))
        return true;
    name[strcspn(name, ":")] = '\0';
    return bt_equal(name, "localhost") || g_str_has_suffix(name, ".localhost") ||
           (inet_pton(AF_INET, name, address) == 1 && address[0] == LOOPBACK_NETWORK);
}

/* A proxy brings others' requests to a loopback address, and so does a browser for a site that
 * points its own name at 127.0.0.1. */
static bool is_direct(const BtRequest *request)
{
    /* A bare proxy_pass of nginx shows itself only so: a client of HTTP/1.0 has no need to say it.
     */
    bool is_nginx =
        request->is_http_1_0 && bt_equal(bt_request_header(request, "Connection"), "close");

    return !is_nginx && is_loopback_name(bt_or(bt_request_header(request, "Host"), "")) &&
           !bt_request_has_header(request,
                                  BT_CHOICES("forwarded", "x-forwarded-*", "x-real-ip", "via"));
}

bool bt_access_check_direct(BtPool *pool, const BtListener *listener, const BtRequest *request,
                            int *closed, GError **error)
{
    bool has_tokens = false;

    if (g_atomic_int_get(closed) || !listener->loopback || is_direct(request))
        return true;

    g_autoptr(BtLease) lease = bt_pool_lease_for_check(pool, request->waiting_since_us, error);
    if (!lease || !bt_store_has_tokens(lease->store, &has_tokens, error))
        return false;
    g_atomic_int_set(closed, has_tokens);
    return has_tokens ||
           bt_fail(error, BT_ERROR_DENIED,
                   "this server has no token, so it answers only direct requests to localhost or "
                   "a loopback address; make one on its store with "
                   "'buildtrend token create --role admin'");
}

static BtScope scope_of(const BtToken *token, BtStoreAccess access)
{
    return (BtScope){
        .all_projects = token->role == BT_ROLE_ADMIN,
        .project_id = token->project_id,
        .writes = access == BT_STORE_WRITE,
        .makes_private = true,
    };
}

/* Saves the client from sending a body that the store would refuse in any case. */
static bool check_destination(BtStore *store, const BtRequest *request, const BtCaller *caller,
                              GError **error)
{
    const char *project = bt_request_query(request, "project");
    int64_t id = 0;

    if (project && !bt_equal(project, caller->token->project))
        return bt_fail(error, BT_ERROR_DENIED, "the token may write only to the project '%s'",
                       caller->token->project);
    if (!bt_parse_int(bt_or(bt_request_query(request, "buildid"), ""), &id) || id <= 0)
        return true;
    bt_store_set_scope(store, caller->scope);

    g_autoptr(BtBuild) build = bt_choose_build_by(store, (BtBuildFilter){.id = id}, error);
    return build != NULL;
}

static bool check_writer(BtStore *store, const BtRequest *request, const char *secret,
                         BtCaller *caller, GError **error)
{
    if (!secret)
        return bt_fail(
            error, BT_ERROR_UNAUTHENTICATED,
            "writing needs a token, as 'Authorization: Bearer TOKEN' or as the password");
    caller->token = bt_access_find_token(store, secret, error);
    if (!caller->token)
        return false;
    if (caller->token->role == BT_ROLE_READ)
        return bt_fail(error, BT_ERROR_DENIED, "the token may only read");
    caller->scope = scope_of(caller->token, BT_STORE_WRITE);
    return caller->scope.all_projects || check_destination(store, request, caller, error);
}

/* A session that has ended counts as none, or it would prevent signing in again. */
static bool check_reader(BtStore *store, const char *secret, bool is_cookie, BtCaller *caller,
                         GError **error)
{
    g_autoptr(GError) fault = NULL;

    caller->token = is_cookie ? valid_token(bt_store_find_session(store, secret, &fault), &fault)
                              : bt_access_find_token(store, secret, &fault);
    if (caller->token)
        caller->scope = scope_of(caller->token, BT_STORE_READ);
    if (!fault || (is_cookie && g_error_matches(fault, BT_ERROR, BT_ERROR_UNAUTHENTICATED)))
        return true;
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

bool bt_access_check(BtPool *pool, const BtListener *listener, const BtRequest *request,
                     BtStoreAccess access, BtCaller *caller, GError **error)
{
    g_autofree char *secret = bt_access_sent_secret(request);
    g_autofree char *cookie = bt_access_sent_session(request);
    bool has_tokens = false;

    if (access == BT_STORE_READ && !secret && !cookie)
        return true;
    /* Even with a token, since a browser adds a password that it remembers to any site's form. */
    if (access == BT_STORE_WRITE && !bt_access_check_same_origin(request, error))
        return false;

    g_autoptr(BtLease) lease = bt_pool_lease_for_check(pool, request->waiting_since_us, error);
    if (!lease || !bt_store_has_tokens(lease->store, &has_tokens, error))
        return false;
    /* Until there are tokens, what was sent is for someone else: CDash, say, or a proxy. */
    if (access == BT_STORE_READ)
        return !has_tokens ||
               check_reader(lease->store, secret ? secret : cookie, !secret, caller, error);
    if (has_tokens || !listener->loopback || !is_direct(request))
        return check_writer(lease->store, request, secret, caller, error);
    caller->scope = (BtScope){.all_projects = true, .writes = true};
    return true;
}

bool bt_access_check_upload(BtPool *pool, const BtListener *listener, const BtRequest *request,
                            BtCaller *caller, GError **error)
{
    g_autofree char *secret = bt_access_sent_secret(request);
    bool has_tokens = false;

    if (!bt_access_check_same_origin(request, error))
        return false;
    g_autoptr(BtLease) lease = bt_pool_lease_for_check(pool, request->waiting_since_us, error);
    if (!lease || !bt_store_has_tokens(lease->store, &has_tokens, error))
        return false;
    if (!has_tokens && listener->loopback && is_direct(request))
        return true;
    if (!secret)
        return bt_fail(error, BT_ERROR_UNAUTHENTICATED,
                       "sending a build needs a token; one that may only read is enough");
    return check_reader(lease->store, secret, false, caller, error);
}
