/* Follows #if and related directives, as far as that can be done without knowing the macros: it
 * knows `0`, `1` and the macros of other systems, such as _WIN32. Anything else may be true. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Start from zero. */
typedef struct {
    guint depth;
    guint false_from; /* the depth of the outermost branch that is not taken, or 0 */
    guint64 settled;  /* a bit for each depth at which an earlier branch was taken for certain */
} BtConditions;

/* `directive` is what follows the '#' and its blanks. Other directives change nothing. */
void bt_conditions_follow(BtConditions *self, const char *directive);
