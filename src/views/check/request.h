/* One call of `check`, from the command line or the server: chooses the builds, checks them against
 * their history and the budgets, and writes the report. */
#pragma once

#include "base/params.h"
#include "store/store.h"

/* The rows for a table of parameters, besides those that choose a build. */
/* clang-format off */
#define BT_CHECK_PARAMS                                                                            \
    {"budget", "SPEC", "A limit, as STEP[:KEY][:METRIC]=AMOUNT; a key may have *",                 \
     NULL, true},                                                                                  \
    {"all-jobs", NULL, "Check the latest matching build of every job"},                            \
    {"metric", "METRIC", "What to compare: seconds (the default), or any that changes takes"},     \
    {"format", "FORMAT", "The output format", BT_CHOICES("table", "markdown", "json")}
/* clang-format on */

typedef struct {
    const BtParams *params;
    BtStore *history;
    /* With `imported`, those builds of `own` are checked, and messages say they came from
     * `input_name`. Without, the parameters choose among those of `history`. */
    BtStore *own;
    GHashTable *imported; /* a set, which bt_check_note_build fills */
    const char *input_name;
    /* Where a build of `head_commit` forked, if its ancestry is not known. May be NULL. */
    const char *head_commit, *fork_commit;
} BtCheckRequest;

/* For BtImportOptions.stored, with the set as its context. */
void bt_check_note_build(void *imported, const char *input_name, const char *kind,
                         BtReceipt receipt);

typedef struct {
    bool fails; /* for a regression or a budget */
    char *report, *markdown;
    char *jobs;          /* the project, site and name of each job, each on a line */
    GPtrArray *warnings; /* texts */
} BtCheckAnswer;

BtCheckAnswer *bt_check_answer(const BtCheckRequest *request, GError **error);
void bt_check_answer_free(BtCheckAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCheckAnswer, bt_check_answer_free)

char *bt_check_answer_to_json(const BtCheckAnswer *answer);
/* NULL if it is not such an answer. */
BtCheckAnswer *bt_check_answer_from_json(const char *text, size_t size);
