/* The web UI's files. They refer to each other and to the views by relative paths only. */
#include "server/web.h"

#include "base/text.h"
#include "pages/web.h"
#include "server/compress.h"

bool bt_call_send_web_file(const BtCall *call, const char *name, GError **error)
{
    const BtWebFile *file = bt_web_files;

    while (file->name && !bt_equal(file->name, name))
        file++;
    if (!file->name || !bt_web_is_built())
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is nothing at %s", call->request->path);

    call->response->media_type = file->media_type;
    bt_response_set_header(call->response, "Content-Security-Policy",
                           "default-src 'none'; script-src 'self'; style-src 'self'; "
                           "img-src 'self' data:; connect-src 'self'; base-uri 'none'; "
                           "form-action 'none'; frame-ancestors 'none'");
    if (!bt_spool_write(call->response->body, file->bytes, (size_t)(file->end - file->bytes),
                        error))
        return false;
    if (file != bt_web_files) /* the page is small, and varies by another header */
        bt_response_compress(call->request, call->response);
    return true;
}

static bool get_file(const BtCall *call, GError **error)
{
    return bt_call_send_web_file(call, call->request->path + 1, error);
}

const BtRoute bt_route_web = {
    .pattern = "/*.*s", /* .js and .css */
    .methods = BT_CHOICES("GET"),
    .access = BT_STORE_READ,
    .shown = "/app.js",
    .summary = "Give the web UI's scripts and style sheet",
    .handle = get_file,
};
