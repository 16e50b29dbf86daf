/* A contract that is accepted can be described, and judged against a console. */
#include "runtime/tools/contract.h"
#include "tests/fuzz/target.h"

static cw_play *game(void) {
    static cw_play *play;
    return play = play ?: fuzz_open(CARTS "lanternfall.gb", NULL, NULL);
}

static bool feed(GBytes *input) {
    g_autofree char *path = fuzz_write("contract.json", input);
    cw_error error;
    json_auto_t *contract = cw_contract_read(path, game()->console->rom, &error);
    if (!contract)
        return fuzz_refused(&error);
    const json_t *milestones = json_object_get(contract, "milestones");
    for (size_t i = 0; i < json_array_size(milestones); i++) {
        g_autofree char *text = cw_milestone_describe(json_array_get(milestones, i));
        g_assert(*text);
    }
    g_autoptr(cw_referee) referee = cw_referee_new(contract, false);
    cw_onlooker *onlooker = &referee->onlooker;
    if (!onlooker->begin(onlooker, game(), &error) || !onlooker->look(onlooker, game(), &error))
        return fuzz_refused(&error);
    g_assert(referee->best.earned == 0); /* nothing has come true in one look */
    return true;
}

static void seed(GPtrArray *seeds) {
    static const char *const bodies[] = {
        "\"profile\":{\"id\":\"lanternfall\"},\"start\":{},\"milestones\":["
        "{\"field\":\"won\",\"equals\":1},{\"name\":\"far\",\"field\":\"player.x\",\"at_least\":2,"
        "\"at_most\":9}]",
        "\"channels\":{\"c\":{\"addresses\":[49417,49418],\"decode\":\"bin\"}},\"milestones\":[{"
        "\"field\":\"c\",\"at_least\":1}]"};
    for (size_t i = 0; i < G_N_ELEMENTS(bodies); i++) {
        g_autofree char *text = g_strdup_printf(
            "{\"format\":1,\"rom\":{\"sha256\":\"%s\"},\"reference\":{\"frames\":9},%s}",
            game()->console->rom->sha256, bodies[i]);
        fuzz_add_text(seeds, text);
    }
}

const fuzz_target fuzz_contract = {"contract", seed, feed, 2000};
