#include "runtime/front/http/host.h"

#include "runtime/front/link.h"

#include <stdlib.h>
#include <sys/eventfd.h>

enum { DEFAULT_MAX_CONSOLES = 32, MAX_NAMES = 4096, MAX_CONSOLE_NAME_SIZE = 64 };

bool cw_host_init(cw_host *host, cw_invocation *call, const char *rom_path) {
    *host = (cw_host){.stations = g_ptr_array_new(),
                      .options = call->play,
                      .rom_path = rom_path,
                      .max_consoles = DEFAULT_MAX_CONSOLES,
                      .finished = eventfd(0, EFD_CLOEXEC)};
    g_mutex_init(&host->lock);
    g_mutex_init(&host->starting);
    const char *roms = cw_option_text(call, "roms");
    if (roms && !(g_file_test(roms, G_FILE_TEST_IS_DIR) && (host->roms = realpath(roms, NULL))))
        return cw_fail(&call->error, CW_INVALID_ARGUMENT, "--roms: %s is not a folder.", roms);
    return cw_option_int(call, "max-consoles", 1, MAX_NAMES, &host->max_consoles);
}

/* NULL after the last. */
static cw_station *station_at(cw_host *host, guint index) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->lock);
    return index < host->stations->len ? host->stations->pdata[index] : NULL;
}

cw_station *cw_host_find(cw_host *host, const char *name, cw_error *error) {
    name = name ?: CW_MAIN_CONSOLE;
    cw_station *station;
    for (guint i = 0; (station = station_at(host, i)) && strcmp(station->name, name) != 0;)
        i++;
    if (!station)
        cw_error_set(error, CW_INVALID_ARGUMENT,
                     "There is no console \"%.64s\". `consoles` lists those there are, and the "
                     "operator's `start` adds one.",
                     name);
    return station;
}

cw_station *cw_host_add(cw_host *host, const char *name, cw_play *play) {
    cw_station *known = cw_host_find(host, name, NULL), *station = known ?: cw_station_new(name);
    cw_station_start(station, play);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->lock);
    if (!known)
        g_ptr_array_add(host->stations, station);
    return station;
}

void cw_host_close(cw_host *host) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->starting);
    host->closed = true;
    cw_station *station;
    for (guint i = 0; (station = station_at(host, i)); i++)
        cw_station_stop(station);
    for (guint i = 0; (station = station_at(host, i)); i++)
        cw_watch_end(station->watch);
}

static int64_t count_live(cw_host *host) {
    int64_t count = 0;
    const cw_station *station;
    for (guint i = 0; (station = station_at(host, i)); i++)
        count += station->control != CW_STOPPED;
    return count;
}

/* ---- The host's own methods. Each returns its result, or NULL with the error set. ---- */

typedef struct errand {
    cw_host *host;
    const cw_rights *rights;
    const char *console;
    cw_station *station; /* NULL if there is none of that name */
    const json_t *params;
    cw_error *error;
    const char *client;
} errand;

static json_t *describe(const errand *job) {
    return cw_station_describe(job->station, job->rights->role);
}

static json_t *consoles(errand *job) {
    json_t *list = json_array();
    for (guint i = 0; (job->station = station_at(job->host, i)); i++)
        json_array_append_new(list, describe(job));
    return list;
}

/* One answer for all that is not inside, so that it tells nothing about other files. */
static char *find_rom(const cw_host *host, const char *name, cw_error *error) {
    g_autofree char *joined = host->roms ? g_build_filename(host->roms, name, NULL) : NULL;
    g_autofree char *inside = host->roms ? g_build_filename(host->roms, "/", NULL) : NULL;
    g_autofree char *plain = joined ? g_canonicalize_filename(joined, NULL) : NULL;
    g_autofree char *real = plain && g_str_has_prefix(plain, inside) ? realpath(plain, NULL) : NULL;
    if (real && g_str_has_prefix(real, inside))
        return g_steal_pointer(&real);
    cw_error_set(error, CW_NOT_PERMITTED,
                 "`rom` must name a file inside the folder that the server was given with --roms.");
    return NULL;
}

