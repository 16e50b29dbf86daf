/* A contract's file, and the judging of a run against it. */
#include "runtime/tools/contract.h"

/* Another core can reach the same point a little later than the run's inputs end. */
enum { GRACE_FRAMES = 120, MAX_FILE_SIZE = CW_MIB };

static bool check_milestone(json_t *milestone, json_error_t *fault) {
    const char *name = NULL, *field;
    json_int_t least = INT64_MIN, most = INT64_MAX, equals;
    if (json_unpack_ex(milestone, fault, JSON_STRICT, "{s?s ss s?I s?I s?I}", "name", &name,
                       "field", &field, "at_least", &least, "at_most", &most, "equals",
                       &equals) != 0)
        return false;
    bool is_range = json_object_get(milestone, "at_least") || json_object_get(milestone, "at_most");
    const char *text = !cw_check_name(field, "", NULL) || (name && !cw_check_name(name, "", NULL))
                           ? "`field` and `name` must be one line of 1 to 200 bytes"
                       : is_range == (json_object_get(milestone, "equals") != NULL)
                           ? "it must have either `equals`, or `at_least` or `at_most`"
                       : least > most ? "`at_least` is more than `at_most`"
                                      : "";
    g_strlcpy(fault->text, text, sizeof fault->text);
    return !*text;
}

/* Returns the member that is at fault, or NULL. */
static const char *check_members(json_t *contract, json_error_t *fault) {
    const char *text;
    json_int_t number;
    json_t *any;
#define HAS(key, format, ...)                                                                      \
    if (json_unpack_ex(contract, fault, 0, "{" format "}", key, __VA_ARGS__) != 0)                 \
    return "`" key "`"
    HAS("format", "sI", &number);
    HAS("rom", "s{ss}", "sha256", &text);
    HAS("profile", "s?{ss}", "id", &text);
    HAS("start", "s?{s?s s?s !}", "save_sha256", &text, "start_sha256", &text);
    HAS("reference", "s{sI s?s s?s s?s}", "frames", &number, "core", &text, "clock", &text, "speed",
        &text);
#undef HAS
    /* Unknown keys are refused, since a misspelt one would loosen the contract. */
    return json_unpack_ex(contract, fault, 0, "{so so s?o s?{} s?o so s?o so !}", "format", &any,
                          "rom", &any, "profile", &any, "channels", "start", &any, "reference",
                          &any, "calibration", &any, "milestones", &any) != 0
               ? "its keys"
               : NULL;
}

static bool check_contract(json_t *contract, const char *path, cw_error *error) {
    json_error_t fault;
    if (cw_json_int(contract, "format", 0) > CW_CONTRACT_FORMAT)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "%s has a later format than this Cartwright reads. Upgrade it.", path);
    const char *member = check_members(contract, &fault);
    if (member)
        return cw_fail(error, CW_INVALID_ARGUMENT, "%s is not a contract: in %s: %s.", path, member,
                       fault.text);
    json_t *milestones = json_object_get(contract, "milestones");
    int64_t frames = cw_json_int(json_object_get(contract, "reference"), "frames", 0);
    if (!json_object_get(contract, "profile") == !json_object_get(contract, "channels"))
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "%s is not a contract: it must have either `profile` or `channels`.", path);
    size_t count = json_array_size(milestones);
    if (count < 1 || count > CW_MAX_MILESTONES || frames < 1 || frames > CW_MAX_CONTRACT_FRAMES)
        return cw_fail(error, CW_BOUND_EXCEEDED,
                       "%s must list 1 to %d milestones, from a reference of 1 to %d frames.", path,
                       CW_MAX_MILESTONES, CW_MAX_CONTRACT_FRAMES);
    for (size_t i = 0; i < count; i++)
        if (!check_milestone(json_array_get(milestones, i), &fault))
            return cw_fail(error, CW_INVALID_ARGUMENT, "Milestone %zu of %s is malformed: %s.",
                           i + 1, path, fault.text);
    return true;
}

json_t *cw_contract_read(const char *path, const cw_rom *rom, cw_error *error) {
    g_autoptr(GString) text = cw_file_read_text(path, "contract", MAX_FILE_SIZE, error);
    json_error_t fault;
    json_auto_t *contract = text ? json_loads(text->str, JSON_REJECT_DUPLICATES, &fault) : NULL;
    if (text && !contract)
        cw_error_set(error, CW_INVALID_ARGUMENT, "%s is not a contract: line %d: %s.", path,
                     fault.line, fault.text);
    return contract && check_contract(contract, path, error) &&
                   cw_settings_check_rom(contract, rom, path, error)
               ? json_incref(contract)
               : NULL;
}

bool cw_contract_write(const json_t *contract, const char *path, cw_error *error) {
    g_autofree char *json = json_dumps(contract, JSON_INDENT(2));
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    return cw_file_write(path, text, strlen(text), error);
}

