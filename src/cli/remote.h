/* A server that is used instead of the store, when --db is its URL. */
#pragma once

#include "model/sink.h"
#include "views/check/request.h"
#include "views/view.h"

typedef struct BtRemote BtRemote;

/* The token is taken from $BUILDTREND_TOKEN. */
BtRemote *bt_remote_new(const char *url, GError **error);
void bt_remote_free(BtRemote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtRemote, bt_remote_free)

/* As bt_view_run. */
bool bt_remote_view(BtRemote *remote, const BtView *view, const BtParams *params,
                    BtViewOutput *output, GError **error);

/* Sends each finished batch in one request. Borrows `remote` and `project`, which may be NULL. */
BtSink *bt_remote_sink_new(BtRemote *remote, const char *project);

/* As bt_store_decide. */
bool bt_remote_decide(BtRemote *remote, const BtDecision *decision, GError **error);

/* Gathers all its batches for bt_remote_check to send as one. Borrows `remote`. */
BtSink *bt_remote_check_sink_new(BtRemote *remote, GError **error);
/* As bt_check_answer, of what was gathered if there is any. The request's stores are not used. */
BtCheckAnswer *bt_remote_check(BtRemote *remote, const BtCheckRequest *request, GError **error);
