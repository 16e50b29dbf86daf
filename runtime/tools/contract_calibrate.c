/* What can be had without playing well. Each policy gets a console of its own, on a pool of
 * threads, and is credited with a milestone whatever it did about the earlier ones. */
#include "runtime/console/buttons.h"
#include "runtime/tools/contract.h"

enum { RANDOM_POLICIES = 8, PRESS_FRAMES = 4, TAP_FRAMES = 16, LONGEST_RANDOM_HOLD = 32 };
enum { DIRECTIONS = CW_BUTTON_UP | CW_BUTTON_DOWN | CW_BUTTON_LEFT | CW_BUTTON_RIGHT };

typedef enum policy_kind { HOLD, TAP, ROUND_ROBIN, RANDOM } policy_kind;

typedef struct policy {
    char name[32];
    policy_kind kind;
    uint16_t buttons;
    uint32_t seed;
    cw_referee *referee;
    cw_error error;
} policy;

typedef struct calibration {
    cw_rom *rom;
    cw_play_options options;
    int64_t frames;
} calibration;

/* Counts round and round the buttons in `among`. */
static uint16_t nth_button(uint16_t among, uint32_t index) {
    for (index = among ? index % (uint32_t)__builtin_popcount(among) : 0; index > 0; index--)
        among &= among - 1;
    return among & -among;
}

/* Half of the random policies tap one button at a time, and half hold chords. */
static void choose_step(const policy *player, uint32_t number, GRand *random, cw_input step[2]) {
    uint16_t buttons = player->buttons;
    uint32_t hold = player->kind == HOLD ? TAP_FRAMES : PRESS_FRAMES;
    bool chords = player->kind == RANDOM && player->seed % 2;
    if (chords) {
        hold = (uint32_t)g_rand_int_range(random, 2, LONGEST_RANDOM_HOLD + 1);
        uint16_t other = nth_button(buttons & ~DIRECTIONS, g_rand_int(random));
        buttons = nth_button(buttons & DIRECTIONS, g_rand_int(random));
        buttons |= g_rand_boolean(random) ? other : 0;
    } else if (player->kind >= ROUND_ROBIN) {
        buttons = nth_button(buttons, player->kind == RANDOM ? g_rand_int(random) : number);
    }
    step[0] = (cw_input){{buttons}, hold};
    step[1] = (cw_input){.frames = chords ? PRESS_FRAMES : TAP_FRAMES - hold};
}

static void play_policy(void *item, void *context) {
    policy *player = item;
    const calibration *job = context;
    cw_onlooker *onlooker = &player->referee->onlooker;
    cw_error error;
    g_autoptr(GRand) random = g_rand_new_with_seed(player->seed);
    g_autoptr(cw_play) play = cw_play_open(job->rom, &job->options, &error);
    bool plays =
        play && onlooker->begin(onlooker, play, &error) && onlooker->look(onlooker, play, &error);
    int64_t left = job->frames;
    for (uint32_t number = 0; plays && left > 0 && !onlooker->satisfied; number++) {
        cw_input step[2];
        choose_step(player, number, random, step);
        for (size_t i = 0; i < G_N_ELEMENTS(step); i++)
            left -= step[i].frames = (uint32_t)MIN(step[i].frames, left);
        plays = cw_onlooker_play(onlooker, play, step, G_N_ELEMENTS(step), &error);
    }
    if (!plays)
        player->error = error;
}

static void clear_policy(void *item) {
    cw_referee_free(((policy *)item)->referee);
}

