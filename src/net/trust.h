/* Finds the certificate authorities to trust. A libcurl that was built elsewhere, as the tarball's
 * is, looks in the wrong place and ignores the usual variables. */
#pragma once

#include "base/error.h"

typedef struct BtTrust BtTrust;

/* $SSL_CERT_FILE, $CURL_CA_BUNDLE or the system's bundle, and `extra_file` if that is not NULL. */
BtTrust *bt_trust_new(const char *extra_file, GError **error);
void bt_trust_free(BtTrust *trust);

/* A PEM file with all of them, or NULL to leave it to libcurl. */
const char *bt_trust_path(const BtTrust *trust);
