#include "store/db_open.h"

#include "store/postgres.h"
#include "store/sqlite.h"

static bool is_postgres(const char *location)
{
    return g_str_has_prefix(location, "postgresql://") || g_str_has_prefix(location, "postgres://");
}

BtDb *bt_db_open(const char *location, bool create, gint64 request_since_us, GError **error)
{
    if (is_postgres(location))
        return bt_postgres_open(location, request_since_us, error);
    /* As a path it would be quoted in messages, with its password. */
    if (g_regex_match_simple("://|^postgres(ql)?:|password *=", location, G_REGEX_CASELESS, 0)) {
        bt_fail(error, BT_ERROR_USAGE, BT_MALFORMED_URL);
        return NULL;
    }
    return bt_sqlite_open(location, create, request_since_us, error);
}
