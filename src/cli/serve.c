#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "server/server.h"

#include <signal.h>

#define DEFAULT_ADDRESS "127.0.0.1:8080"

static bool serve(BtInvocation *invocation, GError **error)
{
    const char *location = bt_cli_db_location(invocation);
    const char *address = bt_or(bt_params_get(invocation->params, "listen"), DEFAULT_ADDRESS);
    sigset_t stop_signals;
    int received;

    if (bt_equal(location, BT_STORE_IN_MEMORY))
        return bt_fail(error, BT_ERROR_USAGE, "a store in memory cannot be served; name a file");
    if (!bt_params_get_int(invocation->params, "max-body", 1, INT64_MAX, &bt_limits.body_bytes,
                           error))
        return false;

    /* Blocked before any thread starts, so that they reach only the sigwait below. */
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
    signal(SIGPIPE, SIG_IGN);

    g_autoptr(BtListener) listener = bt_listener_open(address, error);
    BtServer *server = listener ? bt_server_start(listener, location, error) : NULL;
    if (!server)
        return false;
    bt_note("listening on %s", listener->url);
    if (!listener->loopback)
        bt_warn("this is not a loopback address, so anyone who reaches it may read, and nobody "
                "may write");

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
    {"max-body", "BYTES", "The largest request body to take (default: 8 GiB)"},
    {NULL},
};

const BtSubcommand bt_cmd_serve = {
    .name = "serve",
    .summary = "Take CTest's submissions, and answer the REST API",
    .description = "Point CTEST_SUBMIT_URL at /submit.php?project=NAME; GET / lists every route. "
                   "Writing is allowed only on a loopback address.\n"
                   "SIGTERM or Ctrl-C stops it once the requests under way are finished.",
    .examples = "buildtrend serve\n"
                "buildtrend serve --db /var/lib/buildtrend/builds.db --listen '[::1]:9000'\n"
                "curl 'http://127.0.0.1:8080/api/commands?site=dane&name=gcc_13&format=csv'",
    .flags = flags,
    .run = serve,
};
