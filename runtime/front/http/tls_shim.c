/* CivetWeb 1.15 opens "libssl.so" and calls a function that OpenSSL 3 has renamed, so that every
 * handshake would crash it. This library answers to that name: it is libssl, and the old name. */
#define OPENSSL_NO_DEPRECATED
#include <openssl/ssl.h>

__attribute__((visibility("default"))) X509 *SSL_get_peer_certificate(const SSL *connection) {
    return SSL_get1_peer_certificate(connection);
}
