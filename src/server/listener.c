#include "server/listener.h"

#include "base/number.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

/* The host without its brackets, or NULL if `address` is not of the right form. */
static char *split(const char *address, const char **port)
{
    const char *colon = strrchr(address, ':');
    int64_t number;

    if (!colon || colon == address || !bt_parse_int(colon + 1, &number) || number < 0 ||
        number > G_MAXUINT16)
        return NULL;
    *port = colon + 1;
    if (*address == '[' && colon[-1] == ']')
        return g_strndup(address + 1, (size_t)(colon - address) - 2);
    return strchr(address, ':') == colon ? g_strndup(address, (size_t)(colon - address)) : NULL;
}

static AddressList *resolve(const char *address, GError **error)
{
    const AddressList hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    AddressList *found = NULL;
    const char *port = NULL;
    g_autofree char *host = split(address, &port);

    if (!host) {
        bt_fail(error, BT_ERROR_USAGE,
                "cannot listen on '%s'; give HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080",
                address);
        return NULL;
    }
    int status = getaddrinfo(host, port, &hints, &found);
    if (status != 0)
        bt_fail(error, BT_ERROR_UNAVAILABLE, "cannot listen on %s: %s", address,
                gai_strerror(status));
    return found;
}

/* Returns -1 with errno set on failure. */
static int listen_on(const AddressList *candidate, SocketAddress *bound)
{
    const int yes = 1;
    socklen_t size = sizeof *bound;
    int fd = socket(candidate->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0)
        return -1;
    /* Without SO_REUSEADDR a restart waits for the last run's connections to time out. */
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(fd, candidate->ai_addr, candidate->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &bound->any, &size) == 0)
        return fd;

    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool is_loopback(const SocketAddress *address)
{
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

BtListener *bt_listener_open(const char *address, GError **error)
{
    g_autoptr(AddressList) candidates = resolve(address, error);
    SocketAddress bound = {0};
    int fd = -1;

    if (!candidates)
        return NULL;
    for (const AddressList *each = candidates; each && fd < 0; each = each->ai_next)
        fd = listen_on(each, &bound);
    if (fd < 0) {
        bt_fail_errno(error, "cannot listen on %s", address);
        return NULL;
    }

    BtListener *listener = g_new0(BtListener, 1);
    int host_length = (int)(strrchr(address, ':') - address);
    int port = ntohs(bound.any.sa_family == AF_INET6 ? bound.v6.sin6_port : bound.v4.sin_port);

    listener->fd = fd;
    listener->url = g_strdup_printf("http://%.*s:%d", host_length, address, port);
    listener->loopback = is_loopback(&bound);
    return listener;
}

static char *read_pem(const char *path, const char *label, GError **error)
{
    g_autofree char *text = NULL, *marker = g_strconcat(label, "-----", NULL);

    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    if (strstr(text, marker))
        return g_steal_pointer(&text);
    bt_fail(error, BT_ERROR_INPUT, "%s holds no %s in PEM form", path, label);
    return NULL;
}

bool bt_listener_use_tls(BtListener *listener, const char *certificate_path, const char *key_path,
                         GError **error)
{
    g_autofree char *plain_url = listener->url;

    listener->url = g_strconcat("https", strchr(plain_url, ':'), NULL);
    listener->certificate = read_pem(certificate_path, "CERTIFICATE", error);
    listener->key = listener->certificate ? read_pem(key_path, "PRIVATE KEY", error) : NULL;
    return listener->key != NULL;
}

void bt_listener_free(BtListener *listener)
{
    close(listener->fd);
    g_free(listener->url);
    g_free(listener->certificate);
    g_free(listener->key);
    g_free(listener);
}
