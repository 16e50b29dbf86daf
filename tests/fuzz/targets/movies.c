/* Whatever reads as a movie is described, and comes back the same from each format that takes it.
 */
#include "runtime/tools/movie/format.h"
#include "tests/fuzz/target.h"

#include <libdeflate.h>

#define FM2 "version 3\nromChecksum base64:lAuFT8XYZlbgBghLDB/Fbg==\ncomment author A\n"
/* Between the members of a .bk2, which `bk2` packs itself, so that mutations pass the checksums. */
#define NEXT "\x1E"

static void assert_same(const cw_movie *movie, const cw_movie *again) {
    g_assert_cmpstr(movie->system, ==, again->system);
    g_assert_cmpmem(movie->inputs->data, movie->inputs->len * sizeof(cw_input), again->inputs->data,
                    again->inputs->len * sizeof(cw_input));
    g_assert(movie->save ? again->save && g_bytes_equal(movie->save, again->save) : !again->save);
    g_assert(movie->pal == again->pal && !movie->ending == !again->ending);
    if (movie->source->format == again->source->format) {
        g_assert_cmpuint(movie->source->frames, ==, again->source->frames);
        g_assert_cmpint(movie->players, ==, again->players);
    }
}

static bool feed_movie(GBytes *input) {
    static const char *const extensions[] = {"fm2", "bk2", "gbmv"};
    cw_error error;
    g_autoptr(cw_movie) movie = cw_movie_decode(input, "input", &error);
    if (!movie)
        return fuzz_refused(&error);
    json_auto_t *report = cw_movie_describe(movie);
    g_assert(cw_json_int(report, "frames", 0) >= (int64_t)MAX(movie->frames, 1));
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autoptr(GBytes) file = cw_movie_encode(movie, extensions[i], &error);
        if (!file) {
            fuzz_refused(&error);
            continue;
        }
        g_autoptr(cw_movie) again = cw_movie_decode(file, extensions[i], &error);
        if (!again)
            g_error("%s", error.message);
        assert_same(movie, again);
    }
    return true;
}

static void add_vbm(GPtrArray *seeds) {
    uint8_t file[0x180] = {'V',        'B', 'M',        0x1A,          1, [0x0C] = 4,
                           [0x14] = 2, 1,   [0x39] = 1, [0x3C] = 0x70, 1, [0x170] = 1,
                           0,          0,   8,          0x10,          4};
    struct libdeflate_compressor *packer = libdeflate_alloc_compressor(1);
    libdeflate_gzip_compress(packer, "save", 4, file + 0x100, 0x70);
    libdeflate_free_compressor(packer);
    g_ptr_array_add(seeds, g_bytes_new(file, sizeof file));
}

static void seed_movie(GPtrArray *seeds) {
    fuzz_add_text(seeds,
                  FM2 "port0 1\nport1 1\nsaveram 0x0100000002000000ABCD\nsubtitle 2 Hi\n"
                      "|0|........|........||\n|1|R......A|....T...||\n|2|RL......|.....S..||\n"
                      "|0|...U....|........||\n");
    fuzz_add_text(seeds, FM2
                  "fourscore 1\npalFlag 1\nlength 2\n|0|R.......|........|........|........||\r\n"
                  "|4|........|.L......|..D.....|........||\r\nrest");
    fuzz_add_text(seeds, FM2 "port1 2\nsavestate base64:AAAA\n|0|.......A|010 020 1 0 5||\n");
    fuzz_add_text(seeds, FM2 "binary 1\nport0 1\nport1 1\n|\1\x81\x10\2\3\4\x10\5\6");
    fuzz_add_text(
        seeds,
        "\xEF\xBB\xBF" FM2 "comment cartwright {\"rom\":{\"sha1\":\"00\"},\"core\":\"a\","
        "\"clock\":\"2024-01-02\",\"ending\":{},\"inputs\":\"0\"}\n|0|R.......|||\n|0|.L......|||");
    fuzz_add_file(seeds, CARTS "seeds/lanternfall-gb.bk2");
    add_vbm(seeds);
}

const fuzz_target fuzz_movie = {"movie", seed_movie, feed_movie, 1500};

static bool feed_bk2(GBytes *input) {
    cw_member members[] = {{.name = "Header.txt"},        {.name = "Input Log.txt"},
                           {.name = "SyncSettings.json"}, {.name = "Comments.txt"},
                           {.name = "Subtitles.txt"},     {.name = "MovieSaveRam.bin"}};
    size_t size, count = 0;
    const char *at = g_bytes_get_data(input, &size) ?: "", *stop = at + size;
    for (; at < stop && count < G_N_ELEMENTS(members); count++) {
        const char *end = memchr(at, *NEXT, (size_t)(stop - at)) ?: stop;
        members[count].data = at;
        members[count].size = (size_t)(end - at);
        at = end + (end < stop);
    }
    g_autoptr(GBytes) zip = cw_movie_zip(members, count, NULL);
    return feed_movie(zip);
}

static void seed_bk2(GPtrArray *seeds) {
    fuzz_add_text(seeds, "Platform NES\nPAL 1\nSHA1 "
                         "AF3E9F78535142795E1C0C76CAA3BA04123FDB85\nStartsFromSaveRam True\n" NEXT
                         "[Input]\nLogKey:#Power|Reset|#P1 Up|P1 A|#P2 "
                         "Select|\n|..|U.|.|\n|.r|.A|s|\n|P.|..|.|\n[/Input]\n" NEXT "{}" NEXT
                         "A comment\n" NEXT "subtitle 1 0 0 9 FFFFFFFF Hi\n" NEXT "save");
    fuzz_add_text(seeds,
                  "Platform NDS\r\nCore MelonDS\r\n" NEXT
                  "LogKey:#Touch X|Touch Y|Y|Touch|Power|\r\n|  128,  -96,...||\r\n|    3,    "
                  "4,YT.||\r\n" NEXT
                  "{\"o\":{\"InitialTime\":\"2010-01-01T00:02:28\",\"SkipFirmware\":false}}");
    fuzz_add_text(seeds,
                  "Platform GB\nIsCGBMode 1\nCore Gambatte\n" NEXT "|U......A.|\n|........P|\n" NEXT
                  "{\"o\":{\"EnableBIOS\":true,\"InitialTime\":90000,\"FrameLength\":0}}");
    fuzz_add_text(seeds, "MovieVersion GBAHawk v1.0\nPlatform GBA\n" NEXT "|U........r.|\n");
}

const fuzz_target fuzz_bk2 = {"bk2", seed_bk2, feed_bk2, 1000};
