/* An HTTP client. One may be used from many threads at once.
 *
 * It times out, retries what may pass (with back-off, and as long as Retry-After or a rate limit's
 * headers ask), follows redirects itself, and honours the proxy variables. The secret goes only to
 * its own origin, and neither it nor a URL's query or password appears in a message. */
#pragma once

#include "base/error.h"
#include "base/spool.h"

typedef struct {
    const char *origin;         /* any URL of the server that may see the secret */
    const char *secret_name;    /* of a header, such as "JOB-TOKEN" */
    const char *secret;         /* its value; NULL for none */
    const char *const *headers; /* "Name: value", for `origin` only; may be NULL */
    /* More certificate authorities to trust, beside the system's; may be NULL. */
    const char *ca_file;
} BtClientOptions;

typedef struct BtClient BtClient;

/* The options are copied. */
BtClient *bt_client_new(const BtClientOptions *options, GError **error);
void bt_client_free(BtClient *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtClient, bt_client_free)

typedef struct {
    const char *method; /* NULL is GET */
    const char *url;
    const BtSpool *body;
    const char *media_type; /* of the body */
    int64_t max_bytes;      /* of the reply; 0 is BT_CLIENT_MAX_BYTES */
    bool anonymous;         /* without the secret, even to its origin */
    bool not_repeatable;    /* sending it twice would do harm, so only a 429 is retried */
    long max_seconds;       /* for the whole of one exchange; 0 is the default */
    /* The reply's body is not read, and a failure does not name even the host. */
    bool status_only;
} BtClientRequest;

#define BT_CLIENT_MAX_BYTES (INT64_C(1) << 30)

typedef struct {
    int status;
    char *where;     /* the URL that was asked for, fit for messages */
    bool redirected; /* the answer is from another URL */
    char *excerpt;   /* the start of the body of a refusal, fit for messages; may be NULL */
    GHashTable *headers;
    BtSpool *body;
} BtReply;

/* Any status that is final is a reply, 404 too. Fails with BT_ERROR_UNAVAILABLE when the retries
 * are used up, and with BT_ERROR_LIMIT for a reply that is too large. */
BtReply *bt_client_send(BtClient *client, const BtClientRequest *request, GError **error);
BtReply *bt_client_get(BtClient *client, const char *url, GError **error);

void bt_reply_free(BtReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtReply, bt_reply_free)
/* NULL if absent or empty. `name` is in lower case. */
const char *bt_reply_header(const BtReply *reply, const char *name);
/* The body, if it is within bt_limits.field_bytes. */
GString *bt_reply_text(const BtReply *reply, GError **error);
/* True for 2xx. Else the error names the URL, the status and the start of the body, and is
 * BT_ERROR_DENIED (401, 403), BT_ERROR_NOT_FOUND (404, 410) or BT_ERROR_INPUT. */
bool bt_reply_check(const BtReply *reply, GError **error);

bool bt_url_same_origin(const char *a, const char *b);
