/* Where advice is tried: two overlays, one as the build was and one with the change, and the means
 * to run a compile in either. */
#pragma once

#include "base/digest.h"
#include "prove/command_lines.h"
#include "prove/overlay.h"
#include "prove/process.h"

typedef enum { BT_BEFORE, BT_AFTER, BT_SIDES } BtSide;

/* A compile, and what has been learnt of it. */
typedef struct {
    const BtCommandLine *line;
    int item;          /* in the BtWork, or -1 if the last build did not run it */
    bool has_inputs;   /* the evidence has all that it reads */
    GHashTable *reads; /* otherwise the real paths of those, once they are needed */
    bool is_prepared, is_clang;
    char *folder; /* of its own, for what it writes */
    struct {
        bool is_known, needs_optimising, declares_implicitly;
        char *error; /* if it does not compile */
        BtDigest code;
        double cpu_seconds;
    } before;
    const char *pch; /* a header that the change being tried includes first; may be NULL */
    /* Of the change being tried. */
    bool is_moved_to;
    double likely_saving, saving; /* CPU seconds; the first is only good for ordering */
} BtTrialUnit;

typedef struct {
    char *top;
    BtOverlay *overlays[BT_SIDES];
    char **environment;
    GHashTable *is_clang; /* by compiler */
    GPtrArray *units;     /* BtTrialUnit */
    GPtrArray *edited;    /* the paths that differ between the sides */
    guint threads;
    const char *label; /* of what is being tried, for the progress line */
} BtScratch;

/* `units` is from bt_command_lines_load, and `roots` is as an overlay takes them. The scratch
 * starts zeroed, and is to be closed even after a failure. */
bool bt_scratch_open(BtScratch *scratch, GHashTable *units, const GPtrArray *roots, GError **error);
bool bt_scratch_close(BtScratch *scratch, GError **error);

/* Makes the BtEdit the only differences between the sides. */
bool bt_scratch_edit(BtScratch *scratch, const GArray *edits, GError **error);

/* Before a unit's first run, and from one thread. */
bool bt_scratch_prepare(BtScratch *scratch, BtTrialUnit *unit, GError **error);

typedef struct {
    BtSide side;
    bool is_plain;              /* with no precompiled header and no instrumentation */
    const char *const *options; /* after its own; NULL-terminated */
    const char *source;         /* in place of its own, if set */
    const char *output;         /* by default, "out" in its folder */
} BtRun;

bool bt_scratch_run(const BtScratch *scratch, const BtTrialUnit *unit, BtRun run,
                    BtProcessResult *result, GError **error);

/* The compiler's first error, with real paths. *file, unless NULL is given, is the real path of the
 * file that it is in, or NULL. Both are the caller's. */
char *bt_scratch_first_error(const BtScratch *scratch, const BtTrialUnit *unit, const char *output,
                             char **file);

/* Calls `work` for each index below `count`, on the scratch's threads, and gives the first error.
 */
bool bt_scratch_each(const BtScratch *scratch, guint count,
                     bool (*work)(void *context, guint index, GError **error), void *context,
                     GError **error);
