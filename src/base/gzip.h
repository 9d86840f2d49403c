/* gzip, and the zlib format. Only this module uses zlib. */
#pragma once

#include "base/decoder.h"
#include "base/spool.h"

/* NULL unless data that begins with `head` is gzip. libarchive's reader of gzip ignores the
 * checksum, and so would give wrong numbers for a damaged file. */
BtDecoder *bt_gzip_decoder(const char *head, size_t size);
/* A copy as gzip, made quickly rather than small. NULL if a temporary file fails. */
BtSpool *bt_gzip_spool(const BtSpool *plain);

/* `level` is from 1, the quickest, to 9, the smallest. */
GString *bt_zlib_compress(const void *bytes, size_t size, int level);
/* Takes gzip or zlib, and returns at most bt_limits.field_bytes. */
GString *bt_zlib_decompress(const GString *packed, GError **error);
