/* From tallies to candidates. Each role's score is a product of how well the number obeys the role
 * and of how much evidence there is. */
#include "runtime/tools/discover.h"

static int total(cw_changes changes) {
    return changes.rises + changes.falls;
}

static int direction_changes(const cw_tally *tally) {
    int sum = 0;
    for (int i = 0; i < CW_DIRECTIONS; i++)
        sum += total(tally->tried[i]);
    return sum;
}

/* Rises from 0 towards 1, and is one half at `half`. */
static double saturate(double amount, double half) {
    return amount / (amount + half);
}

/* A coordinate rises one way, falls the other, ignores the other axis, and takes many values. A
 * copy in the sprite table and a camera, which runs against the player, do much the same. */
static double score_axis(const cw_discovery *job, const cw_tally *tally, int forward) {
    cw_changes ahead = tally->tried[forward], back = tally->tried[forward + 1];
    bool reversed = ahead.falls + back.rises > ahead.rises + back.falls;
    int with = reversed ? ahead.falls : ahead.rises, against = reversed ? back.rises : back.falls;
    if (!with || !against)
        return 0;
    int changes = direction_changes(tally);
    double obedience = (with + against) / (double)changes;
    double mean_step = tally->distance / (double)changes;
    return obedience * obedience * obedience * saturate(MIN(with, against), job->trials / 16.0) *
           saturate(__builtin_popcountll(tally->values) - 1, 0.7) * (reversed ? 0.7 : 1) *
           (1 - 0.7 * tally->in_sprites / changes) * (mean_step < 3 ? 1 : 0.9);
}

/* Where nothing follows up and down, the height is what A changes, always the same way. */
static double score_jump(const cw_discovery *job, const cw_tally *tally) {
    cw_changes jump = tally->tried[CW_TRY_A];
    double share = (jump.falls - jump.rises) / (double)MAX(job->trials, 1);
    return (share > 0 ? share : -share / 2) * saturate(__builtin_popcountll(tally->values), 2) *
           (1 - 0.7 * tally->in_sprites / MAX(direction_changes(tally), 1));
}

static double score_plain_axis(const cw_discovery *job, size_t at, int width, int forward) {
    return at < job->ram->size ? score_axis(job, &job->tallies[width - 1][at], forward) : 0;
}

/* How good the best coordinate of that axis is among a number's neighbours: x lies beside y. */
static double score_partner(const cw_discovery *job, size_t at, int forward) {
    static const int distances[] = {1, -1, 2, -2, 4, -4, 3, -3};
    double best = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(distances); i++)
        for (int width = 1; width <= 2; width++)
            best = MAX(best, score_plain_axis(job, at + distances[i], width, forward) *
                                 (1 - 0.03 * ABS(distances[i])));
    return best;
}

static double score_position(const cw_discovery *job, size_t at, int width, cw_role_found role) {
    int forward = role == CW_FOUND_X ? CW_TRY_RIGHT : CW_TRY_DOWN;
    double own = score_plain_axis(job, at, width, forward);
    double jump = role == CW_FOUND_Y ? score_jump(job, &job->tallies[width - 1][at]) : 0;
    if (own == 0 && jump == 0)
        return 0;
    double partner = score_partner(job, at, CW_TRY_DOWN - forward);
    return MAX(own * (0.7 + 0.3 * partner), 0.5 * jump * partner);
}

/* Each direction leaves its own value, wherever it starts from. */
static double score_facing(const cw_discovery *job, const cw_tally *tally) {
    int answered = 0;
    for (int i = 0; i < CW_DIRECTIONS; i++) {
        for (int j = 0; j < i && total(tally->tried[i]); j++)
            if (total(tally->tried[j]) && tally->after[i] == tally->after[j])
                return 0;
        answered += total(tally->tried[i]) > job->trials / 8;
    }
    int changes = direction_changes(tally);
    if (answered < 2)
        return 0;
    double steadiness = 1 - tally->unlike_after / (double)changes;
    uint8_t largest =
        MAX(MAX(tally->after[0], tally->after[1]), MAX(tally->after[2], tally->after[3]));
    return steadiness * steadiness * answered / CW_DIRECTIONS * saturate(changes, 4) *
           (1 - 0.7 * tally->in_sprites / changes) * (largest < 8 ? 1 : 0.8);
}

