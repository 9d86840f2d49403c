/* Subcommands that manage the store through a second word, as in `token create`. */
#pragma once

#include "cli/command.h"
#include "views/table.h"

typedef struct {
    const char *name;         /* a row with none ends the table */
    const char *operand;      /* what must follow the name, or NULL */
    const char *const *flags; /* which of the subcommand's it takes */
    bool makes_store;
    bool (*run)(BtStore *store, const BtParams *params, const char *operand, GError **error);
} BtAction;

/* The row for a table of flags, for an action that lists. */
#define BT_LIST_FORMAT_FLAG                                                                        \
    {                                                                                              \
        "format", "FORMAT", "The output format",                                                   \
            BT_CHOICES("table", "json", "jsonl", "csv", "markdown")                                \
    }

bool bt_action_run(const BtAction *actions, const BtInvocation *invocation, GError **error);
/* The same, but the action gets NULL for its store. */
bool bt_action_run_without_store(const BtAction *actions, const BtInvocation *invocation,
                                 GError **error);
/* Prints a row for each of `items`, as --format asks. */
bool bt_action_list(const BtParams *params, const BtColumn *columns, const GPtrArray *items,
                    void (*add_row)(BtTable *table, const void *item), GError **error);