static bool check_room(const errand *job) {
    cw_host *host = job->host;
    if (host->closed)
        return cw_fail(job->error, CW_NOT_PERMITTED, "The server is stopping.");
    if (job->station && job->station->control != CW_STOPPED)
        return cw_fail(job->error, CW_INVALID_ARGUMENT,
                       "The console \"%s\" has started already. Stop it, or give another name as "
                       "`console`.",
                       job->console);
    if (strlen(job->console) > MAX_CONSOLE_NAME_SIZE)
        return cw_fail(job->error, CW_BOUND_EXCEEDED, "A console's name may have at most %d bytes.",
                       MAX_CONSOLE_NAME_SIZE);
    if (!job->station && station_at(host, MAX_NAMES - 1))
        return cw_fail(job->error, CW_BOUND_EXCEEDED,
                       "%d names are taken, which is the limit. Start a stopped console instead.",
                       MAX_NAMES);
    if (count_live(host) >= host->max_consoles)
        return cw_fail(job->error, CW_BOUND_EXCEEDED,
                       "%" PRId64 " consoles are running, which is the limit. Stop one, or raise "
                       "--max-consoles.",
                       host->max_consoles);
    return cw_check_name(job->console, "A console's name", job->error);
}

static cw_play *open_play(const errand *job, cw_rom *rom) {
    const cw_host *host = job->host;
    const json_t *before =
        job->station && json_object_size(job->params) == 0 ? job->station->about : NULL;
    const char *run = cw_json_text(before ?: job->params, "run");
    g_autofree char *given = host->rom_path ? g_canonicalize_filename(host->rom_path, NULL) : NULL;
    /* A core, a profile or a save was given for the command line's ROM, and for no other. */
    cw_play_options options = g_strcmp0(given, rom->path) == 0 || !given
                                  ? host->options
                                  : (cw_play_options){.speed = host->options.speed,
                                                      .store = host->options.store,
                                                      .record = host->options.record};
    bool is_main = strcmp(job->console, CW_MAIN_CONSOLE) == 0;
    g_autofree char *derived =
        options.run ? g_strjoin("@", options.run, is_main ? NULL : job->console, NULL) : NULL;
    options.run = run ?: derived;
    options.assist = cw_json_text(before ?: job->params, "assist") ?: host->options.assist;
    return cw_open_lasting_play(rom, options, is_main ? NULL : job->console, job->error);
}

static json_t *start(errand *job) {
    cw_host *host = job->host;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&host->starting);
    job->station = cw_host_find(host, job->console, NULL);
    const char *name = cw_json_text(job->params, "rom");
    g_autofree char *found = NULL;
    if (!check_room(job) || (name && !(found = find_rom(host, name, job->error))))
        return NULL;
    const char *path = found ?: job->station ? job->station->rom_path : host->rom_path;
    if (!path) {
        cw_error_set(job->error, CW_INVALID_ARGUMENT, "start needs `rom`: a file in --roms.");
        return NULL;
    }
    g_autoptr(cw_rom) rom = cw_rom_open(path, job->error);
    cw_play *play = rom ? open_play(job, rom) : NULL;
    if (!play)
        return NULL;
    job->station = cw_host_add(host, job->console, play);
    return describe(job);
}

static json_t *set_control(errand *job, cw_control control) {
    return cw_station_set_control(job->station, control, job->error) ? describe(job) : NULL;
}

static json_t *pause_agent(errand *job) {
    return set_control(job, CW_PAUSED);
}

static json_t *take_over(errand *job) {
    return set_control(job, CW_TAKEN_OVER);
}

static json_t *resume(errand *job) {
    return set_control(job, CW_RUNNING);
}

static json_t *stop(errand *job) {
    cw_station_stop(job->station);
    return describe(job);
}

static json_t *interrupt(errand *job) {
    return json_pack("{sb}", "interrupted",
                     job->client && cw_station_interrupt(job->station, job->client));
}

static json_t *thumbnail(errand *job) {
    const cw_play *play = cw_station_take_turn(job->station);
    cw_error_set(job->error, CW_INVALID_ARGUMENT, "This console is stopped, or has no run.");
    g_autoptr(cw_checkpoint) checkpoint =
        play && play->run
            ? cw_checkpoint_load(play->run, cw_json_text(job->params, "id"), job->error)
            : NULL;
    cw_station_end_turn(job->station);
    GBytes *png = checkpoint ? checkpoint->picture : NULL;
    g_autofree char *base64 =
        png ? g_base64_encode(g_bytes_get_data(png, NULL), g_bytes_get_size(png)) : NULL;
    return checkpoint ? json_pack("{ss?}", "png_base64", base64) : NULL;
}

static json_t *commands(errand *job) {
    return cw_station_commands(job->station, job->rights, job->error);
}

static json_t *discover(errand *job);

#define SUMMARY "`console`, `control`, `rom`, `core`, `profile`, `run`, `assist`, `buttons`."
#define OPERATORS .role = CW_ROLE_OPERATOR, .returns = SUMMARY

