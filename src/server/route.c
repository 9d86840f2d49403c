#include "server/route.h"

#include "base/text.h"
#include "formats/json_write.h"

#include <string.h>

BtLease *bt_call_lease(const BtCall *call, BtStoreAccess access, GError **error)
{
    BtLease *lease =
        call->query ? bt_query_lease(call->query, access, error)
                    : bt_pool_lease(call->pool, access, call->request->waiting_since_us, error);

    if (lease)
        bt_store_set_scope(lease->store, call->caller->scope);
    return lease;
}

GHashTable *bt_call_read_form(const BtCall *call, GError **error)
{
    if (bt_spool_size(call->request->body) > BT_MAX_FORM_BYTES) {
        bt_fail(error, BT_ERROR_LIMIT, "a form may have at most %d bytes", BT_MAX_FORM_BYTES);
        return NULL;
    }
    g_autoptr(GString) text = bt_spool_head(call->request->body, BT_MAX_FORM_BYTES, error);
    if (!text)
        return NULL;

    g_autoptr(GHashTable) form = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) fields = g_strsplit(g_strdelimit(text->str, "+", ' '), "&", -1);
    for (char **field = fields; *field; field++) {
        char *equals = strchr(*field, '=');
        if (!equals)
            continue;
        *equals = '\0';
        char *value = g_uri_unescape_string(equals + 1, NULL);
        if (!value) {
            bt_fail(error, BT_ERROR_INPUT,
                    "the form's field '%s' has a %% that encodes no character", *field);
            return NULL;
        }
        g_hash_table_insert(form, g_strdup(*field), value);
    }
    return g_steal_pointer(&form);
}

bool bt_response_set_page(BtResponse *response, const char *title, const char *body, GError **error)
{
    g_autofree char *page =
        g_strdup_printf("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                        "<meta name=\"viewport\" content=\"width=device-width\">\n"
                        "<meta name=\"color-scheme\" content=\"light dark\">\n"
                        "<title>%s</title>\n%s</html>\n",
                        title, body);

    bt_response_set_header(
        response, "Content-Security-Policy",
        "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'");
    return bt_response_set_text(response, BT_MEDIA_HTML, page, error);
}

void bt_refuse_as_cdash(BtResponse *response, const char *message)
{
    g_autoptr(GString) json = g_string_new(NULL);
    BtJsonWriter *object = bt_json_begin_object(json);

    bt_json_put(object, "error", bt_text(message));
    bt_json_put(object, "code", bt_int(response->status));
    g_string_append_c(bt_json_end(object), '\n');
    bt_response_set_text(response, BT_MEDIA_JSON, json->str, NULL);
}

bool bt_call_import_body(const BtCall *call, const char *name, const BtImportOptions *options,
                         GError **error)
{
    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_WRITE, error);

    return lease && bt_call_import_body_into(call, lease->store, name, options, error);
}

bool bt_call_import_body_into(const BtCall *call, BtStore *store, const char *name,
                              const BtImportOptions *options, GError **error)
{
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    g_autoptr(BtInput) input = bt_input_from_spool(name, call->request->body, error);
    g_autoptr(BtImport) import = bt_import_new(sink, options);
    return input && bt_import_input(import, input, error);
}
