#include "base/digest.h"

#include <string.h>
#include <xxhash.h>

static BtDigest canonical(XXH128_hash_t hash)
{
    XXH128_canonical_t portable;
    BtDigest digest;

    XXH128_canonicalFromHash(&portable, hash);
    memcpy(digest.bytes, portable.digest, sizeof digest.bytes);
    return digest;
}

BtDigest bt_digest(const void *bytes, size_t size)
{
    return canonical(XXH3_128bits(bytes, size));
}

char *bt_digest_base64(BtDigest digest)
{
    return g_base64_encode(digest.bytes, sizeof digest.bytes);
}

BtDigester *bt_digester_new(void)
{
    XXH3_state_t *state = XXH3_createState();

    XXH3_128bits_reset(state);
    return (BtDigester *)state;
}

void bt_digester_free(BtDigester *digester)
{
    XXH3_freeState((XXH3_state_t *)digester);
}

void bt_digester_add(BtDigester *digester, const void *bytes, size_t size)
{
    XXH3_128bits_update((XXH3_state_t *)digester, bytes, size);
}

BtDigest bt_digester_get(const BtDigester *digester)
{
    return canonical(XXH3_128bits_digest((const XXH3_state_t *)digester));
}

guint bt_digest_hash(const void *digest)
{
    guint hash;

    memcpy(&hash, digest, sizeof hash);
    return hash;
}

gboolean bt_digest_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(BtDigest)) == 0;
}

guint bt_text_hash(const void *text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}
