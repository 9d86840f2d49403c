#include "server/http_request.h"

#include "base/text.h"

#include <microhttpd.h>
#include <poll.h>

const char *bt_request_header(const BtRequest *request, const char *name)
{
    return bt_nonempty(MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name));
}

/* Leaves NULL in place of the patterns at the first match. */
static enum MHD_Result match_header(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                    const char *name, const char *value G_GNUC_UNUSED)
{
    const char *const **patterns = context;
    g_autofree char *lower = g_ascii_strdown(name, -1);

    for (const char *const *pattern = *patterns; *pattern; pattern++) {
        if (g_pattern_match_simple(*pattern, lower))
            *patterns = NULL;
    }
    return *patterns ? MHD_YES : MHD_NO;
}

bool bt_request_has_header(const BtRequest *request, const char *const *patterns)
{
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, match_header, &patterns);
    return !patterns;
}

const char *bt_request_query(const BtRequest *request, const char *name)
{
    return bt_nonempty(
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name));
}

bool bt_request_is_abandoned(const BtRequest *request)
{
    int fd =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

    return poll(&(struct pollfd){.fd = fd, .events = POLLRDHUP}, 1, 0) > 0;
}

typedef struct {
    BtParams *params;
    BtQueryRule rule;
    GError **error;
    bool ok;
} QueryReader;

static enum MHD_Result read_param(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                  const char *name, size_t name_size, const char *value,
                                  size_t value_size)
{
    QueryReader *reader = context;

    if (name_size == 0 ||
        (reader->rule == BT_QUERY_SKIP_UNKNOWN && !bt_params_find(reader->params, name, NULL)))
        return MHD_YES;
    if (value && !g_utf8_validate(value, (gssize)value_size, NULL))
        reader->ok = bt_fail(reader->error, BT_ERROR_USAGE, "%s is not text in UTF-8", name);
    else
        reader->ok = bt_params_add(reader->params, name, value, reader->error);
    return reader->ok ? MHD_YES : MHD_NO;
}

bool bt_request_read_params(const BtRequest *request, BtParams *params, BtQueryRule rule,
                            GError **error)
{
    QueryReader reader = {.params = params, .rule = rule, .error = error, .ok = true};

    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, read_param, &reader);
    return reader.ok;
}

/* Frees the table and leaves NULL in its place at the first pair that is not text. */
static enum MHD_Result add_pair(void *context, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                const char *name, size_t name_size, const char *value,
                                size_t value_size)
{
    GHashTable **table = context;

    if (g_utf8_validate(name, (gssize)name_size, NULL) &&
        (!value || g_utf8_validate(value, (gssize)value_size, NULL)))
        g_hash_table_insert(*table, (char *)name, (char *)(value ? value : ""));
    else
        g_clear_pointer(table, g_hash_table_unref);
    return *table ? MHD_YES : MHD_NO;
}

GHashTable *bt_request_query_table(const BtRequest *request, GError **error)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);

    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, add_pair, &table);
    if (!table)
        bt_fail(error, BT_ERROR_USAGE, "the query is not text in UTF-8");
    return table;
}