static double score_counter(const cw_tally *tally, cw_role_found role) {
    int with = role == CW_FOUND_COUNTS_UP ? tally->played.rises : tally->played.falls;
    if (with != total(tally->played) || total(tally->idle) >= with)
        return 0;
    return saturate(with, 1) * (tally->largest_rise <= 10 ? 1 : 0.5) *
           (total(tally->idle) ? 0.5 : 1);
}

static double score_timer(const cw_tally *tally) {
    int changes = total(tally->idle);
    if (changes < 4 || MIN(tally->idle.rises, tally->idle.falls) > 0)
        return 0;
    return saturate(changes, 4) * (direction_changes(tally) ? 0.5 : 1);
}

/* It holds one value all through play, and others before. The verifier must be able to tell it
 * from its neighbours, which also rules out the middle of a buffer. */
static double score_scene(const cw_discovery *job, size_t at) {
    static const int distances[] = {1, -1, 2, -2, 4, -4};
    const cw_tally *tally = &job->tallies[0][at];
    if (!tally->outside || !job->play_samples || direction_changes(tally) > job->trials / 4)
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(distances); i++)
        if (at + distances[i] >= job->ram->size || job->start[at + distances[i]] == job->start[at])
            return 0;
    double steadiness = (1 - tally->strays / (double)job->play_samples) *
                        (1 - saturate(total(tally->played) + total(tally->idle), 8));
    return steadiness * steadiness * tally->outside / job->outside_samples *
           saturate(MIN(tally->changes, 4) + 1, 0.5) * (job->start[at] < 8 ? 1 : 0.6);
}

static double score_role(const cw_discovery *job, size_t at, int width, cw_role_found role) {
    const cw_tally *tally = &job->tallies[width - 1][at];
    switch (role) {
    case CW_FOUND_X:
    case CW_FOUND_Y: return score_position(job, at, width, role);
    case CW_FOUND_FACING: return width == 1 ? score_facing(job, tally) : 0;
    case CW_FOUND_TIMER: return score_timer(tally);
    case CW_FOUND_SCENE: return width == 1 ? score_scene(job, at) : 0;
    default: return score_counter(tally, role);
    }
}

static double score(const cw_discovery *job, size_t at, int width, cw_role_found role) {
    return score_role(job, at, width, role) * (job->on_stack[at] ? 0.35 : 1);
}

static void mark_stack(cw_discovery *job, uint32_t top, uint32_t depth) {
    size_t at;
    for (uint32_t address = top - depth; address < top; address++)
        if (cw_ram_index(job->ram, address, &at))
            job->on_stack[at] = true;
}

/* The stack holds copies of everything, each only by chance. On the GBA it lies where the BIOS puts
 * it. A Game Boy program sets it up with `ld sp`, just after `di`. */
static void find_stacks(cw_discovery *job) {
    enum { LD_SP = 0x31, DI = 0xF3, NEARBY = 16, FIRST_BANK = 0x4000 };
    const cw_image *image = &job->console->rom->image;
    job->on_stack = g_malloc0(job->ram->size);
    if (image->system == CW_SYSTEM_GBA)
        mark_stack(job, 0x03008000, 0x600);
    else if (image->system != CW_SYSTEM_OTHER)
        for (size_t i = NEARBY; i + 2 < MIN(image->size, FIRST_BANK); i++)
            if (image->data[i] == LD_SP && memchr(image->data + i - NEARBY, DI, NEARBY))
                mark_stack(job, (uint32_t)cw_row_value(image->data, i + 1, 2) + 1, 64);
}

static int by_score(const void *a, const void *b) {
    double difference = ((const cw_candidate *)b)->score - ((const cw_candidate *)a)->score;
    return (difference > 0) - (difference < 0);
}

/* Whether the next byte changed, and only when this one wrapped. */
static bool carries(const cw_discovery *job, size_t at) {
    return at + 1 < job->ram->size && direction_changes(&job->tallies[0][at + 1]) &&
           job->tallies[0][at].distance == job->tallies[1][at].distance;
}

/* Two bytes are one number if one carries into the other, or if that explains them better than
 * either does alone. */
