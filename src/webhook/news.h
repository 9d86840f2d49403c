/* Which of a job's regressions people have not been told of. Findings are rows of `changes`. */
#pragma once

#include "formats/json.h"
#include "store/builds.h"

typedef struct {
    json_t *known;  /* the findings of all earlier messages */
    json_t *fresh;  /* to be told */
    json_t *silent; /* only to be remembered */
    bool is_first;  /* the webhook is new, so all that is found is old */
} BtNews;

/* Takes `known`. */
BtNews bt_news_begin(json_t *known, bool is_first);
void bt_news_clear(BtNews *news);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtNews, bt_news_clear)

bool bt_news_add_job(BtNews *news, BtStore *store, const BtJob *job, GError **error);
bool bt_news_add_project(BtNews *news, BtStore *store, const char *project, GError **error);

/* The id of the message of these findings, whoever makes it and when. */
char *bt_message_id(const json_t *findings);
