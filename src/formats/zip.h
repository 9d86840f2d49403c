/* Reading zip archives, and the one home of libzip. Nothing is ever written under a member's name.
 */
#pragma once

#include "base/spool.h"

#define BT_ZIP_MAX_MEMBERS 100000

typedef struct BtZip BtZip;

/* Whether the bytes begin as an archive does. */
bool bt_zip_recognise(const BtSpool *bytes);

/* Borrows `bytes`. `name` is what messages call the archive. All that is unpacked from it may come
 * to `max_unpacked_bytes`, whatever sizes it declares. */
BtZip *bt_zip_open(const char *name, const BtSpool *bytes, int64_t max_unpacked_bytes,
                   GError **error);
void bt_zip_free(BtZip *zip);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtZip, bt_zip_free)

guint bt_zip_count(const BtZip *zip);
const char *bt_zip_path(const BtZip *zip, guint index);
/* The member's bytes, once their checksum has been found right. */
BtSpool *bt_zip_unpack(BtZip *zip, guint index, GError **error);
