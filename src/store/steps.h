/* Reading a build's steps back, in document order. A callback that returns false ends the walk,
 * which is no failure. It may use the store meanwhile. */
#pragma once

#include "store/builds.h"

typedef bool (*BtSectionVisitor)(void *context, int64_t build_id, const BtSection *section);
typedef bool (*BtTargetVisitor)(void *context, const BtTarget *target);
typedef bool (*BtCommandVisitor)(void *context, const BtCommand *command);
typedef bool (*BtTestVisitor)(void *context, const BtTest *test);
typedef bool (*BtHeaderVisitor)(void *context, const BtHeader *header);
typedef bool (*BtDiagnosticVisitor)(void *context, const BtDiagnostic *diagnostic);

/* How many of a build's tests and diagnostics one subproject has. */
typedef struct {
    int64_t tests[BT_TEST_NOT_RUN + 1]; /* by status */
    int64_t errors, warnings;
} BtTally;

/* Subproject ("" for none) to BtTally. */
GHashTable *bt_store_tally_subprojects(BtStore *store, const BtBuild *build, GError **error);

/* Of one build (`id`), or of every build of a job (`job_id`), build by build. */
bool bt_store_each_section(BtStore *store, const BtBuildFilter *filter, BtSectionVisitor visit,
                           void *context, GError **error);
bool bt_store_each_target(BtStore *store, const BtBuild *build, BtTargetVisitor visit,
                          void *context, GError **error);
/* With `slowest` above 0, only that many of the slowest, slowest first. */
bool bt_store_each_command(BtStore *store, const BtBuild *build, int64_t slowest,
                           BtCommandVisitor visit, void *context, GError **error);
/* Those at the positions from `from` up to, but not including, `to`. */
bool bt_store_each_command_between(BtStore *store, const BtBuild *build, int64_t from, int64_t to,
                                   BtCommandVisitor visit, void *context, GError **error);
/* Each key that the job's commands have had, to the id of its step as a GINT_TO_POINTER. */
GHashTable *bt_store_find_command_ids(BtStore *store, int64_t job_id, GError **error);
/* The positions (int64_t, ascending) of the commands whose kind is not among `kinds`. */
GArray *bt_store_find_other_commands(BtStore *store, const BtBuild *build, const char *const *kinds,
                                     GError **error);
bool bt_store_each_test(BtStore *store, const BtBuild *build, BtTestVisitor visit, void *context,
                        GError **error);
/* Headers and templates, most expensive first. */
bool bt_store_each_header(BtStore *store, const BtBuild *build, BtHeaderVisitor visit,
                          void *context, GError **error);
bool bt_store_each_diagnostic(BtStore *store, const BtBuild *build, BtDiagnosticVisitor visit,
                              void *context, GError **error);
