/* Reading zip, tar and zstd. Only this module uses libarchive. Nothing is written under a member's
 * name.
 */
#pragma once

#include "base/decoder.h"
#include "base/spool.h"

#define BT_ZIP_MAX_MEMBERS 100000

/* NULL unless data that begins with `head` is zstd. */
BtDecoder *bt_zstd_decoder(const char *head, size_t size);

/* The content of the one file in a gzipped tar, of at most bt_limits.field_bytes. Fails with
 * BT_ERROR_INPUT if `packed` is anything else. */
GString *bt_tgz_unpack_file(const GString *packed, GError **error);

typedef struct BtZip BtZip;

/* Whether the bytes begin as an archive does. */
bool bt_zip_recognise(const BtSpool *bytes);

/* Borrows both. `name` is what messages call the archive. All that is unpacked from it may come to
 * `max_unpacked_bytes`, whatever sizes it declares. */
BtZip *bt_zip_open(const char *name, const BtSpool *bytes, int64_t max_unpacked_bytes,
                   GError **error);
void bt_zip_free(BtZip *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtZip, bt_zip_free)

/* Moves to the next member, and lends its path. Returns 1, 0 at the end, or -1. */
int bt_zip_next(BtZip *zip, const char **path, GError **error);
/* That member's bytes, once their checksum has been found right. */
BtSpool *bt_zip_unpack(BtZip *zip, GError **error);
