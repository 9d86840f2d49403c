/* A store that lasts until it is closed, and takes little memory however large it grows. */
#pragma once

#include "store/store.h"

/* Gives the store its content, and finishes the sink. */
typedef bool (*BtStoreFiller)(void *context, BtSink *sink, GError **error);

BtStore *bt_store_new_temporary(BtStoreFiller fill, void *context, GError **error);
