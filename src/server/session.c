/* Signing in from a browser. Browsers send a cookie to every port of a host, so it holds not the
 * token but a session, which only reads. */
#include "base/text.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "pages/web.h"
#include "server/route.h"

#define SIGNIN_PATH "/signin"

enum { MAX_BODY_BYTES = 4 << 10 };

/* Behind a proxy that ends TLS, only the request can tell. */
static bool is_secure(const BtCall *call)
{
    return call->request->secure ||
           g_str_has_prefix(bt_or(bt_request_header(call->request, "Origin"), ""), "https:") ||
           bt_equal(bt_request_header(call->request, "X-Forwarded-Proto"), "https");
}

/* `secret` NULL takes the cookie away. */
static void set_cookie(const BtCall *call, const char *secret)
{
    g_autofree char *cookie =
        g_strconcat(BT_SESSION_COOKIE "=", bt_or(secret, ""), "; Path=/; HttpOnly; SameSite=Strict",
                    is_secure(call) ? "; Secure" : "", secret ? "" : "; Max-Age=0", NULL);

    bt_response_set_header(call->response, "Set-Cookie", cookie);
}

static BtToken *find_token(const BtCall *call, const char *pasted, GError **error)
{
    g_autofree char *secret = g_strstrip(g_strdup(bt_or(pasted, "")));
    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_READ, error);

    return lease ? bt_access_find_token(lease->store, secret, error) : NULL;
}

/* Only a caller with a token gets to wait for the store's lock. */
static bool end_session(const BtCall *call, GError **error)
{
    g_autofree char *secret = bt_access_sent_session(call->request);

    if (!secret || !call->caller->token)
        return true;

    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_WRITE, error);
    return lease && bt_store_end_session(lease->store, secret, error);
}

static BtToken *sign_in(const BtCall *call, const char *pasted, GError **error)
{
    g_autoptr(BtToken) token = find_token(call, pasted, error);

    if (!token || !end_session(call, error))
        return NULL;

    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_WRITE, error);
    g_autofree char *secret = lease ? bt_store_add_session(lease->store, token->id, error) : NULL;
    if (!secret)
        return NULL;
    set_cookie(call, secret);
    return g_steal_pointer(&token);
}

static bool sign_out(const BtCall *call, GError **error)
{
    if (!end_session(call, error))
        return false;
    set_cookie(call, NULL);
    return true;
}

static bool begin(const BtCall *call, GError **error)
{
    bt_response_set_header(call->response, "Cache-Control", "no-store");
    return bt_equal(call->request->method, "GET") ||
           bt_access_check_same_origin(call->request, error);
}

/* The session cannot write, but it tells whether its holder has a token that can. */
static bool may_write(const BtCall *call, const BtToken *token)
{
    g_auto(BtCaller) writer = {0};

    return token ? token->role != BT_ROLE_READ
                 : bt_access_check(call->pool, call->listener, call->request, BT_STORE_WRITE,
                                   &writer, NULL);
}

static bool describe(const BtCall *call, const BtToken *token, GError **error)
{
    g_autoptr(GString) json = g_string_new(NULL);
    BtJsonWriter *object = bt_json_begin_object(json);

    bt_json_put_bool(object, "signed_in", token != NULL);
    bt_json_put(object, "project", bt_text(token ? token->project : NULL));
    bt_json_put_bool(object, "may_write", may_write(call, token));
    g_string_append_c(bt_json_end(object), '\n');
    return bt_response_set_text(call->response, BT_MEDIA_JSON, json->str, error);
}

static bool post_session(const BtCall *call, GError **error)
{
    g_autoptr(GString) text = bt_spool_head(call->request->body, MAX_BODY_BYTES, error);

    if (!text)
        return false;

    g_autoptr(json_t) body = bt_json_parse(text->str, text->len, NULL);
    g_autofree char *sent =
        text->len ? g_strdup(bt_json_text(body, "token")) : bt_access_sent_secret(call->request);
    if (!sent)
        return bt_fail(error, BT_ERROR_USAGE, "send {\"token\": \"TOKEN\"}");

    g_autoptr(BtToken) token = sign_in(call, sent, error);
    return token && describe(call, token, error);
}

