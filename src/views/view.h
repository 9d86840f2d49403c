/* The interface between the store and everything that shows it. A view declares its parameters and
 * columns once, and from that it is a subcommand and a REST route. */
#pragma once

#include "base/params.h"
#include "store/builds.h"
#include "views/table.h"

typedef struct {
    BtStore *store;
    const BtParams *params;
    BtTable *table;
    const GPtrArray *known; /* BtLoadedBranch of the branch that `params` choose; may be NULL */
} BtViewCall;

typedef struct {
    const char *name, *summary;
    const char *examples;      /* shell lines, for help */
    const BtParamSpec *params; /* its own; all views choose builds and formats alike */
    const BtColumn *columns;
    bool adds_metrics; /* `columns` go on with each metric of commands that they lack */
    bool (*run)(const BtViewCall *call, GError **error);
    /* If there is one, it gives the whole result when the parameter `file` is set. */
    GString *(*read_file)(const BtViewCall *call, GError **error);
} BtView;