static GArray *list_policies(uint16_t available) {
    GArray *policies = g_array_new(false, false, sizeof(policy));
    g_array_set_clear_func(policies, clear_policy);
    g_array_append_vals(policies, &(policy){"nothing", .kind = HOLD}, 1);
    for (policy_kind kind = HOLD; kind <= TAP; kind++) {
        for (uint16_t left = available; left; left &= left - 1) {
            policy player = {.kind = kind, .buttons = nth_button(left, 0)};
            json_auto_t *names = cw_buttons_to_json(player.buttons);
            g_snprintf(player.name, sizeof player.name, "%s %s", kind == HOLD ? "hold" : "tap",
                       json_string_value(json_array_get(names, 0)));
            g_array_append_val(policies, player);
        }
    }
    g_array_append_vals(policies, &(policy){"round robin", ROUND_ROBIN, .buttons = available}, 1);
    for (uint32_t seed = 1; seed <= RANDOM_POLICIES; seed++) {
        policy player = {.kind = RANDOM, .buttons = available, .seed = seed};
        g_snprintf(player.name, sizeof player.name, "random %u", seed);
        g_array_append_val(policies, player);
    }
    return policies;
}

static bool check_start(const cw_play *play, const json_t *contract, cw_error *error) {
    json_auto_t *given = cw_audit_start(play->settings);
    json_auto_t *wanted = cw_audit_start(json_object_get(contract, "start"));
    const char *save = cw_json_text(wanted, "save_sha256");
    if (json_equal(given, wanted))
        return true;
    if (json_object_size(wanted) == 0)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The contract begins with a blank cartridge. Leave out --save and --start.");
    return cw_fail(error, CW_INVALID_ARGUMENT,
                   "The contract begins with the file whose SHA-256 is %.64s. Give it with --%s.",
                   save ?: cw_json_text(wanted, "start_sha256"), save ? "save" : "start");
}

static void drop_reached(json_t *contract, const GArray *policies, int64_t frames) {
    const json_t *earlier = json_object_get(contract, "calibration");
    json_t *kept = json_array(), *dropped = json_array(), *milestone;
    json_array_extend(dropped, json_object_get(earlier, "dropped"));
    size_t i;
    json_array_foreach(json_object_get(contract, "milestones"), i, milestone) {
        const char *by = NULL;
        for (guint j = 0; j < policies->len && !by; j++) {
            const policy *player = &g_array_index(policies, policy, j);
            by = player->referee->now.reached[i] ? player->name : NULL;
        }
        if (by)
            cw_json_set_text(milestone, "earned_by", by);
        json_array_append(by ? dropped : kept, milestone);
    }
    json_object_set_new(contract, "milestones", kept);
    json_object_set_new(contract, "calibration",
                        json_pack("{sI si so}", "frames",
                                  (json_int_t)MAX(frames, cw_json_int(earlier, "frames", 0)),
                                  "policies", (int)policies->len, "dropped", dropped));
}

bool cw_contract_calibrate(json_t *contract, cw_rom *rom, const cw_play_options *options,
                           int64_t frames, cw_error *error) {
    const json_t *reference = json_object_get(contract, "reference");
    calibration job = {rom, *options, frames};
    job.options.core = options->core ?: cw_core_named_by_stranger(cw_json_text(reference, "core"));
    job.options.speed = options->speed ?: cw_speed_named(cw_json_text(reference, "speed"));
    job.options.clock = options->start ? NULL : cw_json_text(reference, "clock");
    g_autoptr(cw_play) first = cw_play_open(rom, &job.options, error);
    if (!first || !check_start(first, contract, error))
        return false;
    g_autoptr(GArray) policies = list_policies(cw_play_buttons(first));
    GThreadPool *pool =
        g_thread_pool_new(play_policy, &job, (int)g_get_num_processors(), true, NULL);
    for (guint i = 0; i < policies->len; i++) {
        policy *player = &g_array_index(policies, policy, i);
        player->referee = cw_referee_new(contract, true);
        g_thread_pool_push(pool, player, NULL);
    }
    g_thread_pool_free(pool, false, true);
    for (guint i = 0; i < policies->len; i++) {
        const cw_error *failure = &g_array_index(policies, policy, i).error;
        if (failure->status != CW_OK)
            return cw_fail(error, failure->status, "%s", failure->message);
    }
    drop_reached(contract, policies, frames);
    return true;
}
