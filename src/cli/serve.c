#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/limits.h"
#include "server/server.h"
#include "server/traffic.h"
#include "store/projects.h"

#include <signal.h>

#define DEFAULT_ADDRESS "127.0.0.1:8080"

static BtListener *open_listener(const BtParams *params, GError **error)
{
    const char *certificate = bt_params_get(params, "tls-cert");
    const char *key = bt_params_get(params, "tls-key");

    if (!certificate != !key) {
        bt_fail(error, BT_ERROR_USAGE, "--tls-cert and --tls-key go together");
        return NULL;
    }

    g_autoptr(BtListener) listener =
        bt_listener_open(bt_or(bt_params_get(params, "listen"), DEFAULT_ADDRESS), error);
    if (listener && key && !bt_listener_use_tls(listener, certificate, key, error))
        return NULL;
    return g_steal_pointer(&listener);
}

/* Appends their quoted names. */
static bool list_public_projects(const char *location, GString *names, GError **error)
{
    g_autoptr(BtStore) store = bt_store_open(location, BT_STORE_WRITE, error);

    if (!store)
        return false;
    bt_store_set_scope(store, (BtScope){0});

    g_autoptr(GPtrArray) projects = bt_store_find_projects(store, NULL, error);
    for (guint i = 0; projects && i < projects->len; i++) {
        const BtProject *project = projects->pdata[i];
        g_string_append_printf(names, "%s'%s'", i ? ", " : "", project->name);
    }
    return projects != NULL;
}

static bool serve(BtInvocation *invocation, GError **error)
{
    const char *location = bt_cli_db_location(invocation);
    sigset_t stop_signals;
    int received;

    if (bt_equal(location, BT_STORE_IN_MEMORY))
        return bt_fail(error, BT_ERROR_USAGE, "a store in memory cannot be served; name a file");
    if (!bt_cli_read_limits(invocation->params, error))
        return false;
    if (bt_params_is_set(invocation->params, "no-request-log"))
        bt_traffic_disable_log();

    /* Blocked before any thread starts, so that they reach only the sigwait below. */
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then fails one request, as a full disk does */

    g_autoptr(BtListener) listener = open_listener(invocation->params, error);
    g_autoptr(GString) public = g_string_new(NULL);
    if (!listener || (!listener->loopback && !list_public_projects(location, public, error)))
        return false;

    BtServer *server = bt_server_start(listener, location, error);
    if (!server)
        return false;
    bt_note("listening on %s", listener->url);
    if (public->len)
        bt_note("anyone who reaches it may read the public projects %s; "
                "'buildtrend project set NAME --visibility private' hides one",
                public->str);
    if (!listener->loopback)
        bt_note("this is not a loopback address, so writing needs a token: see 'buildtrend token'");

    sigwait(&stop_signals, &received);
    /* A second signal ends the program at once. */
    pthread_sigmask(SIG_UNBLOCK, &stop_signals, NULL);
    bt_note("stopping");
    bt_server_stop(server);
    return true;
}

static const BtParamSpec flags[] = {
    BT_DB_FLAG,
    {"listen", "HOST:PORT", "Where to listen (default: " DEFAULT_ADDRESS "); port 0 picks one"},
    {"tls-cert", "FILE", "Serve HTTPS, with this certificate and its chain (PEM)"},
    {"tls-key", "FILE", "The certificate's private key (PEM)"},
    {"no-request-log", NULL, "Do not write a line for each request"},
    {"max-body", "SIZE", "The largest request body (default: 8G)"},
    BT_INPUT_LIMIT_FLAGS,
    {"max-connections", "N", "How many clients may be connected (default: 400)"},
    {"max-imports", "N", "How many imports run at once; the rest wait (default: 4)"},
    {"max-queries", "N", "How many queries run at once; the rest wait (default: 8)"},
    {"max-wait", "TIME", "How long to wait for a slot or lock before a 503 (default: 100s)"},
    {"max-time", "TIME", "How long a query may run once it has a slot (default: 2m)"},
    {"max-idle", "TIME", "How long a client may keep the server waiting (default: 60s)"},
    {NULL},
};

const BtSubcommand bt_cmd_serve = {
    .name = "serve",
    .summary = "Receive CTest's submissions, and serve the REST API",
    .description = "Point CTEST_SUBMIT_URL at /submit.php?project=NAME; GET / lists every route. "
                   "Writing needs a token, except on a loopback address while none has been made.\n"
                   "Each --max-NAME may also be given as BUILDTREND_MAX_NAME.\n"
                   "SIGTERM or Ctrl-C stops it once the requests in progress have finished.",
    .examples = "buildtrend serve\n"
                "buildtrend serve --db /var/lib/buildtrend/builds.db --listen '[::1]:9000'\n"
                "curl 'http://127.0.0.1:8080/api/commands?site=dane&name=gcc_13&format=csv'",
    .flags = flags,
    .run = serve,
};
