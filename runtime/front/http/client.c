#include "runtime/front/http/http.h"
#include "runtime/front/http/remote.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>

enum { MAX_ANSWER_SIZE = 256 * CW_MIB, CONNECT_TIMEOUT_S = 10, ANSWER_TIMEOUT_S = 600 };

/* libcurl brings thirty libraries with it, which would slow the start of every subcommand. */
#define CURL_FUNCTIONS(X)                                                                          \
    X(easy_init) X(easy_setopt) X(easy_perform) X(easy_cleanup) X(slist_append) X(slist_free_all)
#define DECLARE(name) __typeof__(curl_##name) *(name);
#define LOAD(name) curl.name = (__typeof__(curl.name))dlsym(library, "curl_" #name);

static struct { CURL_FUNCTIONS(DECLARE) } curl;

static bool load_curl(cw_error *error) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return cw_fail(error, CW_CONNECTION_FAILED, "--connect needs libcurl: %s.", dlerror());
    CURL_FUNCTIONS(LOAD)
    return true;
}

struct cw_client {
    CURL *handle;
    char *origin;                       /* for messages, which must not show the token */
    char *authorization, *introduction; /* header lines */
    bool as_agent;
    GString *answer;
    char complaint[CURL_ERROR_SIZE];
};

static size_t collect(char *data, size_t one, size_t size, void *answer) {
    (void)one;
    return g_string_append_len(answer, data, (gssize)size)->len <= MAX_ANSWER_SIZE ? size : 0;
}

static int check_signals(void *unused, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)unused, (void)a, (void)b, (void)c, (void)d;
    return cw_stop_signal();
}

static void configure(cw_client *client, const char *url, const char *host, const char *trusted) {
    CURL *handle = client->handle = curl.easy_init();
    curl.easy_setopt(handle, CURLOPT_URL, url);
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl.easy_setopt(handle, CURLOPT_TIMEOUT, (long)ANSWER_TIMEOUT_S);
    curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, client->complaint);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, collect);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, client->answer);
    curl.easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, check_signals);
    curl.easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (cw_is_loopback(host)) /* a proxy would get the token, and reach the wrong machine */
        curl.easy_setopt(handle, CURLOPT_PROXY, "");
    if (trusted)
        curl.easy_setopt(handle, CURLOPT_CAINFO, trusted);
}

static char *rpc_url(GUri *uri, const char *console) {
    const char *given = g_uri_get_path(uri);
    g_autofree char *path = g_str_has_suffix(given, "/rpc")
                                ? g_strdup(given)
                                : g_build_path("/", "/", given, "rpc", NULL);
    g_autofree char *name = g_uri_escape_string(console ?: CW_MAIN_CONSOLE, NULL, false);
    g_autofree char *query = g_strconcat("console=", name, NULL);
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
                      g_uri_get_port(uri), path, query, NULL);
}

