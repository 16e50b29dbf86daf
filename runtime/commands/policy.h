/* Who may call what, and what the run's assist level keeps from them. */
#ifndef CW_POLICY_H
#define CW_POLICY_H

#include "runtime/commands/command.h"

/* A request without rights is the operator's. */
typedef struct cw_rights {
    cw_role role;
    char **grants; /* what an agent may use of the operator's: commands, and "hidden"; or NULL */
} cw_rights;

const char *cw_role_name(cw_role role);
bool cw_grants_check(char **grants, cw_error *error);

/* The run's level, which binds everyone but the operator. */
cw_assist cw_assist_for(const cw_play *play, const cw_rights *rights);

bool cw_policy_allows(const cw_play *play, const cw_rights *rights, const cw_command *command);
/* Refuses `name` with not_permitted, unless the caller has that role or a grant. */
bool cw_policy_check_role(const cw_rights *rights, cw_role least, const char *name,
                          cw_error *error);
/* Refuses with not_permitted. Call it before the parameters are checked, and again after. */
bool cw_policy_admit(cw_call *call);
/* Runs the handler. At the level raw it finds no profile, so not even its timing depends on one. */
bool cw_policy_handle(cw_call *call);

/* New `{name, kind, help, returns, params}`. */
json_t *cw_command_describe(const cw_command *command);
/* A new list of those: the commands that these rights allow. */
json_t *cw_commands_describe(cw_play *play, const cw_rights *rights);

/* ---- Raw play, judged by name and JSON alone, so that a client can hold a server to it ---- */

bool cw_is_raw_command(const char *method);
/* Whether a described command is raw. If so, takes out the parameters that are not. */
bool cw_strip_description(json_t *described);
/* Takes all that a profile decoded out of a result or a refusal's data. `reason` says why. */
void cw_strip_answer(const char *method, json_t *answer, bool refused, const char *reason);
/* The same for `{method, params, result}`, as `history` lists them. */
void cw_strip_entry(json_t *entry);

#endif
