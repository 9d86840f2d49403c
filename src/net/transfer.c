#include "net/transfer.h"

#include "base/number.h"
#include "base/text.h"
#include "net/trust.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <string.h>

enum { DEFAULT_TIMEOUT_SECONDS = 60, TIMEOUTS_IN_ALL = 30, MAX_HEADERS = 1000 };

struct BtTransport {
    BtTrust *trust;
    long timeout_seconds;
    GAsyncQueue *idle; /* CURL handles, each with its open connections */
};

typedef struct {
    const BtClientRequest *request;
    BtReply *reply;
    int64_t sent;
    GError *failure;
} Transfer;

static void *start_library(G_GNUC_UNUSED void *unused)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return NULL;
}

BtTransport *bt_transport_new(const char *ca_file, GError **error)
{
    static GOnce started = G_ONCE_INIT;
    int64_t seconds = DEFAULT_TIMEOUT_SECONDS;
    const char *stated = bt_nonempty(g_getenv("BUILDTREND_HTTP_TIMEOUT"));

    if (stated && (!bt_parse_int(stated, &seconds) || seconds < 1 || seconds > 3600)) {
        bt_fail(error, BT_ERROR_USAGE, "BUILDTREND_HTTP_TIMEOUT takes 1 to 3600 whole seconds");
        return NULL;
    }
    BtTrust *trust = bt_trust_new(ca_file, error);
    if (!trust)
        return NULL;
    g_once(&started, start_library, NULL);

    BtTransport *transport = g_new(BtTransport, 1);
    *transport = (BtTransport){trust, (long)seconds, g_async_queue_new_full(curl_easy_cleanup)};
    return transport;
}

void bt_transport_free(BtTransport *transport)
{
    g_async_queue_unref(transport->idle);
    bt_trust_free(transport->trust);
    g_free(transport);
}

static size_t take_header(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
    GHashTable *headers = ((Transfer *)data)->reply->headers;
    const char *colon = memchr(bytes, ':', size);

    if (size > 5 && memcmp(bytes, "HTTP/", 5) == 0) {
        g_hash_table_remove_all(headers); /* those of a proxy, or of "100 Continue" */
    } else if (colon && g_hash_table_size(headers) < MAX_HEADERS) {
        g_hash_table_insert(headers, g_ascii_strdown(bytes, colon - bytes),
                            g_strstrip(g_strndup(colon + 1, (size_t)(bytes + size - colon - 1))));
    }
    return size;
}

static size_t take_body(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
    Transfer *transfer = data;
    int64_t most =
        transfer->request->max_bytes ? transfer->request->max_bytes : BT_CLIENT_MAX_BYTES;

    if (transfer->request->status_only)
        return 0;
    if (bt_spool_size(transfer->reply->body) + (int64_t)size > most) {
        bt_fail(&transfer->failure, BT_ERROR_LIMIT,
                "the reply is larger than the limit of %" PRId64 " bytes", most);
        return 0;
    }
    return bt_spool_write(transfer->reply->body, bytes, size, &transfer->failure) ? size : 0;
}

static size_t give_body(char *into, G_GNUC_UNUSED size_t one, size_t room, void *data)
{
    Transfer *transfer = data;
    gssize count =
        bt_spool_read(transfer->request->body, transfer->sent, into, room, &transfer->failure);

    transfer->sent += count;
    return count < 0 ? CURL_READFUNC_ABORT : (size_t)count;
}

/* For when a connection that was kept open turns out to be closed. */
static int seek_body(void *data, curl_off_t offset, G_GNUC_UNUSED int origin)
{
    ((Transfer *)data)->sent = offset;
    return CURL_SEEKFUNC_OK;
}

static void set_options(CURL *curl, const BtTransport *transport, Transfer *transfer)
{
    const BtClientRequest *request = transfer->request;

    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "buildtrend/" BT_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, transport->timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, transport->timeout_seconds);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT,
                     request->max_seconds ? request->max_seconds
                                          : transport->timeout_seconds * TIMEOUTS_IN_ALL);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    if (bt_trust_path(transport->trust)) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, bt_trust_path(transport->trust));
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, bt_trust_path(transport->trust));
    }
    if (request->body) {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)bt_spool_size(request->body));
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_body);
        curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
        curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, seek_body);
        curl_easy_setopt(curl, CURLOPT_SEEKDATA, transfer);
    }
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
}

static BtFault explain(CURLcode code, const char *detail, GError **error)
{
    bool untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;

    bt_fail(error, BT_ERROR_UNAVAILABLE, "%s%s", bt_or(detail, curl_easy_strerror(code)),
            untrusted ? "; name its certificate authority with --ca-file or SSL_CERT_FILE" : "");
    if (untrusted || code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL)
        return BT_FAULT_PERMANENT;
    return code == CURLE_OPERATION_TIMEDOUT ? BT_FAULT_TIMEOUT : BT_FAULT_TRANSIENT;
}

BtReply *bt_transfer(BtTransport *transport, const BtClientRequest *request,
                     const char *const *headers, BtFault *fault, GError **error)
{
    g_autoptr(BtReply) reply = g_new0(BtReply, 1);
    Transfer transfer = {request, reply};
    CURL *curl = g_async_queue_try_pop(transport->idle);
    struct curl_slist *list = NULL;
    char detail[CURL_ERROR_SIZE] = "";
    long status = 0;

    reply->body = bt_spool_new();
    reply->headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!curl)
        curl = curl_easy_init();
    for (; *headers; headers++)
        list = curl_slist_append(list, *headers);
    set_options(curl, transport, &transfer);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);

    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_reset(curl);
    curl_slist_free_all(list);
    g_async_queue_push(transport->idle, curl);

    if (request->status_only) {
        *detail = '\0';
        code = status >= 200 ? CURLE_OK : code;
    }
    reply->status = (int)status;
    *fault = BT_FAULT_PERMANENT;
    if (transfer.failure)
        g_propagate_error(error, transfer.failure);
    else if (code != CURLE_OK)
        *fault = explain(code, detail, error);
    return transfer.failure || code != CURLE_OK ? NULL : g_steal_pointer(&reply);
}

int64_t bt_http_date(const char *text)
{
    return curl_getdate(text, NULL);
}