static GUri *read_url(const char *given, cw_error *error) {
    g_autofree char *url = g_strconcat(strstr(given, "://") ? "" : "http://", given, NULL);
    g_autoptr(GUri) uri = g_uri_parse(g_strstrip(url), G_URI_FLAGS_ENCODED, NULL);
    if (uri && g_uri_get_host(uri) && *g_uri_get_host(uri) &&
        g_strv_contains((const char *const[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return g_steal_pointer(&uri);
    cw_error_set(error, CW_INVALID_ARGUMENT,
                 "--connect takes a URL such as http://127.0.0.1:8765/#token=TOKEN.");
    return NULL;
}

cw_client *cw_client_open(cw_invocation *call, bool as_agent, const char *name) {
    g_autoptr(GUri) uri = read_url(cw_option_text(call, "connect"), &call->error);
    if (!uri || !load_curl(&call->error))
        return NULL;
    g_autoptr(GHashTable) settings =
        g_uri_parse_params(g_uri_get_fragment(uri) ?: g_uri_get_query(uri) ?: "", -1, "&",
                           G_URI_PARAMS_NONE, NULL)
            ?: g_hash_table_new(g_str_hash, g_str_equal);
    const char *token = g_hash_table_lookup(settings, "token") ?: g_getenv("CARTWRIGHT_TOKEN");
    if (!token || strpbrk(token, "\r\n")) {
        cw_error_set(&call->error, CW_INVALID_ARGUMENT,
                     "--connect needs a token: end the URL with #token=TOKEN, or set "
                     "CARTWRIGHT_TOKEN.");
        return NULL;
    }
    cw_client *client = g_new0(cw_client, 1);
    client->origin = g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
                                g_uri_get_port(uri), "", NULL, NULL);
    client->authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    client->introduction = g_strconcat(CW_CLIENT_HEADER ": ", name, NULL);
    client->as_agent = as_agent;
    client->answer = g_string_new("");
    g_autofree char *url =
        rpc_url(uri, cw_option_text(call, "console") ?: g_hash_table_lookup(settings, "console"));
    configure(client, url, g_uri_get_host(uri), cw_option_text(call, "tls-ca"));
    return client;
}

void cw_client_close(cw_client *client) {
    if (!client)
        return;
    curl.easy_cleanup(client->handle);
    g_string_free(client->answer, true);
    g_free(client->authorization);
    g_free(client->introduction);
    g_free(client->origin);
    g_free(client);
}

static bool post(cw_client *client, const GString *body, const char *profile) {
    g_autofree char *expects = g_strconcat(CW_PROFILE_HEADER ": ", profile, NULL);
    const char *lines[] = {"Content-Type: application/json", client->authorization,
                           client->introduction, client->as_agent ? CW_ROLE_HEADER ": agent" : NULL,
                           profile ? g_strdelimit(expects, "\r\n", '?') : NULL};
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        headers = lines[i] ? curl.slist_append(headers, lines[i]) : headers;
    curl.easy_setopt(client->handle, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(client->handle, CURLOPT_POSTFIELDS, body->str);
    g_string_truncate(client->answer, 0);
    bool done = curl.easy_perform(client->handle) == CURLE_OK;
    curl.slist_free_all(headers);
    return done;
}

json_t *cw_client_call(cw_client *client, const char *method, const json_t *params,
                       const char *profile, cw_error *error) {
    json_auto_t *request = json_pack("{ss si so sO*}", "jsonrpc", "2.0", "id", 1, "method",
                                     cw_json_string(method), "params", params);
    g_autoptr(GString) body = g_string_sized_new(256);
    cw_json_append(body, request);
    bool answered = post(client, body, profile);
    json_auto_t *answer =
        answered ? json_loadb(client->answer->str, client->answer->len, JSON_ALLOW_NUL, NULL)
                 : NULL;
    json_t *result = json_object_get(answer, "result"), *refusal = json_object_get(answer, "error");
    json_t *data = json_object_get(refusal, "data");
    error->status = CW_OK;
    if (json_is_object(result) || json_is_array(result))
        return json_incref(result);
    if (cw_json_text(data, "code")) {
        /* A newer server may have codes that this client lacks. */
        cw_error_set(error, cw_status_named(cw_json_text(data, "code")) ?: CW_INVALID_ARGUMENT,
                     "%s", cw_json_text(refusal, "message") ?: "The server refused.");
        return json_incref(data);
    }
    if (answered)
        cw_error_set(error, CW_CONNECTION_FAILED, "%s does not answer as a Cartwright server does.",
                     client->origin);
    else if (client->answer->len > MAX_ANSWER_SIZE)
        cw_error_set(error, CW_CONNECTION_FAILED, "The answer from %s is longer than %d MiB.",
                     client->origin, MAX_ANSWER_SIZE / CW_MIB);
    else
        cw_error_set(error, CW_CONNECTION_FAILED,
                     "No answer from %s: %s. An action may have been done all the same: `history` "
                     "tells, and an `action_id` makes a retry safe.",
                     client->origin, client->complaint);
    return json_pack("{ss}", "code", cw_status_code(error->status));
}