static GArray *find_role(const cw_discovery *job, cw_role_found role) {
    GArray *found = g_array_new(false, false, sizeof(cw_candidate));
    for (size_t at = 0; at < job->ram->size; at++) {
        cw_candidate best = {role, at, 1, score(job, at, 1, role)};
        double wide = score(job, at, 2, role);
        if (wide > best.score * (carries(job, at) ? 0.9 : 1.05) && cw_ram_fits(job->ram, at, 2) &&
            wide > score(job, at + 1, 1, role) * 1.05)
            best = (cw_candidate){role, at, 2, wide};
        if (best.score >= 0.05)
            g_array_append_val(found, best);
        at += (size_t)best.width - 1;
    }
    g_array_sort(found, by_score);
    return found;
}

/* The first x and y should be in the same unit: a good y that lies beside that x goes first. */
static void pair_up(const GArray *across, GArray *down) {
    for (guint i = 0; across->len && i < down->len; i++) {
        cw_candidate y = g_array_index(down, cw_candidate, i);
        size_t x = g_array_index(across, cw_candidate, 0).index;
        if (y.score < 0.7 * g_array_index(down, cw_candidate, 0).score)
            return;
        if (y.index != x && MAX(y.index, x) - MIN(y.index, x) <= 4) {
            g_array_prepend_val(g_array_remove_index(down, i), y);
            return;
        }
    }
}

void cw_discovery_rank(cw_discovery *discovery) {
    find_stacks(discovery);
    g_autoptr(GArray) across = find_role(discovery, CW_FOUND_X);
    g_autoptr(GArray) down = find_role(discovery, CW_FOUND_Y);
    pair_up(across, down);
    for (guint i = 0; i < 4; i++) {
        if (i < across->len)
            g_array_append_val(discovery->candidates, g_array_index(across, cw_candidate, i));
        if (i < down->len)
            g_array_append_val(discovery->candidates, g_array_index(down, cw_candidate, i));
    }
    for (cw_role_found role = CW_FOUND_FACING; role < CW_FOUND_ROLES; role++) {
        g_autoptr(GArray) found = find_role(discovery, role);
        g_array_append_vals(discovery->candidates, found->data,
                            MIN(found->len, role == CW_FOUND_COUNTS_UP ? 8 : 3));
    }
}

const cw_candidate *cw_discovery_best(const cw_discovery *discovery, cw_role_found role) {
    for (guint i = 0; i < discovery->candidates->len; i++)
        if (g_array_index(discovery->candidates, cw_candidate, i).role == role)
            return &g_array_index(discovery->candidates, cw_candidate, i);
    return NULL;
}

static json_t *describe_evidence(const cw_discovery *job, const cw_tally *tally,
                                 cw_role_found role) {
    const cw_changes *tried = tally->tried;
    switch (role) {
    case CW_FOUND_X:
        return json_sprintf("right raised it %d times and left lowered it %d times, of %d changes",
                            tried[CW_TRY_RIGHT].rises, tried[CW_TRY_LEFT].falls,
                            direction_changes(tally));
    case CW_FOUND_Y:
        return json_sprintf("down raised it %d times, up lowered it %d times and A %d times",
                            tried[CW_TRY_DOWN].rises, tried[CW_TRY_UP].falls,
                            tried[CW_TRY_A].falls);
    case CW_FOUND_FACING:
        return json_sprintf("right %d, left %d, down %d, up %d", tally->after[CW_TRY_RIGHT],
                            tally->after[CW_TRY_LEFT], tally->after[CW_TRY_DOWN],
                            tally->after[CW_TRY_UP]);
    case CW_FOUND_TIMER: return json_sprintf("changed %d times without input", total(tally->idle));
    case CW_FOUND_SCENE:
        return json_sprintf("otherwise in %d of %d moments before play", tally->outside,
                            job->outside_samples);
    default:
        return json_sprintf("changed %d times in random play, and %d without input",
                            total(tally->played), total(tally->idle));
    }
}

json_t *cw_candidate_describe(const cw_discovery *discovery, const cw_candidate *candidate) {
    static const char *const roles[CW_FOUND_ROLES] = {"x",           "y",     "facing", "counts_up",
                                                      "counts_down", "timer", "scene"};
    size_t at = candidate->index;
    json_t *described = cw_ram_describe(discovery->ram, at);
    json_object_update_new(
        described,
        json_pack("{ss ss sf si so}", "type", candidate->width > 1 ? "u16" : "u8", "role",
                  roles[candidate->role], "score", (int)(candidate->score * 100) / 100.0, "value",
                  cw_row_value(discovery->start, at, candidate->width), "evidence",
                  describe_evidence(discovery, &discovery->tallies[candidate->width - 1][at],
                                    candidate->role)));
    return described;
}
