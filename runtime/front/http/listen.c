/* From the options to a listening server. */
#include "runtime/front/http/http.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <dlfcn.h>
#include <malloc.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    DEFAULT_PORT = 8765,
    DEFAULT_MAX_CONNECTIONS = 256,
    CEILING_MAX_CONNECTIONS = 4096,
    SPARE_THREADS = 16, /* to refuse connections over the limit at once */
    MIN_STACK_SIZE = 8 * CW_MIB,
    TOKEN_BYTES = 20,
    MIN_TOKEN_SIZE = 16,
    MAX_TOKEN_SIZE = 200,
    FAREWELL_US = G_USEC_PER_SEC,
};

/* CivetWeb takes up to two seconds to stop its threads, so they and this end with the process. */
static cw_http server;
static char first_complaint[256];

/* CivetWeb is built to give its threads 100 KiB of stack, and has no option for more. A core, Lua
 * and the JSON parser run on them, so this stands in for the function that it asks with. */
__attribute__((visibility("default"))) int pthread_attr_setstacksize(pthread_attr_t *attr,
                                                                     size_t stacksize) {
    int (*set)(pthread_attr_t *, size_t) = dlsym(RTLD_NEXT, "pthread_attr_setstacksize");
    return set(attr, MAX(stacksize, MIN_STACK_SIZE));
}

static int keep_complaint(const struct mg_connection *connection, const char *message) {
    (void)connection;
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&taken))
        g_strlcpy(first_complaint, message, sizeof first_complaint);
    return 1;
}

