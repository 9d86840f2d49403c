/* An HTTP client. One may be used from many threads at once.
 *
 * It times out, retries transient failures (with back-off, and as long as Retry-After or a rate
 * limit's headers ask), follows redirects itself, and honours the proxy variables. The secret goes
 * only to its own origin, and neither it nor a URL's query or password appears in a message. */
#pragma once

#include "net/reply.h"
#include "net/request.h"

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

/* Any status that is final is a reply, 404 too. Fails with BT_ERROR_UNAVAILABLE when the retries
 * are used up, and with BT_ERROR_LIMIT for a reply that is too large. */
BtReply *bt_client_send(BtClient *client, const BtClientRequest *request, GError **error);
BtReply *bt_client_get(BtClient *client, const char *url, GError **error);
