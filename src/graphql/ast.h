/* The syntax tree of a GraphQL request. Lists are linked through `next`, in document order, and
 * an empty list is NULL. Everything belongs to the document and never changes once parsed. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Both count from 1; the column counts characters. */
typedef struct {
    int line, column;
} BtGqlLocation;

typedef struct {
    char *message;
    GArray *locations; /* of BtGqlLocation; may be empty */
} BtGqlError;

enum { BT_GQL_MAX_ERRORS = 100 }; /* in one response */

/* An empty list of BtGqlError that owns its elements. */
GPtrArray *bt_gql_errors_new(void);
/* Appends an error and lends it, so that more locations can be added. `at` may be NULL. */
BtGqlError *bt_gql_errors_add(GPtrArray *errors, const BtGqlLocation *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

typedef struct BtGqlValue BtGqlValue;
typedef struct BtGqlTypeRef BtGqlTypeRef;
typedef struct BtGqlSelection BtGqlSelection;

/* An argument, or a field of an input object. */
typedef struct BtGqlArgument {
    const char *name;
    BtGqlValue *value;
    BtGqlLocation at;
    struct BtGqlArgument *next;
} BtGqlArgument;

typedef enum {
    BT_GQL_VALUE_VARIABLE,
    BT_GQL_VALUE_INT,
    BT_GQL_VALUE_FLOAT,
    BT_GQL_VALUE_STRING,
    BT_GQL_VALUE_BOOLEAN,
    BT_GQL_VALUE_NULL,
    BT_GQL_VALUE_ENUM,
    BT_GQL_VALUE_LIST,
    BT_GQL_VALUE_OBJECT,
} BtGqlValueKind;

struct BtGqlValue {
    BtGqlValueKind kind;
    /* A variable's name without "$", a number or word ("true") as written, or a decoded string. */
    const char *text;
    size_t length;         /* of `text`, in bytes: a string may hold U+0000 */
    bool is_block;         /* a string in triple quotes */
    BtGqlValue *items;     /* of a list */
    BtGqlArgument *fields; /* of an object */
    BtGqlLocation at;
    BtGqlValue *next;
};

typedef enum { BT_GQL_REF_NAMED, BT_GQL_REF_LIST, BT_GQL_REF_NON_NULL } BtGqlRefKind;

/* A type as written, such as [Int!]. bt_gql_schema_type_of() finds its definition. */
struct BtGqlTypeRef {
    BtGqlRefKind kind;
    const char *name; /* the innermost name, set at every level */
    BtGqlTypeRef *of; /* what a list or non-null wraps */
    BtGqlLocation at;
};

typedef struct BtGqlDirective {
    const char *name;
    BtGqlArgument *arguments;
    BtGqlLocation at;
    struct BtGqlDirective *next;
} BtGqlDirective;

typedef enum {
    BT_GQL_SELECT_FIELD,
    BT_GQL_SELECT_SPREAD,
    BT_GQL_SELECT_INLINE,
} BtGqlSelectionKind;

struct BtGqlSelection {
    BtGqlSelectionKind kind;
    const char *name;             /* of the field, or of the fragment that is spread */
    const char *key;              /* of a field in the response: its alias, or else its name */
    BtGqlTypeRef *type_condition; /* of an inline fragment; may be NULL */
    BtGqlArgument *arguments;
    BtGqlDirective *directives;
    BtGqlSelection *selections;
    BtGqlLocation at;
    BtGqlSelection *next;
};

typedef struct BtGqlVariable {
    const char *name; /* without "$" */
    BtGqlTypeRef *type;
    BtGqlValue *default_value; /* may be NULL */
    BtGqlDirective *directives;
    BtGqlLocation at;
    struct BtGqlVariable *next;
} BtGqlVariable;

typedef enum { BT_GQL_QUERY, BT_GQL_MUTATION, BT_GQL_SUBSCRIPTION } BtGqlOperationKind;

typedef struct BtGqlOperation {
    BtGqlOperationKind kind;
    const char *name; /* may be NULL */
    BtGqlVariable *variables;
    BtGqlDirective *directives;
    BtGqlSelection *selections;
    BtGqlLocation at;
    struct BtGqlOperation *next;
} BtGqlOperation;

typedef struct BtGqlFragment {
    const char *name;
    BtGqlTypeRef *type_condition;
    BtGqlDirective *directives;
    BtGqlSelection *selections;
    BtGqlLocation at;
    struct BtGqlFragment *next;
} BtGqlFragment;

typedef struct {
    BtGqlOperation *operations;
    BtGqlFragment *fragments;
    GHashTable *fragments_by_name;
    GPtrArray *memory;
} BtGqlDocument;

enum {
    BT_GQL_MAX_TOKENS = 100000,
    BT_GQL_MAX_NESTING = 128, /* of selections, values and types, fragments followed */
};

/* Returns NULL and adds one error to `errors` if the text is malformed or past a limit. */
BtGqlDocument *bt_gql_parse(const char *text, size_t length, GPtrArray *errors);
void bt_gql_document_free(BtGqlDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtGqlDocument, bt_gql_document_free)

/* These three return NULL if there is none of that name. */
const BtGqlFragment *bt_gql_document_fragment(const BtGqlDocument *document, const char *name);
const BtGqlValue *bt_gql_argument_value(const BtGqlArgument *arguments, const char *name);
const BtGqlDirective *bt_gql_directive_find(const BtGqlDirective *directives, const char *name);

/* "query", "mutation" or "subscription". */
const char *bt_gql_operation_keyword(BtGqlOperationKind kind);

/* The type without its outermost "!", if it has one. */
const BtGqlTypeRef *bt_gql_ref_nullable(const BtGqlTypeRef *ref);

/* Both return GraphQL source text, which the caller frees. */
char *bt_gql_ref_print(const BtGqlTypeRef *ref);
char *bt_gql_value_print(const BtGqlValue *value);