char *cw_milestone_describe(const json_t *milestone) {
    static const char *const signs[][2] = {{"equals", "="}, {"at_least", ">="}, {"at_most", "<="}};
    const char *name = cw_json_text(milestone, "name"), *field = cw_json_text(milestone, "field");
    GString *text = g_string_new(name);
    for (size_t i = 0, shown = 0; i < G_N_ELEMENTS(signs); i++)
        if (json_object_get(milestone, signs[i][0]))
            g_string_append_printf(text, "%s%s %s %" PRId64,
                                   shown++ ? " and "
                                   : name  ? ": "
                                           : "",
                                   field, signs[i][1], cw_json_int(milestone, signs[i][0], 0));
    return g_string_free(text, false);
}

static bool begin_judging(cw_onlooker *onlooker, cw_play *play, cw_error *error) {
    cw_referee *referee = (cw_referee *)onlooker;
    const char *wanted = cw_json_text(json_object_get(referee->contract, "profile"), "id");
    if (wanted && play->profile && strcmp(wanted, play->profile->id) != 0)
        return cw_fail(error, CW_INVALID_ARGUMENT,
                       "The contract speaks of another profile than %s. Give it with --profile.",
                       play->profile->id);
    json_auto_t *names = json_array();
    json_t *milestone;
    json_array_foreach(json_object_get(referee->contract, "milestones"), referee->count,
                       milestone) {
        json_array_append(names, json_object_get(milestone, "field"));
        referee->least[referee->count] =
            cw_json_int(milestone, "equals", cw_json_int(milestone, "at_least", INT64_MIN));
        referee->most[referee->count] =
            cw_json_int(milestone, "equals", cw_json_int(milestone, "at_most", INT64_MAX));
    }
    referee->gauges =
        cw_gauges_new(play, names, json_object_get(referee->contract, "channels"), error);
    return referee->gauges;
}

static bool award(cw_onlooker *onlooker, cw_play *play, cw_error *error) {
    cw_referee *referee = (cw_referee *)onlooker;
    cw_progress *now = &referee->now;
    if (!cw_gauges_read(referee->gauges, play, error))
        return false;
    for (size_t i = 0; i < referee->count; i++) {
        int64_t value = referee->gauges->values[i];
        bool holds =
            referee->gauges->valid[i] && value >= referee->least[i] && value <= referee->most[i];
        now->armed[i] |= !holds;
        if (holds && now->armed[i] && !now->reached[i] &&
            (referee->in_any_order || i == now->earned)) {
            now->reached[i] = true;
            now->frames[i] = cw_play_frame(play);
            now->earned++;
        }
    }
    if (now->earned > referee->best.earned)
        referee->best = *now;
    onlooker->satisfied = referee->best.earned == referee->count;
    return true;
}

cw_referee *cw_referee_new(const json_t *contract, bool in_any_order) {
    cw_referee *referee = g_new0(cw_referee, 1);
    referee->onlooker =
        (cw_onlooker){begin_judging, award, &referee->now, .memory_size = sizeof referee->now};
    referee->contract = contract;
    referee->in_any_order = in_any_order;
    return referee;
}

void cw_referee_free(cw_referee *referee) {
    if (referee)
        cw_gauges_free(referee->gauges);
    g_free(referee);
}

static void add_verdict(json_t *report, const cw_referee *referee) {
    json_t *milestones = json_deep_copy(json_object_get(referee->contract, "milestones")),
           *milestone;
    size_t i, earned = referee->best.earned;
    json_array_foreach(milestones, i, milestone) {
        cw_json_set_flag(milestone, "earned", i < earned);
        if (i < earned)
            cw_json_set_int(milestone, "frame", (int64_t)referee->best.frames[i]);
    }
    json_object_set_new(report, "milestones", milestones);
    if (earned == referee->count)
        return;
    g_autofree char *missed = cw_milestone_describe(json_array_get(milestones, earned));
    cw_json_set_flag(report, "accepted", false);
    json_object_set_new(
        report, "rejected",
        json_pack("{ss so}", "code", "not_earned", "message",
                  json_sprintf("The run does not earn milestone %zu, %s.", earned + 1, missed)));
}

json_t *cw_contract_verify(const json_t *contract, cw_run *run, cw_rom *rom,
                           const cw_play_options *options, cw_error *error) {
    g_autoptr(cw_referee) referee = cw_referee_new(contract, false);
    json_auto_t *start = cw_audit_start(json_object_get(contract, "start"));
    json_t *report = cw_audit(
        run, rom, &(cw_audit_options){*options, &referee->onlooker, start, GRACE_FRAMES}, error);
    if (!report)
        return NULL;
    bool is_sound = cw_json_flag(report, "accepted");
    cw_json_set_int(report, "earned", is_sound ? (int64_t)referee->best.earned : 0);
    cw_json_set_int(report, "of",
                    (int64_t)json_array_size(json_object_get(contract, "milestones")));
    cw_json_set_int(report, "calibrated_frames",
                    cw_json_int(json_object_get(contract, "calibration"), "frames", 0));
    if (is_sound)
        add_verdict(report, referee);
    return report;
}
