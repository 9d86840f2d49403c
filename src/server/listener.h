/* The socket that the server listens on. */
#pragma once

#include "base/error.h"

typedef struct {
    int fd;        /* closed with the listener */
    char *url;     /* "http://HOST:PORT", with the port that was really taken */
    bool loopback; /* only this machine can connect */
} BtListener;

/* `address` is HOST:PORT or [IPV6]:PORT. Port 0 takes any free one. */
BtListener *bt_listener_open(const char *address, GError **error);
void bt_listener_free(BtListener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtListener, bt_listener_free)
