/* Reads JSON as a stream, and builds trees of only the values that are wanted. */
#pragma once

#include "formats/input.h"
#include "formats/json.h"

/* The start of a value. Its texts are lent for the call. */
typedef struct {
    json_type type;   /* JSON_REAL for any number */
    int depth;        /* 0 at the top */
    const char *key;  /* NULL outside an object */
    const char *text; /* of a string or a number; no NUL ends it, and it may not be UTF-8 */
    size_t size;
} BtJsonToken;

typedef enum {
    BT_JSON_SKIP,
    BT_JSON_ENTER,      /* builds nothing, but asks about the values in it */
    BT_JSON_KEEP,       /* in its parent's tree; if that has none, it is given to `take` */
    BT_JSON_KEEP_KNOWN, /* the same, outside the limit on a tree: the caller bounds their number */
} BtJsonUse;

typedef struct {
    BtJsonUse (*use)(void *context, const BtJsonToken *token); /* NULL keeps all */
    /* `value` is lent, and starts on `line`. The reader puts the place before a message.
     * NULL stores the one value in the json_t * that `context` points to. */
    bool (*take)(void *context, json_t *value, size_t line, GError **error);
    void *context;
    const char *const *fields; /* if set, the other members of a top-level object are skipped */
    bool many;                 /* whether more than one value may stand at the top */
    size_t lines_before;
    int64_t most_bytes; /* of the text of one tree; if not 0, and if below bt_limits.field_bytes */
} BtJsonVisitor;

/* A message begins with "NAME:LINE:". A key given twice in a tree is an error. */
bool bt_json_read(BtInput *input, const BtJsonVisitor *visitor, GError **error);
/* `name` may be NULL. */
bool bt_json_read_text(const char *name, const char *text, size_t size,
                       const BtJsonVisitor *visitor, GError **error);

/* For input that is one object or array. `fields` is as above. */
json_t *bt_json_load(BtInput *input, const char *const *fields, GError **error);
json_t *bt_json_parse(const char *text, size_t size, GError **error);
/* For JSON that this program wrote, whose tree may be of any size. NULL for NULL. */
json_t *bt_json_parse_own(const char *text);
