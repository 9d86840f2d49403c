/* Reads the nodes of CDash's answers as steps. Their connections are arrays: see query.h. */
#pragma once

#include "formats/json.h"
#include "model/sink.h"

/* The build, or the child of one, that the steps are of. */
typedef struct {
    BtSink *sink;
    const char *subproject;
    int64_t start_ms;
    bool failed; /* set by a build tool that failed */
} BtCdashOwner;

/* Each is a BtCdashVisit for a BtCdashOwner. */
bool bt_cdash_give_target(void *owner, json_t *node, int64_t total, GError **error);
bool bt_cdash_give_command(void *owner, json_t *node, int64_t total, GError **error);
bool bt_cdash_give_diagnostic(void *owner, json_t *node, int64_t total, GError **error);
bool bt_cdash_give_test(void *owner, json_t *node, int64_t total, GError **error);

/* Both give BT_UNKNOWN if it is absent, and keep the first failure in *fault. CDash's -1 for a step
 * that was not submitted is absent too. */
int64_t bt_cdash_node_time(const json_t *node, const char *name, GError **fault);
int64_t bt_cdash_node_count(const json_t *node, const char *name, GError **fault);
/* An exit code, as a number or as text; BT_UNKNOWN if it is neither. */
int64_t bt_cdash_node_status(const json_t *node, const char *name);
