/* A trace that reads to its end is identical to itself, and can be compared with another. */
#include "runtime/console/picture.h"
#include "runtime/tools/trace/diff.h"
#include "tests/fuzz/target.h"

#define ZEROS "00000000000000000000000000000000"
#define ABOUT_WITH(more)                                                                           \
    "{\"trace\":{\"format\":1,\"rom\":{\"sha256\":\"" ZEROS ZEROS                                  \
    "\"},\"core\":{\"name\":\"a\"}" more "},"
#define ABOUT ABOUT_WITH("")
#define FIELDS                                                                                     \
    ",\"fields\":[{\"name\":\"s\",\"offset\":49152,\"count\":2,\"first\":1,\"stride\":1,"          \
    "\"members\":[{\"name\":\"m\",\"size\":1,\"mask\":3}]},{\"name\":\"p\",\"offset\":49152,"      \
    "\"size\":2,\"target\":{\"size\":1,\"bank\":2}}]"

static const char PLAIN[] = ABOUT "\"frame\":1,\"inputs\":[],\"ram\":[[49152,0,\"0001\"],[53248,2,"
                                  "\"ff\"]],\"registers\":{\"pc\":1},\"audio\":\"0\"}\n"
                                  "{\"frame\":2,\"inputs\":[\"a\"],\"inputs_2\":[\"up\"],\"ram\":[["
                                  "49153,0,\"02\"]],\"registers\":{\"pc\":2},\"audio\":\"1\"}\r\n";

static json_t *diff(const char *first_path, const char *second_path, cw_error *error) {
    g_autoptr(cw_trace) first = cw_trace_open(first_path, error);
    g_autoptr(cw_trace) second = first ? cw_trace_open(second_path, error) : NULL;
    g_autofree cw_bitmap *picture = NULL;
    return second ? cw_trace_diff(first, second, 1,
                                  first->screen && second->screen ? &picture : NULL, error)
                  : NULL;
}

static bool feed(GBytes *input) {
    static char *plain;
    if (!plain) {
        g_autoptr(GBytes) text = g_bytes_new_static(PLAIN, strlen(PLAIN));
        plain = fuzz_write("plain.jsonl", text);
    }
    g_autofree char *path = fuzz_write("trace.jsonl", input);
    cw_error error;
    json_auto_t *same = diff(path, path, &error);
    if (!same)
        return fuzz_refused(&error);
    g_assert(cw_json_flag(same, "identical"));
    for (int swapped = 0; swapped < 2; swapped++) {
        json_auto_t *other = swapped ? diff(path, plain, &error) : diff(plain, path, &error);
        if (!other)
            fuzz_refused(&error);
    }
    return true;
}

static void seed(GPtrArray *seeds) {
    g_autoptr(GBytes) png = cw_screen_png((cw_screen){(const uint8_t *)"abc\xFFxyz\xFF", 2, 1}, 1);
    g_autofree char *screen = g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png));
    g_autofree char *seen = g_strdup_printf(
        ABOUT "\"frame\":2,\"inputs\":[],\"ram\":[[0,0,\"00\"]],\"screen\":\"%s\"}\n"
              "{\"frame\":3,\"inputs\":[],\"ram\":[],\"screen\":\"same\"}",
        screen);
    fuzz_add_text(seeds, PLAIN);
    fuzz_add_text(seeds, seen);
    fuzz_add_text(seeds,
                  ABOUT_WITH(FIELDS) "\"frame\":1,\"inputs\":[\"b\"],\"ram\":[[49152,0,\"01d0\"],["
                                     "53248,2,\"fe\"]],\"registers\":{\"pc\":3}}\n");
}

const fuzz_target fuzz_trace = {"trace", seed, feed, 1500};
