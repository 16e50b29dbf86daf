/* The Model Context Protocol on stdio: the commands as tools, and results made for a model. */
#ifndef CW_MCP_H
#define CW_MCP_H

#include "runtime/front/link.h"
#include "runtime/front/rpc.h"

enum { CW_RECENT_MOVES = 16 };

enum { CW_MCP_INVALID_PARAMS = -32602 };

typedef struct cw_mcp {
    cw_link *link;
    bool images;      /* results carry a screenshot unless the call says otherwise */
    json_t *commands; /* as cw_link_commands last gave them */
    json_t *last_map; /* the overworld that the model was last shown */
    /* A hash of each recent action with where it led. */
    uint64_t moves[CW_RECENT_MOVES];
    size_t move_count;
} cw_mcp;

/* ---- tools.c ---- */

/* The results of `tools/list` and `tools/call`, or NULL with the error set. */
json_t *cw_mcp_list_tools(cw_mcp *mcp, cw_rpc_call *call);
json_t *cw_mcp_call_tool(cw_mcp *mcp, cw_rpc_call *call);

/* ---- report.c ---- */

/* Adds to a result or a refusal what the game shows now: its map, text, menu or battle. */
void cw_mcp_add_view(cw_mcp *mcp, json_t *answer);
/* Remembers an action and where it led. Returns whether that keeps coming back. */
bool cw_mcp_is_stuck(cw_mcp *mcp, const char *tool, const json_t *arguments, const json_t *answer);
/* The answer as JSON text to free, with all that the game or a user wrote under `game_content`. */
char *cw_mcp_render(cw_mcp *mcp, const char *tool, json_t *answer, const char *notice);

#endif
