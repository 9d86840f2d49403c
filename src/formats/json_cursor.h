/* Walks a JSON text without building its tree, for documents that are large and mostly skipped.
 *
 * A fault sticks: what follows finds no members, and gives NULL or NAN. So a walk needs one check,
 * at its end. A value of another type than the one asked for is skipped, and is no fault. */
#pragma once

#include "base/error.h"

typedef struct {
    char *start, *at, *end;
    const char *fault;
    int depth;
    bool first; /* nothing has been read of the container that was entered last */
} BtJsonCursor;

/* Strings are decoded in place, so they last as long as `text`. */
BtJsonCursor bt_json_cursor(GString *text);

/* Whether the next value is a container that begins with `bracket`; then it has been entered. */
bool bt_json_enter(BtJsonCursor *cursor, char bracket);
/* Each moves to the next value, which must then be read, or leaves the container. */
const char *bt_json_next_member(BtJsonCursor *cursor);
bool bt_json_next_item(BtJsonCursor *cursor);

char *bt_json_take_string(BtJsonCursor *cursor);
double bt_json_take_number(BtJsonCursor *cursor);
void bt_json_skip(BtJsonCursor *cursor);

/* Fails if there was a fault, or if more than blanks are left. `name` is for the message. */
bool bt_json_cursor_finish(BtJsonCursor *cursor, const char *name, GError **error);
