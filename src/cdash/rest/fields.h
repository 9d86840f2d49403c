/* What a filter can name, and its value for a build or a test. */
#pragma once

#include "cdash/builds.h"

typedef enum { BT_REST_BUILDS = 1, BT_REST_TESTS = 2 } BtRestList;

typedef enum {
    BT_FIELD_BOOLEAN,
    BT_FIELD_NUMBER,
    BT_FIELD_TEXT,
    BT_FIELD_DATE, /* a number: seconds since 1970 */
    BT_FIELD_SUBPROJECTS,
    BT_FIELD_OUTPUT,
} BtFieldKind;

typedef struct {
    BtStore *store;
    const BtCdashBuild *build;
    const BtTest *test; /* may be NULL */
    GError *error;      /* the first failure to read a value; the owner must look */
} BtSubject;

typedef struct BtField {
    const char *name;
    BtFieldKind kind;
    unsigned lists;                                                 /* BtRestList */
    char *(*text)(BtSubject *subject, const struct BtField *field); /* may give NULL */
    double (*number)(BtSubject *subject, const struct BtField *field);
    size_t offset;    /* of the member that a getter reads */
    const char *part; /* the kind of part that it looks for */
    bool of_test;
} BtField;

const BtField *bt_field_find(const char *name, BtRestList list);

/* The details of its update, with `files` an array and `status` not empty if it failed. */
json_t *bt_rest_update_details(const BtCdashBuild *build);
