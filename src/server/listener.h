/* The socket that the server listens on. */
#pragma once

#include "base/error.h"

typedef struct {
    int fd;                  /* closed with the listener */
    char *url;               /* "http(s)://HOST:PORT", with the port that was really taken */
    bool loopback;           /* only this machine can connect */
    char *certificate, *key; /* PEM text, or NULL without TLS */
} BtListener;

/* `address` is HOST:PORT or [IPV6]:PORT. Port 0 takes any free one. */
BtListener *bt_listener_open(const char *address, GError **error);
/* Makes it accept only TLS. */
bool bt_listener_use_tls(BtListener *listener, const char *certificate_path, const char *key_path,
                         GError **error);
void bt_listener_free(BtListener *listener);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtListener, bt_listener_free)
