/* What one request has loaded. */
#pragma once

#include "cdash/graphql/model.h"

typedef enum {
    BT_CDASH_TARGETS,
    BT_CDASH_COMMANDS,
    BT_CDASH_TESTS,
    BT_CDASH_ERRORS,
    BT_CDASH_SECTIONS,
    BT_CDASH_FILES,
    BT_CDASH_KINDS,
} BtCdashKind;

/* Memory for rows, which is freed as a whole. */
typedef struct {
    GPtrArray *blocks;
    char *next;
    size_t left;
    GStringChunk *texts;
    GHashTable *lists; /* an owner's address to GPtrArray; see bt_cdash_list */
    bool loaded[BT_CDASH_KINDS], failed;
    GHashTable *targets; /* by name */
    int holds;
} BtCdashArena;

struct BtCdashContext {
    BtStore *store;
    BtCdashBuilds *builds;
    BtCdashArena *kept;   /* lasts as long as the request */
    GHashTable *arenas;   /* the steps of each stored build, by its BtBuild */
    GHashTable *lists;    /* see bt_cdash_cached */
    BtCdashArena *latest; /* the one that was asked for last */
    json_t *documents;    /* see bt_cdash_document */
    GString *text;        /* for a reader's result */
    void *single;         /* likewise */
    GError *error;        /* the first failure of the current field */
};

BtCdashContext *bt_cdash_context_new(BtStore *store);
void bt_cdash_context_free(BtCdashContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCdashContext, bt_cdash_context_free)

/* To pass as a GError **, so that the first failure is the one that stays. */
GError **bt_cdash_error(BtCdashContext *context);

/* The arena for a build's steps. Creating one frees all that are not pinned. */
BtCdashArena *bt_cdash_arena(BtCdashContext *context, const BtCdashBuild *build);
/* Pins the arena of the rows that were just read, and unpins `previous`, which may be NULL. */
BtCdashArena *bt_cdash_pin(BtCdashContext *context, BtCdashArena *previous);
void *bt_cdash_allocate(BtCdashArena *arena, size_t size); /* zeroed */
const char *bt_cdash_copy(BtCdashArena *arena, const char *text);
const char *bt_cdash_intern(BtCdashArena *arena, const char *text); /* for text that repeats */
/* Room for `count` rows of `size` bytes. */
BtCdashRows bt_cdash_new_rows(BtCdashArena *arena, size_t count, size_t size);
/* A list of that one row, or of none for NULL, lent until the next call. */
BtCdashRows bt_cdash_one(BtCdashContext *context, const void *row);
/* The owner's rows of one kind; empty at first. */
GPtrArray *bt_cdash_list(BtCdashArena *arena, const void *owner, BtCdashKind kind);

static inline BtCdashRows bt_cdash_rows(const GPtrArray *list)
{
    return list ? (BtCdashRows){list->pdata, list->len} : (BtCdashRows){0};
}

/* The result of `load`, which is called once for each `key` and cached for the request. */
BtCdashRows bt_cdash_cached(const BtCdashCall *call, const char *name, const char *key,
                            GPtrArray *(*load)(const BtCdashCall *call));
/* Parsed once. NULL for NULL. */
const json_t *bt_cdash_document(BtCdashContext *context, const char *text);
/* These lend the context's buffer. The first frees `text`. */
BtValue bt_cdash_lend(BtCdashContext *context, char *text);
BtValue bt_cdash_upper(BtCdashContext *context, const char *text);

/* The row of a Label, SubProject or Site. */
typedef struct {
    int64_t id;
    const char *text;
} BtCdashName;
BtCdashRows bt_cdash_names(BtCdashArena *arena, const char *const *texts);

/* The `id` argument; 0 if it is not a number. */
int64_t bt_cdash_id_argument(const BtCdashCall *call);
/* NULL, and no failure, if there is none. */
BtCdashBuild *bt_cdash_build_or_null(BtCdashContext *context, int64_t id);
/* The project's builds, each followed by its children. `call->row` is the project. */
BtCdashRows bt_cdash_all_builds(const BtCdashCall *call);
