/* The seam between the store and everything that shows it. A view declares its parameters and
 * columns once, and from that it is a subcommand and a REST route. */
#pragma once

#include "base/params.h"
#include "base/value.h"
#include "store/builds.h"

typedef enum {
    BT_COLUMN_TEXT,
    BT_COLUMN_NUMBER,
    BT_COLUMN_BOOLEAN, /* from an integer */
    BT_COLUMN_SECONDS, /* a number, which the formats for people give in units */
    BT_COLUMN_BYTES,   /* likewise */
    BT_COLUMN_RATIO,   /* likewise, in per cent */
    BT_COLUMN_AMOUNT,  /* likewise, in the unit of the parameter `metric` */
    BT_COLUMN_TIME,    /* from milliseconds since 1970 */
    BT_COLUMN_COMMIT,  /* text, which the formats for people shorten */
    BT_COLUMN_JSON,    /* from text that is already JSON */
} BtColumnType;

typedef enum {
    BT_BRIEF = 1,      /* shown by default in the formats for people too */
    BT_MATCHED = 2,    /* searched by `match` */
    BT_ON_REQUEST = 4, /* large or costly, so written only when `columns` asks for it */
} BtColumnUse;

typedef struct {
    const char *name; /* a row with none ends the table */
    BtColumnType type;
    unsigned use; /* BtColumnUse, combined */
} BtColumn;

typedef struct BtTable BtTable; /* takes the rows: views/table.h */

typedef struct {
    BtStore *store;
    const BtParams *params;
    BtTable *table;
    const GPtrArray *known; /* BtKnownLine of the branch that `params` choose; may be NULL */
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

extern const BtView *const bt_views[]; /* NULL-terminated */
const BtView *bt_view_find(const char *name);

/* All its columns, for the caller to g_free. */
BtColumn *bt_view_columns(const BtView *view);
/* Declares every parameter that the view takes. */
void bt_view_declare_params(const BtView *view, BtParams *params);

typedef struct {
    /* Takes the next piece of the result. */
    bool (*write)(void *context, const void *bytes, size_t size, GError **error);
    void *context;
    const char *default_format;
    bool wants_hint;
    const char *media_type; /* set by the run */
    char *hint;             /* set by the run, for the caller to free: why rows are lacking */
} BtViewOutput;

/* Carries the hint in a server's reply, percent-encoded. */
#define BT_HINT_HEADER "buildtrend-hint"

bool bt_view_run(const BtView *view, BtStore *store, const BtParams *params, BtViewOutput *output,
                 GError **error);
/* The same for a call that lacks only its table. */
bool bt_view_run_call(const BtView *view, BtViewCall call, BtViewOutput *output, GError **error);
