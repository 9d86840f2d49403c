/* What the forges' REST APIs have in common. */
#pragma once

#include "formats/json.h"
#include "net/client.h"

/* The JSON of a 2xx reply, or what bt_reply_check says of another. */
json_t *bt_reply_json(const BtReply *reply, GError **error);

typedef struct {
    const char *url;
    const char *member; /* of each page, which holds its items; NULL if a page is an array */
    size_t most;        /* 0 for no limit */
    bool (*keep)(const void *context, const json_t *item); /* NULL keeps all */
    /* Sees each reply first, to word a refusal in the forge's terms. May be NULL. */
    bool (*check)(const void *context, const BtReply *reply, GError **error);
    const void *context;
} BtPagedList;

/* An array of the items that are kept, over all pages. */
json_t *bt_read_paged_list(BtClient *client, const BtPagedList *list, GError **error);

/* A whole-numbered member as text, or NULL. */
char *bt_json_id(const json_t *object, const char *key);
/* Epoch seconds of an ISO 8601 member, or NAN. */
double bt_json_time(const json_t *object, const char *key);
/* Gives `record` the time in that member of `commit`, if there is one. */
void bt_set_commit_time(json_t *record, const json_t *commit, const char *key);
