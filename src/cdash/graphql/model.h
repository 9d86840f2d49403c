/* The types of schema.graphql, with each field joined to the code that reads it. */
#pragma once

#include "base/number.h"
#include "base/value.h"
#include "cdash/builds.h"

typedef struct BtCdashContext BtCdashContext;
typedef struct BtCdashType BtCdashType;
typedef struct BtCdashField BtCdashField;

/* A row is the struct behind a GraphQL object. Each begins with its id, as an int64_t. */
typedef struct {
    void *const *at;
    size_t count;
} BtCdashRows;

static inline int64_t bt_cdash_row_id(const void *row)
{
    return *(const int64_t *)row;
}

/* For sorting and searching an array of pointers to rows. */
static inline int bt_cdash_by_row_id(const void *a, const void *b)
{
    int64_t left = bt_cdash_row_id(*(void *const *)a), right = bt_cdash_row_id(*(void *const *)b);

    return BT_COMPARE(left, right);
}

typedef struct {
    BtCdashContext *context;
    const BtCdashField *field;
    void *row;
    const json_t *arguments; /* NULL within a filter */
} BtCdashCall;

/* Readers report a failure in the context. Text is lent until the next call, and times are
 * milliseconds. A relation gives its rows in the default order. */
typedef struct {
    const char *path; /* "Type.field" */
    BtValue (*value)(const BtCdashCall *call);
    size_t number; /* these two are for the reader: an offset or a choice, and a name */
    const char *key;
    BtCdashRows (*rows)(const BtCdashCall *call);
} BtCdashReader;

/* Each ends with an empty row. */
extern const BtCdashReader bt_cdash_project_readers[], bt_cdash_build_readers[],
    bt_cdash_step_readers[];

/* Readers of the member at the offset `number`. */
BtValue bt_cdash_read_text(const BtCdashCall *call);
BtValue bt_cdash_read_int(const BtCdashCall *call);
BtValue bt_cdash_read_real(const BtCdashCall *call);
BtCdashRows bt_cdash_read_rows(const BtCdashCall *call);
BtCdashRows bt_cdash_read_row(const BtCdashCall *call);
/* The attribute `key` of the machine that a build ran on. */
BtValue bt_cdash_read_machine(const BtCdashCall *call);

typedef enum {
    BT_CDASH_AS_TEXT,
    BT_CDASH_AS_ID,
    BT_CDASH_AS_INT,
    BT_CDASH_AS_REAL,
    BT_CDASH_AS_BOOLEAN,
    BT_CDASH_AS_SECOND,
    BT_CDASH_AS_INSTANT,
    BT_CDASH_AS_OBJECT,
    BT_CDASH_AS_LIST,
    BT_CDASH_AS_CONNECTION,
    BT_CDASH_AS_COUNT,
} BtCdashShape;

struct BtCdashField {
    const BtCdashType *owner, *related;
    const char *name, *type_name;
    const char *column; /* its name in orderBy, if it is filterable */
    const char *fixed;
    BtCdashShape shape;
    bool required, in_has, takes_filters;
    BtCdashReader reader;
};

struct BtCdashType {
    const char *name;
    GPtrArray *fields;
};

typedef struct {
    GPtrArray *types;
    GString *sdl; /* plain SDL, with the generated types and without the marks */
} BtCdashModel;

/* Made on the first call, and never freed. */
const BtCdashModel *bt_cdash_model(void);
/* By its name or its column. */
const BtCdashField *bt_cdash_field(const BtCdashType *type, const char *name);

/* What a client sees, which for a required field is never null. */
BtValue bt_cdash_value(BtCdashContext *context, const BtCdashField *field, void *row);
BtCdashRows bt_cdash_related(const BtCdashCall *call);
