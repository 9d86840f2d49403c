/* What an import reads of CDash's schema. */
#pragma once

/* A field whose value is an object, a list of them or a connection. */
/* Among `fields`, "#tests" asks only for that connection's size, as `testsSize`. */
typedef struct {
    const char *name;   /* a row with none ends the table */
    const char *owner;  /* the type that it is asked of; NULL for several */
    const char *type;   /* of its objects */
    const char *fields; /* of those, separated by blanks; each is asked for if CDash has it */
    int page_size;      /* 0 unless it is a connection */
} BtCdashRelation;

extern const BtCdashRelation bt_cdash_relations[];

/* NULL for a field with a plain value. */
const BtCdashRelation *bt_cdash_relation(const char *name);
