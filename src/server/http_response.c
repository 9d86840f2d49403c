#include "server/http_response.h"

#include <string.h>

bool bt_response_set_text(BtResponse *response, const char *media_type, const char *text,
                          GError **error)
{
    bt_spool_free(response->body);
    response->body = bt_spool_new();
    response->media_type = media_type;
    return bt_spool_write(response->body, text, strlen(text), error);
}

void bt_response_set_header(BtResponse *response, const char *name, const char *value)
{
    g_hash_table_insert(response->headers, (char *)name, g_strdup(value));
}
