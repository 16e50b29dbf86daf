/* What viewers see of one console: its feed of events, and its picture at a watchable pace.
 *
 * The picture comes from a second console, which repeats the first one's inputs on a thread of its
 * own for as long as anyone watches. The run only hands over those inputs, and never waits.
 */
#ifndef CW_WATCH_H
#define CW_WATCH_H

#include "runtime/play/play.h"

typedef struct cw_watch cw_watch;

cw_watch *cw_watch_new(void);
/* Shows the last picture, sends the viewers away, and closes the second console. */
void cw_watch_end(cw_watch *watch);

/* ---- For the run. Those that take the play need it to themselves. ---- */

/* The console has started: the feed is emptied, and the picture follows this play from now on. */
void cw_watch_begin(cw_watch *watch, cw_play *play);
/* Repeats the action that has just ended. */
void cw_watch_follow(cw_watch *watch, cw_play *play);
/* Drops what has not been shown yet, and goes on from the present. */
void cw_watch_jump(cw_watch *watch, cw_play *play);
/* These take the object, which nobody may change afterwards. */
void cw_watch_add_event(cw_watch *watch, json_t *event);
void cw_watch_set_summary(cw_watch *watch, json_t *summary);

/* ---- For viewers ---- */

/* What one viewer has had. Zero is nothing yet. */
typedef struct cw_viewer {
    uint64_t events, summary, state, picture;
    bool left;
} cw_viewer;

/* Returns whether it is the only viewer, for whom the picture needs a cw_watch_jump. */
bool cw_watch_join(cw_watch *watch);
/* Makes the viewer's cw_watch_wait return NULL. */
void cw_watch_leave(cw_watch *watch, cw_viewer *viewer);
/* Waits for news: a new list of messages, not to be changed, and perhaps a PNG. A viewer that was
 * slow gets only the newest. NULL when there will be no more. */
json_t *cw_watch_wait(cw_watch *watch, cw_viewer *viewer, GBytes **picture);

#endif
