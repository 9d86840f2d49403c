/* Which of a job's regressions have not been reported yet. Findings are rows of `changes`. */
#pragma once

#include "formats/json.h"
#include "store/builds.h"

typedef struct {
    json_t *known;  /* the findings of all earlier messages */
    json_t *fresh;  /* to be reported */
    json_t *silent; /* only to be remembered */
    bool is_first;  /* the webhook is new, so all that is found is old */
} BtUnreported;

/* Takes `known`. */
BtUnreported bt_unreported_begin(json_t *known, bool is_first);
void bt_unreported_clear(BtUnreported *unreported);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtUnreported, bt_unreported_clear)

bool bt_unreported_add_job(BtUnreported *unreported, BtStore *store, const BtJob *job,
                           GError **error);
bool bt_unreported_add_project(BtUnreported *unreported, BtStore *store, const char *project,
                               GError **error);

/* The id of the message of these findings, whoever makes it and when. */
char *bt_message_id(const json_t *findings);
