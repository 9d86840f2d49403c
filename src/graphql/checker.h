/* What the parts of validation share. */
#pragma once

#include "graphql/schema.h"

typedef struct {
    const BtGqlValue *variable;
    const BtGqlTypeRef *wanted; /* NULL if it is not known */
    bool has_default;           /* the place where it is used has one */
} BtGqlUsage;

/* What one operation or fragment refers to directly. */
typedef struct {
    GArray *usages;       /* of BtGqlUsage */
    GPtrArray *fragments; /* of BtGqlFragment */
} BtGqlReferences;

typedef struct {
    const BtGqlSchema *schema;
    const BtGqlDocument *document;
    BtGqlReferences *references; /* of the definition that is being checked */
    GPtrArray *errors;
    int error_count;
    size_t steps;
    bool stopped; /* a limit was reached, and nothing more is reported */
} BtGqlChecker;

void bt_gql_report(BtGqlChecker *checker, const BtGqlLocation *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Adds a location to the error that was just reported. */
void bt_gql_report_also(BtGqlChecker *checker, const BtGqlLocation *at);
/* Adds to the error that was just reported the one of `fields` that `name` is close to. */
void bt_gql_suggest(BtGqlChecker *checker, const char *name, const GPtrArray *fields);
/* Counts one step of work on a text of `length` bytes. Returns false if validation must stop. */
bool bt_gql_count_step(BtGqlChecker *checker, size_t length);

/* A set of names, each with the place where it was first seen. */
GHashTable *bt_gql_names_new(void);
/* Reports a name that is already in the set. `what` reads like `argument named "`. */
void bt_gql_check_unique(BtGqlChecker *checker, GHashTable *names, const char *what,
                         const char *name, const BtGqlLocation *at);

/* These record the variables that they meet. With a NULL `type` or `owner`, which is how they are
 * called below something unknown, they check only what needs no definition. */
void bt_gql_check_value(BtGqlChecker *checker, const BtGqlValue *value, const BtGqlTypeRef *type);
void bt_gql_check_field_arguments(BtGqlChecker *checker, const BtGqlSelection *field,
                                  const BtGqlType *parent, const BtGqlField *owner);
/* `location` is a value of __DirectiveLocation. */
void bt_gql_check_directives(BtGqlChecker *checker, const BtGqlDirective *directives,
                             const char *location);

/* Checks for cycles of fragments, and for depth with fragments followed. */
void bt_gql_check_nesting(BtGqlChecker *checker);
/* Checks the fields that share a key in the response. The document must be otherwise valid. */
void bt_gql_check_merging(BtGqlChecker *checker);
