#include "net/trust.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

struct BtTrust {
    char *path;
    int joined; /* a nameless file with two bundles, or -1 */
};

static const char *usual_bundle(void)
{
    static const char *const places[] = {"/etc/pki/tls/certs/ca-bundle.crt",
                                         "/etc/ssl/certs/ca-certificates.crt",
                                         "/etc/ssl/ca-bundle.pem"};
    const char *named = bt_or(g_getenv("SSL_CERT_FILE"), bt_nonempty(g_getenv("CURL_CA_BUNDLE")));

    for (size_t i = 0; !named && i < G_N_ELEMENTS(places); i++) {
        if (access(places[i], R_OK) == 0)
            return places[i];
    }
    return named;
}

static bool append_bundle(int fd, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size;

    if (!g_file_get_contents(path, &text, &size, NULL))
        return bt_fail_errno(error, "cannot read the certificates in %s", path);
    text[size] = '\n'; /* in place of the NUL, since a bundle may lack its last line's end */
    return bt_file_write_all(fd, text, size + 1, "a temporary file", error);
}

BtTrust *bt_trust_new(const char *extra_file, GError **error)
{
    BtTrust *trust = g_new(BtTrust, 1);
    const char *usual = usual_bundle();

    if (!extra_file) {
        *trust = (BtTrust){g_strdup(usual), -1};
        return trust;
    }
    /* Both, since a forge with a private authority may redirect to storage with a public one. */
    trust->joined = bt_file_temporary(error);
    trust->path = g_strdup_printf("/proc/self/fd/%d", trust->joined);
    if (trust->joined < 0 || !append_bundle(trust->joined, extra_file, error) ||
        (usual && !append_bundle(trust->joined, usual, error)))
        g_clear_pointer(&trust, bt_trust_free);
    return trust;
}

void bt_trust_free(BtTrust *trust)
{
    if (trust->joined >= 0)
        close(trust->joined);
    g_free(trust->path);
    g_free(trust);
}

const char *bt_trust_path(const BtTrust *trust)
{
    return trust->path;
}
