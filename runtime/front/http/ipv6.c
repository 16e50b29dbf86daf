/* Debian builds CivetWeb without IPv6. It only accepts from its listening descriptor, though, and
 * we never ask it for a peer's address. So it starts on a spare loopback port, and an IPv6 socket
 * then takes that descriptor's place. */
#include "runtime/front/http/http.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

static bool listens_at(int descriptor, int port) {
    struct sockaddr_in address = {0};
    int listens = 0;
    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return listens && address.sin_family == AF_INET && ntohs(address.sin_port) == port;
}

static bool set_option(int descriptor, int level, int name, int value) {
    return setsockopt(descriptor, level, name, &value, sizeof value) == 0;
}

int cw_ipv6_listen(const char *host, int *port, cw_error *error) {
    struct addrinfo *found, hints = {.ai_family = AF_INET6, .ai_flags = AI_NUMERICHOST};
    int unknown = getaddrinfo(host, NULL, &hints, &found);
    if (unknown) {
        cw_error_set(error, CW_INVALID_ARGUMENT, "Cannot listen on [%s]: %s.", host,
                     gai_strerror(unknown));
        return -1;
    }
    struct sockaddr_in6 address = *(struct sockaddr_in6 *)found->ai_addr;
    freeaddrinfo(found);
    address.sin6_port = htons(*port);
    int listener = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && set_option(listener, SOL_SOCKET, SO_REUSEADDR, true) &&
        set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, false) &&
        set_option(listener, IPPROTO_TCP, TCP_NODELAY, true) &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0) {
        *port = ntohs(address.sin6_port);
        return listener;
    }
    cw_error_set(error, CW_INVALID_ARGUMENT, "Cannot listen on [%s]:%d: %s.", host, *port,
                 g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

void cw_ipv6_take_over(int listener, int spare_port) {
    int theirs = 0;
    while (!listens_at(theirs, spare_port))
        theirs++;
    int spare = fcntl(theirs, F_DUPFD_CLOEXEC, 0);
    dup3(listener, theirs, O_CLOEXEC);
    shutdown(spare, SHUT_RDWR); /* wakes the thread that waits on it */
    close(spare);
    close(listener);
}