static bool handle_session(const BtCall *call, GError **error)
{
    if (!begin(call, error))
        return false;
    if (bt_equal(call->request->method, "GET"))
        return describe(call, call->caller->token, error);
    if (bt_equal(call->request->method, "POST"))
        return post_session(call, error);
    return sign_out(call, error) && describe(call, NULL, error);
}

const BtRoute bt_route_session = {
    .pattern = "/api/session",
    .methods = BT_CHOICES("GET", "POST", "DELETE"),
    .access = BT_STORE_READ,
    .writes_sessions = true,
    .shown = "/api/session",
    .summary = "Say who is signed in, sign in, or sign out",
    .handle = handle_session,
};

static bool show_form(BtResponse *response, const char *notice, bool signed_in, GError **error)
{
    g_autoptr(GString) body =
        g_string_new(bt_web_is_built() ? "<link rel=\"stylesheet\" href=\"app.css\">\n" : "");

    g_string_append(
        body, "<main class=\"card signin\">\n<h1>Sign in to buildtrend</h1>\n<p role=\"status\">");
    bt_append_html(body, notice);
    g_string_append(body, "</p>\n<form method=\"post\"><label>Token <input name=\"token\" "
                          "type=\"password\" size=\"40\" required autofocus></label>\n"
                          "<button>Sign in</button></form>\n");
    if (signed_in)
        g_string_append(body, "<form method=\"post\"><p><button name=\"signout\" value=\"1\">"
                              "Sign out</button></p></form>\n");
    g_string_append(body, "<p><a href=\"./\">Front page</a></p>\n</main>\n");
    return bt_response_set_page(response, "Sign in to buildtrend", body->str, error);
}

static bool get_signin(const BtCall *call, GError **error)
{
    const BtToken *token = call->caller->token;
    g_autofree char *notice =
        token ? g_strdup_printf("You may read %s.", bt_or(token->project, "every project"))
              : g_strdup("A token lets this browser read a private project.");

    return show_form(call->response, notice, token != NULL, error);
}

static bool post_signin(const BtCall *call, GError **error)
{
    g_autoptr(GHashTable) form = bt_call_read_form(call, error);

    if (!form)
        return false;
    bool signs_out = g_hash_table_contains(form, "signout");
    if (signs_out) {
        if (!sign_out(call, error))
            return false;
    } else {
        g_autoptr(BtToken) token = sign_in(call, g_hash_table_lookup(form, "token"), error);
        if (!token)
            return false;
    }
    /* Relative, since a proxy may serve us under a prefix. `next` is only ever a fragment, so it
     * cannot lead to another site. */
    const char *next = bt_request_query(call->request, "next");
    g_autoptr(GString) target = g_string_new(next || signs_out ? "./#" : "." SIGNIN_PATH);
    g_string_append_uri_escaped(target, bt_or(next, ""), "/?&=%+", false);
    call->response->status = BT_HTTP_SEE_OTHER;
    bt_response_set_header(call->response, "Location", target->str);
    return true;
}

static bool handle_signin(const BtCall *call, GError **error)
{
    return begin(call, error) &&
           (bt_equal(call->request->method, "GET") ? get_signin : post_signin)(call, error);
}

static void refuse_signin(BtResponse *response, const char *message)
{
    g_autofree char *notice = g_strdup_printf("That did not work: %s.", message);

    show_form(response, notice, false, NULL);
}

const BtRoute bt_route_signin = {
    .pattern = SIGNIN_PATH,
    .methods = BT_CHOICES("GET", "POST"),
    .access = BT_STORE_READ,
    .writes_sessions = true,
    .shown = SIGNIN_PATH,
    .summary = "Sign in with a token, to read a private project in a browser",
    .handle = handle_signin,
    .refuse = refuse_signin,
};
