/* The one table of commands. Every front end calls through it, and is described from it. */
#ifndef CW_COMMAND_H
#define CW_COMMAND_H

#include "runtime/play/play.h"

typedef enum cw_param_type {
    CW_PARAM_INTEGER,
    CW_PARAM_FLAG,
    CW_PARAM_TEXT,
    CW_PARAM_TEXTS,   /* a list of one or more */
    CW_PARAM_ID,      /* a whole number or a text */
    CW_PARAM_ADDRESS, /* a whole number, or a text such as "0xC000" */
} cw_param_type;

typedef struct cw_param {
    const char *name;
    cw_param_type type;
    const char *help;
    bool required;
    int64_t min, max;  /* of an integer; `max` is also the most bytes of a text, or items */
    int64_t otherwise; /* an integer's or a flag's default; zero is none */
    const char *const *choices; /* for a text or texts, ending in NULL; in any letter case */
} cw_param;

typedef enum cw_kind {
    CW_QUERY,     /* changes nothing */
    CW_ACTION,    /* is journaled, and takes an action_id */
    CW_COMPOSITE, /* an action with a budget and an outcome */
} cw_kind;

/* The least role that may call a command, where a front end has roles. */
typedef enum cw_role { CW_ROLE_VIEWER, CW_ROLE_AGENT, CW_ROLE_OPERATOR } cw_role;

/* Who may call a command from inside the sandbox. */
enum { CW_IN_PROOF = 1, CW_IN_PROFILE = 2, CW_IN_SANDBOX = CW_IN_PROOF | CW_IN_PROFILE };

typedef struct cw_call cw_call;

typedef struct cw_command {
    const char *name;
    const char *help;
    const char *returns;
    const cw_param *params; /* ending in one without a name; or NULL */
    cw_kind kind;
    cw_role role;
    int sandbox;
    bool needs_run;
    bool shares_commit; /* it changes only the console and the journal, so it can be done again */
    bool without_core;  /* it still answers once the core has crashed */
    const char *acts_with; /* a parameter without which the action is only a query, or NULL */
    const char *needs;     /* the observation that a composite cannot do without */
    cw_hook hook;          /* ... and the profile's function that gives it */
    bool (*fits)(const struct cw_command *command, cw_scene scene); /* NULL: any scene */
    unsigned modes;                                                 /* for `fits`, if it likes */
    /* Fills `call->result`, or returns false with `call->error` set and the refusal's further
     * fields in `call->result`. A composite ends `call->action` instead, and returns true. */
    bool (*handle)(cw_call *call);
} cw_command;

typedef struct cw_request {
    const char *method;
    const json_t *params;           /* an object, a list in the order of the parameters, or NULL */
    const char *actor;              /* for the journal; NULL is the agent */
    int sandbox;                    /* CW_IN_PROOF or CW_IN_PROFILE if it comes from there */
    cw_action *outer;               /* the profile's action that it is a part of, or NULL */
    const struct cw_rights *rights; /* see policy.h; NULL is the operator's */
} cw_request;

struct cw_call {
    cw_play *play;
    const cw_request *request;
    const cw_command *command;
    json_t *params; /* checked, with their defaults */
    json_t *result;
    cw_error *error;
    cw_action action; /* of an action or a composite */
    GBytes *loaded;   /* the snapshot that the action restored; the call frees it */
};

/* What the command layer keeps for one play. */
typedef struct cw_commands {
    GPtrArray *list;       /* of const cw_command: the table, then the profile's own */
    GPtrArray *owned;      /* blocks of memory behind the latter */
    GHashTable *snapshots; /* by id */
    size_t snapshot_bytes;
    int last_snapshot_id;
    GString *reply;     /* cw_play_call's */
    bool shutting_down; /* `shutdown` was called */
} cw_commands;

/* ---- dispatch.c ---- */

/* Runs a command. Returns its result, with `error->status` CW_OK, or the refusal's `data`:
 * its code and further fields. Either is new. */
json_t *cw_command_call(cw_play *play, const cw_request *request, cw_error *error);

/* A new list of the names of the commands that would be accepted now. */
json_t *cw_commands_available(const cw_call *call);
/* Whether the play's profile gives what the command needs. */
bool cw_command_served(const cw_play *play, const cw_command *command);

/* ---- table.c ---- */

/* The commands that every console has, ending in NULL. */
extern const cw_command *const cw_command_table[];

cw_commands *cw_commands_of(cw_play *play);
const cw_command *cw_command_named(cw_play *play, const char *name);
/* The same among those of the table. `name` may be NULL. */
const cw_command *cw_command_built_in(const char *name);

/* ---- params.c ---- */

enum {
    CW_DEFAULT_MAX_FRAMES = 18000,
    CW_DEFAULT_MAX_INPUTS = 2000,
    CW_CEILING_MAX_INPUTS = 20000,
};

/* A command's own parameters, then those that its kind adds; NULL after the last. */
const cw_param *cw_command_param(const cw_command *command, size_t index);
/* The parameters as a new object, checked and with their defaults. */
json_t *cw_params_check(const cw_command *command, const json_t *given, json_t *details,
                        cw_error *error);
/* A new JSON Schema of the command's parameters. */
json_t *cw_params_schema(const cw_command *command);

/* ---- profile_commands.c ---- */

/* Adds the profile's own actions to the list. */
bool cw_add_profile_commands(cw_commands *commands, const cw_profile *profile, cw_error *error);

/* ---- For the handlers ---- */

/* Adds `scene`, and `position` where the profile can tell it. */
void cw_call_add_scene(cw_call *call);
/* Refuses a call that needs the observation `needs`, which no profile gives. Returns false. */
bool cw_call_refuse_unavailable(cw_call *call, const char *needs);

/* Each is defined in the file of its subject. */
extern const cw_command cw_status_command, cw_press_command, cw_advance_command, cw_digest_command,
    cw_screenshot_command, cw_read_memory_command, cw_observe_command, cw_walk_to_command,
    cw_talk_to_command, cw_advance_dialog_command, cw_select_menu_entry_command,
    cw_enter_text_command, cw_checkpoint_command, cw_checkpoints_command, cw_restore_command,
    cw_history_command, cw_notes_command, cw_advance_clock_command, cw_reset_command,
    cw_snapshot_command, cw_restore_snapshot_command, cw_drop_snapshot_command, cw_shutdown_command;

#endif
