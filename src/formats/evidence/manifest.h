/* Reads Ninja's manifests, such as build.ninja, and its dyndep files, one statement at a time. */
#pragma once

#include "base/error.h"

#include <stdio.h>

typedef struct BtManifest BtManifest;

/* A `build` statement, lent for a call. Its paths are expanded and tidied as Ninja does it. */
typedef struct {
    const char *rule;
    GPtrArray *outputs; /* the implicit ones too */
    GPtrArray *inputs;  /* explicit, implicit and order-only, in that order */
    BtManifest *manifest;
} BtStatement;

typedef void (*BtStatementVisitor)(void *context, const BtStatement *statement);

/* Reads `name` and what it includes, from `folder`. BT_ERROR_NOT_FOUND if `name` is no file. */
bool bt_manifest_read(const char *folder, const char *name, BtStatementVisitor visit, void *context,
                      GError **error);
/* The same for a stream, which may include nothing. */
bool bt_manifest_read_stream(FILE *file, BtStatementVisitor visit, void *context, GError **error);

/* The statement's variable, or else its rule's, for g_free; NULL if neither has it. */
char *bt_statement_value(const BtStatement *statement, const char *name);
/* The values of all its own variables, which hold a compile's options, with blanks between. */
char *bt_statement_values(const BtStatement *statement);
/* How many commands of that pool may run at once; 0 for any number. */
guint bt_statement_pool_depth(const BtStatement *statement, const char *pool);