static const struct own_method {
    cw_command command;
    json_t *(*handle)(errand *job);
    bool needs_console;
} own_methods[] = {
    {{"consoles", "Every console of this server.", .returns = "A list of " SUMMARY},
     consoles,
     false},
    {{"start", "Start a new console, or a stopped one again.",
      .params =
          (const cw_param[]){
              {"rom", CW_PARAM_TEXT,
               .help =
                   "A file in the --roms folder. By default the console's last, or the server's."},
              {"run", CW_PARAM_TEXT,
               "By default its last, or one named after the ROM and the console.",
               .max = CW_MAX_NAME_SIZE},
              {"assist", CW_PARAM_TEXT, "What its agent gets. By default the server's --assist.",
               .choices = (const char *const[]){"raw", "state", "full", NULL}},
              {0}},
      OPERATORS},
     start,
     false},
    {{"pause", "Make the agent wait, once its action under way has ended.", OPERATORS},
     pause_agent,
     true},
    {{"take_over", "As pause, but the agent is told that the operator is playing.", OPERATORS},
     take_over,
     true},
    {{"resume", "Let the agent play again.", OPERATORS}, resume, true},
    {{"stop", "Close the console. Its run can be resumed.", OPERATORS}, stop, true},
    {{"interrupt",
      "End the composite action under way, if it came with this " CW_CLIENT_HEADER " header.",
      "`interrupted`: whether such a call was under way.", .role = CW_ROLE_AGENT},
     interrupt,
     true},
    {{"thumbnail", "The screen that a checkpoint holds.", "`png_base64`, or null if it has none.",
      .params = (const cw_param[]){{"id", CW_PARAM_TEXT, "A checkpoint's id or label.", true,
                                    .max = CW_MAX_NAME_SIZE},
                                   {0}}},
     thumbnail,
     true},
    {{"commands", "The console's commands that this token may call.",
      .returns = "A list of `{name, kind, help, returns, params}`."},
     commands,
     true},
    {{"rpc.discover", "This description.", .returns = "An OpenRPC document."}, discover, false},
};

static json_t *discover(errand *job) {
    json_auto_t *list = (job->station ? commands(job) : NULL) ?: json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(own_methods); i++)
        if (job->rights->role >= own_methods[i].command.role)
            json_array_append_new(list, cw_command_describe(&own_methods[i].command));
    return cw_openrpc_document(list);
}

static json_t *call_own(errand *job, const struct own_method *method, json_t *details) {
    const cw_command *command = &method->command;
    if (!cw_policy_check_role(job->rights, command->role, command->name, job->error))
        return NULL;
    json_auto_t *params = cw_params_check(command, job->params, details, job->error);
    job->params = params;
    job->station = params ? cw_host_find(job->host, job->console, job->error) : NULL;
    return params && (job->station || !method->needs_console) ? method->handle(job) : NULL;
}

static json_t *route(errand *job, const cw_guest *guest, const char *method, json_t *details) {
    for (size_t i = 0; i < G_N_ELEMENTS(own_methods); i++) {
        if (strcmp(own_methods[i].command.name, method) != 0)
            continue;
        json_t *result = call_own(job, &own_methods[i], details);
        job->error->status = result ? CW_OK : job->error->status;
        return result;
    }
    cw_station *station = cw_host_find(job->host, job->console, job->error);
    if (!station)
        return NULL;
    cw_role role = job->rights->role;
    const char *actor = role == CW_ROLE_OPERATOR ? cw_role_name(role) : NULL;
    cw_request request = {method, job->params, actor, .rights = job->rights};
    json_t *answer =
        cw_station_call(station, &request, guest->expected_profile, guest->client, job->error);
    if (job->error->status == CW_OK && strcmp(method, cw_shutdown_command.name) == 0 &&
        count_live(job->host) == 0)
        eventfd_write(job->host->finished, 1);
    return answer;
}

json_t *cw_host_call(cw_host *host, const cw_guest *guest, const char *method, const json_t *params,
                     cw_error *error) {
    const json_t *named = json_object_get(params, "console");
    json_auto_t *others = named ? json_copy((json_t *)params) : NULL, *details = json_object();
    json_object_del(others, "console");
    errand job = {host, &guest->rights, json_string_value(named) ?: guest->console ?: CW_MAIN_CONSOLE,
                  .params = others ?: params, .error = error, .client = guest->client};
    json_t *answer = NULL;
    if (named && !json_is_string(named) && !json_is_null(named))
        cw_error_set(error, CW_INVALID_ARGUMENT, "`console` must be a string.");
    else
        answer = route(&job, guest, method, details);
    if (!answer)
        cw_json_set_text(details, "code", cw_status_code(error->status));
    return answer ?: json_incref(details);
}