bool cw_is_loopback(const char *host) {
    struct in_addr address;
    struct in6_addr address6;
    return g_ascii_strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET6, host, &address6) == 1 && IN6_IS_ADDR_LOOPBACK(&address6)) ||
           (inet_pton(AF_INET, host, &address) == 1 &&
            ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

bool cw_http_check_unused(cw_invocation *call) {
    static const cw_option options[] = {CW_LISTEN_OPTIONS};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (!cw_option_applies(call, options[i].name, false, "--listen"))
            return false;
    return true;
}

/* "8765", ":8765", "localhost", "0.0.0.0:8765", "[::1]:8765", or one with a host as a URL. */
static char *read_address(const char *given, int *port, cw_error *error) {
    bool is_port = *given && given[strspn(given, G_CSET_DIGITS)] == '\0';
    g_autofree char *url =
        g_strconcat(strstr(given, "://") ? "" : "http://", is_port ? ":" : "", given, NULL);
    g_autofree char *host = NULL;
    if (!g_uri_split(url, G_URI_FLAGS_NONE, NULL, NULL, &host, port, NULL, NULL, NULL, NULL) ||
        !host || host[strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-:")] != '\0') {
        cw_error_set(error, CW_INVALID_ARGUMENT,
                     "--listen takes a port, or an address or a name with one, such as "
                     "127.0.0.1:8765 or [::1]:8765; not \"%s\".",
                     given);
        return NULL;
    }
    *port = *port < 0 ? DEFAULT_PORT : *port;
    return g_strdup(!*host || g_ascii_strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host);
}

static bool make_token(cw_http *http, cw_role role, cw_error *error) {
    g_autofree char *upper = g_ascii_strup(cw_role_name(role), -1);
    g_autofree char *variable = g_strdup_printf("CARTWRIGHT_%s_TOKEN", upper);
    uint8_t random[TOKEN_BYTES];
    char fresh[2 * TOKEN_BYTES + 1];
    if (RAND_bytes(random, sizeof random) != 1)
        return cw_fail(error, CW_INVALID_ARGUMENT, "The system gives no random bytes for a token.");
    cw_hex(random, sizeof random, fresh);
    const char *token = http->tokens[role] = g_strdup(g_getenv(variable) ?: fresh);
    size_t size = strspn(token, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.~");
    bool fits = !token[size] && size >= MIN_TOKEN_SIZE && size <= MAX_TOKEN_SIZE;
    for (cw_role other = 0; other < role; other++)
        fits &= strcmp(token, http->tokens[other]) != 0;
    return fits ||
           cw_fail(error, CW_INVALID_ARGUMENT,
                   "%s must be %d to %d letters, digits or -_.~, and no other role's token.",
                   variable, MIN_TOKEN_SIZE, MAX_TOKEN_SIZE);
}

/* CivetWeb wants the certificate and its key in one file, which here never touches a disk. */
static int join_pem_files(cw_invocation *call) {
    const char *cert = cw_option_text(call, "tls-cert"), *key = cw_option_text(call, "tls-key");
    if (!cw_option_applies(call, "tls-key", cert, "--tls-cert"))
        return -1;
    g_autoptr(GString) first = cw_file_read_text(cert, "certificate", CW_MIB, &call->error);
    g_autoptr(GString) second =
        first ? cw_file_read_text(key ?: cert, "private key", CW_MIB, &call->error) : NULL;
    if (!second)
        return -1;
    int file = memfd_create("pem", MFD_CLOEXEC);
    dprintf(file, "%s\n%s", first->str, key ? second->str : "");
    return file;
}

/* See tls_shim.c. */
static bool load_tls(cw_error *error) {
    g_autofree char *ssl = cw_helper_path("libcartwright-tls.so");
    g_autofree char *crypto = cw_helper_path("libcartwright-crypto.so");
    return (dlopen(ssl, RTLD_NOW) && dlopen(crypto, RTLD_NOW)) ||
           cw_fail(error, CW_INVALID_ARGUMENT, "Cannot serve HTTPS: %s.", dlerror());
}

static bool start_civetweb(cw_http *http, const char *host, int *port, int pem, cw_error *error) {
    g_autofree char *ports = g_strdup_printf("%s:%d%s", host, *port, pem >= 0 ? "s" : "");
    g_autofree char *threads = g_strdup_printf("%" PRId64, http->max_connections + SPARE_THREADS);
    g_autofree char *pem_path = g_strdup_printf("/proc/self/fd/%d", pem);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", ports,
        "num_threads", threads,
        "tcp_nodelay", "1",
        "enable_keep_alive", "yes",
        "keep_alive_timeout_ms", "60000",
        "request_timeout_ms", "10000",
        "enable_websocket_ping_pong", "yes",
        "websocket_timeout_ms", "10000",
        pem >= 0 ? "ssl_certificate" : NULL, pem_path,
        "ssl_certificate_chain", pem_path,
        NULL};
    /* clang-format on */
    struct mg_callbacks callbacks = {.begin_request = cw_http_on_request,
                                     .init_connection = cw_http_on_connect,
                                     .connection_close = cw_http_on_close,
                                     .log_message = keep_complaint};
    /* Each of the allocator's arenas keeps the most that was ever asked of it, and connections
     * come to each thread in turn. There would be eight arenas for each processor. */
    mallopt(M_ARENA_MAX, (int)g_get_num_processors());
    mg_init_library(pem >= 0 ? MG_FEATURES_TLS : MG_FEATURES_DEFAULT);
    if (!(http->context = mg_start(&callbacks, http, options)))
        return cw_fail(error, CW_INVALID_ARGUMENT, "Cannot listen on %s:%d%s: %s.", host, *port,
                       pem >= 0 ? " with this certificate and key" : "", first_complaint);
    cw_socket_add_handlers(http->context);
    struct mg_server_port bound;
    mg_get_server_ports(http->context, 1, &bound);
    *port = bound.port;
    return true;
}

static bool start_on_ipv6(cw_http *http, const char *host, int *port, int pem, cw_error *error) {
    int listener = cw_ipv6_listen(host, port, error), spare_port = 0;
    if (listener < 0 || !start_civetweb(http, "127.0.0.1", &spare_port, pem, error))
        return false;
    cw_ipv6_take_over(listener, spare_port);
    return true;
}

static bool listen_as_told(cw_http *http, cw_invocation *call) {
    int port, pem = -1;
    g_autofree char *host = read_address(cw_option_text(call, "listen"), &port, &call->error);
    bool secure = cw_option_text(call, "tls-cert") || cw_option_text(call, "tls-key");
    if (!host || (secure && (!load_tls(&call->error) || (pem = join_pem_files(call)) < 0)))
        return false;
    http->on_loopback = cw_is_loopback(host);
    g_autofree char *names = g_strjoin(",", host, http->on_loopback ? host : g_get_host_name(),
                                       cw_option_text(call, "allow-host"), NULL);
    http->host_names = g_strsplit_set(names, ", ", -1);
    if (!(strchr(host, ':') ? start_on_ipv6 : start_civetweb)(http, host, &port, pem, &call->error))
        return false;
    bool is_any = strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
    http->url = g_uri_join(G_URI_FLAGS_NONE, secure ? "https" : "http", NULL,
                           is_any ? g_get_host_name() : host, port, "/", NULL, NULL);
    if (!http->on_loopback && !secure)
        fputs("cartwright: without --tls-cert, the tokens cross the network in the clear.\n",
              stderr);
    return true;
}

static void print_addresses(const cw_http *http, bool as_json, FILE *out) {
    json_auto_t *facts = json_pack("{ss s{}}", "url", http->url, "tokens");
    for (int role = CW_ROLE_OPERATOR; role >= 0; role--) {
        cw_json_set_text(json_object_get(facts, "tokens"), cw_role_name(role), http->tokens[role]);
        if (!as_json)
            fprintf(out, "%-8s  %s#token=%s\n", cw_role_name(role), http->url, http->tokens[role]);
    }
    if (as_json) {
        json_dumpf(facts, out, JSON_COMPACT);
        fputc('\n', out);
    }
    fflush(out);
}

cw_http *cw_http_start(cw_invocation *call, const char *rom_path, cw_play *play, char **grants,
                       FILE *out) {
    cw_http *http = &server;
    http->grants = g_strdupv(grants);
    http->max_connections = DEFAULT_MAX_CONNECTIONS;
    bool ready = cw_host_init(&http->host, call, rom_path);
    if (play)
        cw_host_add(&http->host, CW_MAIN_CONSOLE, play);
    for (cw_role role = CW_ROLE_VIEWER; ready && role <= CW_ROLE_OPERATOR; role++)
        ready = make_token(http, role, &call->error);
    if (!ready ||
        !cw_option_int(call, "max-connections", 1, CEILING_MAX_CONNECTIONS,
                       &http->max_connections) ||
        !listen_as_told(http, call)) {
        cw_host_close(&http->host);
        return NULL;
    }
    print_addresses(http, call->json, out);
    return http;
}

void cw_http_finish(cw_http *http) {
    cw_host_close(&http->host);
    for (int64_t end = g_get_monotonic_time() + FAREWELL_US;
         http->answering && g_get_monotonic_time() < end;)
        g_usleep(1000);
}
