#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/limits.h"
#include "server/server.h"
#include "server/traffic.h"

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
        bt_traffic_silence();

    /* Blocked before any thread starts, so that they reach only the sigwait below. */
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then fails one request, as a full disk does */

    g_autoptr(BtListener) listener = open_listener(invocation->params, error);
    BtServer *server = listener ? bt_server_start(listener, location, error) : NULL;
    if (!server)
        return false;
    bt_note("listening on %s", listener->url);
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
    {"tls-cert", "FILE", "Speak HTTPS, with this certificate and its chain (PEM)"},
    {"tls-key", "FILE", "The certificate's private key (PEM)"},
    {"no-request-log", NULL, "Do not write a line for each request"},
    {"max-body", "SIZE", "The largest request body (default: 8G)"},
    BT_INPUT_LIMIT_FLAGS,
    {"max-connections", "N", "How many clients may be connected (default: 400)"},
    {"max-imports", "N", "How many imports run at once; the rest wait (default: 4)"},
    {"max-queries", "N", "How many queries run at once; the rest wait (default: 8)"},
    {"max-wait", "TIME", "How long a request waits for its turn before a 503 (default: 100s)"},
    {"max-idle", "TIME", "How long a client may keep the server waiting (default: 60s)"},
    {NULL},
};

const BtSubcommand bt_cmd_serve = {
    .name = "serve",
    .summary = "Take CTest's submissions, and answer the REST API",
    .description = "Point CTEST_SUBMIT_URL at /submit.php?project=NAME; GET / lists every route. "
                   "Writing needs a token, except on a loopback address while none has been made.\n"
                   "Each --max-NAME may also be given as BUILDTREND_MAX_NAME.\n"
                   "SIGTERM or Ctrl-C stops it once the requests under way are finished.",
    .examples = "buildtrend serve\n"
                "buildtrend serve --db /var/lib/buildtrend/builds.db --listen '[::1]:9000'\n"
                "curl 'http://127.0.0.1:8080/api/commands?site=dane&name=gcc_13&format=csv'",
    .flags = flags,
    .run = serve,
};
