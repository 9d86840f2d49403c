/* One exchange with one server, with no redirect and no retry. */
#pragma once

#include "net/reply.h"
#include "net/request.h"

typedef struct BtTransport BtTransport;

/* Keeps connections open for later transfers. `ca_file` may be NULL. */
BtTransport *bt_transport_new(const char *ca_file, GError **error);
void bt_transport_free(BtTransport *transport);

typedef enum {
    BT_FAULT_PERMANENT, /* such as a bad certificate, or a reply that is too large */
    BT_FAULT_TRANSIENT,
    BT_FAULT_TIMEOUT,
} BtFault;

/* `headers` are "Name: value", NULL-terminated. On failure *fault says whether to try again. */
BtReply *bt_transfer(BtTransport *transport, const BtClientRequest *request,
                     const char *const *headers, BtFault *fault, GError **error);

/* Seconds since 1970 of an HTTP date, or -1. */
int64_t bt_http_date(const char *text);
