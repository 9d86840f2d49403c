/* Builds as CDash sees them: a parent with one child for each subproject, and totals by stage.
 * Both its GraphQL and its REST API are answered from these. */
#pragma once

#include "cdash/ids.h"
#include "formats/json.h"
#include "store/builds.h"

typedef enum {
    BT_CDASH_UPDATE,
    BT_CDASH_CONFIGURE,
    BT_CDASH_BUILD,
    BT_CDASH_TEST,
    BT_CDASH_STAGES,
} BtCdashStage;

typedef struct BtCdashBuild {
    int64_t id;
    const BtBuild *stored;
    const char *subproject;      /* NULL at the top level */
    struct BtCdashBuild *parent; /* likewise */
    GPtrArray *children;         /* BtCdashBuild, in order of first mention */
    GPtrArray *parts;            /* BtStoredPart that cover it; a parent has them all */
    int64_t start_ms, end_ms;
    bool submitted[BT_CDASH_STAGES];
    int64_t seconds[BT_CDASH_STAGES]; /* BT_UNKNOWN if it was submitted with no times */
    int64_t total_seconds;            /* or BT_UNKNOWN */
    /* -1 where the stage was not submitted. A parent's include its children's. */
    int64_t configure_errors, configure_warnings, build_errors, build_warnings;
    int64_t tests_passed, tests_failed, tests_not_run;
    bool tallied; /* a child's counts of diagnostics and tests are good only once this is set */
} BtCdashBuild;

/* Owns the builds that one request has loaded, and loads each once. */
typedef struct BtCdashBuilds BtCdashBuilds;

BtCdashBuilds *bt_cdash_builds_new(BtStore *store);
void bt_cdash_builds_free(BtCdashBuilds *builds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCdashBuilds, bt_cdash_builds_free)

/* The top-level BtCdashBuild that match, by id, in two queries. The caller frees only the array. */
GPtrArray *bt_cdash_find_builds(BtCdashBuilds *builds, const BtBuildFilter *filter, GError **error);
/* A parent or a child. BT_ERROR_NOT_FOUND if there is none. */
BtCdashBuild *bt_cdash_get_build(BtCdashBuilds *builds, int64_t id, GError **error);
/* Fills in the counts of a child and its siblings, which costs a query the first time. */
bool bt_cdash_tally(BtCdashBuilds *builds, BtCdashBuild *build, GError **error);

/* The whole seconds in which any of these BtStoredPart of the stage ran, or of any stage for
 * BT_CDASH_STAGES. BT_UNKNOWN if none has times. */
int64_t bt_cdash_elapsed(const GPtrArray *parts, BtCdashStage stage);
/* The child of `parent` that has the steps of this subproject, else `parent`. */
BtCdashBuild *bt_cdash_owner(BtCdashBuild *parent, const char *subproject);
/* The last part of that stage that covers the build, or NULL. */
const BtStoredPart *bt_cdash_last_part(const BtCdashBuild *build, BtCdashStage stage);
/* A part's details; an empty object if it has none. */
json_t *bt_cdash_part_details(const BtStoredPart *part);
/* The labels that the build's parts gave it, or a child's own name; NULL-terminated. */
char **bt_cdash_labels(const BtCdashBuild *build);
/* The logs of its configure parts, joined. */
char *bt_cdash_configure_log(BtStore *store, const BtCdashBuild *build, GError **error);

/* A site's id is that of its first job. Site name to id, as a pointer to int64_t. */
GHashTable *bt_cdash_site_ids(BtStore *store, GError **error);
