/* A fast 128-bit hash that recognises bytes seen before. It is not cryptographic. */
#pragma once

#include <glib.h>

typedef struct {
    unsigned char bytes[16];
} BtDigest;

BtDigest bt_digest(const void *bytes, size_t size);
char *bt_digest_base64(BtDigest digest);

typedef struct BtDigester BtDigester;

BtDigester *bt_digester_new(void);
void bt_digester_free(BtDigester *digester);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtDigester, bt_digester_free)

void bt_digester_add(BtDigester *digester, const void *bytes, size_t size);
BtDigest bt_digester_get(const BtDigester *digester);

/* For hash tables: of BtDigest, and of text, where it beats g_str_hash on long paths. */
guint bt_digest_hash(const void *digest);
gboolean bt_digest_equal(const void *a, const void *b);
guint bt_text_hash(const void *text);
