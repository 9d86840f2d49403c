#include "store/postgres_connect.h"

#include <glib.h>
#include <string.h>

/* libpq's own message would quote the password; and it takes what follows a bare '@' or '/' in one
 * for the host or the database, which messages name. */
bool bt_postgres_url_is_well_formed(const char *url)
{
    PQconninfoOption *parsed = PQconninfoParse(url, NULL);
    bool ok = parsed && !g_regex_match_simple("^\\w+://[^@/]*[@/][^?]*@", url, 0, 0);

    PQconninfoFree(parsed);
    return ok;
}

static bool has_several_hosts(const char *url)
{
    PQconninfoOption *parsed = PQconninfoParse(url, NULL);
    bool several = false;

    for (const PQconninfoOption *option = parsed; option && option->keyword; option++) {
        if (g_str_has_prefix(option->keyword, "host") && option->val && strchr(option->val, ','))
            several = true;
    }
    PQconninfoFree(parsed);
    return several;
}

PGconn *bt_postgres_connect(const char *url)
{
    /* The URL comes last, so that it may set the others too. */
    static const char *const keys[] = {
        "fallback_application_name", "connect_timeout", "keepalives_idle",
        "target_session_attrs",      "dbname",          NULL};
    const char *const values[] = {
        "buildtrend", "10", "30", has_several_hosts(url) ? "read-write" : NULL, url, NULL};

    return PQconnectdbParams(keys, values, true);
}

bool bt_postgres_is_blocked(const char *url, const PGconn *connection)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT unnest(pg_blocking_pids(%d))", PQbackendPID(connection));
    PGconn *other = bt_postgres_connect(url);
    PGresult *blockers = PQexec(other, sql);
    bool blocked = PQntuples(blockers) > 0;

    PQclear(blockers);
    PQfinish(other);
    return blocked;
}
