/* One named console that an agent, an operator and viewers share, each on their own thread. */
#ifndef CW_STATION_H
#define CW_STATION_H

#include "runtime/commands/policy.h"
#include "runtime/front/http/watch.h"

typedef enum cw_control { CW_STOPPED, CW_RUNNING, CW_PAUSED, CW_TAKEN_OVER } cw_control;

typedef struct cw_station {
    char *name;
    cw_watch *watch;
    _Atomic(cw_control) control;
    _Atomic(cw_assist) assist;

    GMutex lock; /* over the tickets and `about`, and over changes to `play` and `control` */
    GCond turn;
    uint64_t next_ticket, serving;
    cw_play *play; /* NULL while stopped; it belongs to whoever has the turn */
    json_t *about; /* what was last started: rom, core, profile, run, assist, buttons */
    char *rom_path;
    const char *client; /* whose call has the turn, if it gave a name; under the lock */
} cw_station;

cw_station *cw_station_new(const char *name);

/* Callers get the play one at a time and in order, so a busy agent starves nobody. Returns NULL
 * while the console is stopped; the turn must be ended all the same. */
cw_play *cw_station_take_turn(cw_station *station);
void cw_station_end_turn(cw_station *station);

/* Takes the play. The station is stopped. */
void cw_station_start(cw_station *station, cw_play *play);
/* Ends the action under way, and closes the run. */
void cw_station_stop(cw_station *station);
/* Returns once the action under way has ended. Refuses if the console is stopped. */
bool cw_station_set_control(cw_station *station, cw_control control, cw_error *error);
/* Ends the action under way if it is that client's, or with NULL whoever's it is. Returns whether
 * it was. */
bool cw_station_interrupt(cw_station *station, const char *client);

/* As cw_command_call; it also tells the viewers. A request without an actor is the agent's,
 * whatever its rights, and waits for the operator. `expected_profile` is the "id@version" or "none"
 * that the caller has checked, or NULL. `client` is the name that it gave itself, or NULL. */
json_t *cw_station_call(cw_station *station, const cw_request *request,
                        const char *expected_profile, const char *client, cw_error *error);
/* As cw_commands_describe, or NULL. */
json_t *cw_station_commands(cw_station *station, const cw_rights *rights, cw_error *error);

/* Whether the assist level keeps decoded state from this role. */
bool cw_station_is_raw(const cw_station *station, cw_role role);
/* New `{console, control, rom, core, profile, run, assist, buttons}`. */
json_t *cw_station_describe(cw_station *station, cw_role role);

/* "id@version" from a `status`, or "none". The caller frees it. */
char *cw_profile_pair(const json_t *status);

#endif
