/* Why a compiler cache missed compiles that no edit required. */
#pragma once

#include "model/job_history.h"

typedef enum {
    BT_MISS_VARYING, /* an option or a generated file is new in every build */
    BT_MISS_FOLDER,  /* nothing differs but the folder */
    BT_MISS_EMPTY,   /* nothing differs, and nothing was a hit */
    BT_MISS_DROPPED, /* nothing differs, though others were hits */
} BtMissCause;

typedef struct {
    BtMissCause cause;
    char *options;    /* of BT_MISS_VARYING: their names, with blanks between; may be NULL */
    const char *file; /* likewise, the generated one */
    GArray *rows;     /* guint: the commands that could have been hits */
} BtMisses;

typedef struct {
    guint hits, compiles; /* of those that went through the cache */
    double hit_seconds;   /* what a hit costs */
    GArray *misses;       /* BtMisses */
} BtCacheUse;

void bt_cache_use_clear(BtCacheUse *use);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtCacheUse, bt_cache_use_clear)

/* Of the history's last build. `moved` tells that its folders are not those of the one before. */
BtCacheUse bt_explain_cache_misses(const BtJobHistory *history, bool moved);
