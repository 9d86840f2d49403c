/* Writes the web UI's data files, one at a time. Each is an object with an array of rows for each
 * view. After a failure all calls do nothing, and bt_app_finish reports it. */
#pragma once

#include "formats/json_write.h"
#include "pages/data_files.h"
#include "views/stack.h"
#include "views/view.h"

typedef struct {
    BtDataFiles *files;
    int store_number;
    BtStore *store;
    const GPtrArray *known; /* BtLoadedBranch; may be NULL */
    char *stem;
    BtJsonWriter *object;
    GError *failure;
} BtAppWriter;

void bt_app_begin_file(BtAppWriter *writing, const char *kind, int64_t id);
/* Gives its size. */
int64_t bt_app_end_file(BtAppWriter *writing);
bool bt_app_finish(const BtAppWriter *writing, GError **error);

/* The view's rows as `member`, and its reason for having none as `member`_hint. */
void bt_app_add_view(BtAppWriter *writing, const char *member, const char *name,
                     const char *const *pairs);
void bt_app_add_hint(BtAppWriter *writing, const char *member, const char *hint);
/* The rows of `stack` as "section", without loading it again. "elapsed" has the sections whose own
 * time is not their height in it: null for one that did not finish. */
void bt_app_add_stack(BtAppWriter *writing, const BtStack *stack);
