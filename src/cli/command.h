/* A subcommand. Dispatch and help both read these rows; cli/commands.c lists them. */
#pragma once

#include "base/params.h"
#include "store/store.h"

enum { BT_EXIT_DONE = 0, BT_EXIT_FAILED = 1, BT_EXIT_USAGE = 2, BT_EXIT_REGRESSION = 3 };

typedef struct {
    const char *name; /* of the subcommand */
    const BtParams *params;
    const char *const *operands; /* NULL-terminated, with all that followed "--" */
    int dashes_at;               /* how many operands stood before "--", or -1 without one */
    int exit_status;             /* for a run that succeeds, yet has a status to pass on */
} BtInvocation;

typedef struct {
    const char *name, *summary;
    /* For the usage line; NULL if it takes none. If it has words in lower case, the first operand
     * must be one of them. */
    const char *operands;
    const char *description; /* optional; each line is a paragraph, which help wraps */
    const char *examples;    /* shell lines */
    const BtParamSpec *flags;
    bool chooses_build; /* it also has the flags by which the views choose one */
    bool (*run)(BtInvocation *invocation, GError **error);
} BtSubcommand;

/* The rows for a table of flags. */
#define BT_DB_FLAG                                                                                 \
    {                                                                                              \
        "db", "DB",                                                                                \
            "The store: an SQLite path or a postgresql:// URL "                                    \
            "(default: $BUILDTREND_DB, else buildtrend.db)"                                        \
    }

#define BT_DB_OR_SERVER_FLAG                                                                       \
    {                                                                                              \
        "db", "DB",                                                                                \
            "The store: an SQLite path, a postgresql:// URL, or a server's http(s):// URL "        \
            "(default: $BUILDTREND_DB, else buildtrend.db)"                                        \
    }

/* What --db, the environment or the default names. */
const char *bt_cli_db_location(const BtInvocation *invocation);
