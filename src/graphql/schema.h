/* A GraphQL schema, built from SDL. It has objects, input objects, enums and scalars, and answers
 * only queries: there are no interfaces, unions, extensions or deprecations. The built-in scalars,
 * directives and introspection types are part of every schema. Once its slots are set it never
 * changes, and any thread may read it. Arrays are in the order of the SDL and are never NULL.
 * Descriptions may be NULL. */
#pragma once

#include "graphql/ast.h"

typedef struct BtGqlSchema BtGqlSchema;
typedef struct BtGqlType BtGqlType;

typedef enum {
    BT_GQL_SCALAR,
    BT_GQL_OBJECT,
    BT_GQL_ENUM,
    BT_GQL_INPUT_OBJECT,
} BtGqlTypeKind;

/* A field, an argument, a field of an input object, or a value of an enum. */
typedef struct {
    const char *name, *description;
    BtGqlTypeRef *type;        /* NULL for a value of an enum */
    const BtGqlType *named;    /* the definition of type->name */
    BtGqlValue *default_value; /* of an argument or input field; may be NULL */
    GPtrArray *arguments;      /* of BtGqlField */
    void *slot;                /* the executor's; starts as NULL */
} BtGqlField;

/* Says whether a built-in scalar takes a literal, which is neither null nor a variable. */
typedef bool (*BtGqlLiteralCheck)(const BtGqlValue *literal);

struct BtGqlType {
    BtGqlTypeKind kind;
    const char *name, *description;
    GPtrArray *fields;         /* of BtGqlField: fields, input fields or enum values */
    BtGqlLiteralCheck accepts; /* of a scalar; NULL takes any literal */
    GHashTable *fields_by_name;
    void *slot; /* of a scalar: as a field's */
};

typedef struct {
    const char *name, *description;
    GPtrArray *arguments; /* of BtGqlField */
    GPtrArray *locations; /* of strings, such as "FIELD" */
} BtGqlDirectiveType;

struct BtGqlSchema {
    BtGqlType *query;
    GPtrArray *types;      /* of BtGqlType */
    GPtrArray *directives; /* of BtGqlDirectiveType */
    /* Holds a type from its first mention; `types` holds it from its definition. */
    GHashTable *types_by_name;
    const GPtrArray *meta_fields; /* of BtGqlField */
    GPtrArray *memory, *arrays;   /* freed with it */
};

/* It has no types yet: see graphql/sdl.h. */
BtGqlSchema *bt_gql_schema_new(void);
void bt_gql_schema_free(BtGqlSchema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtGqlSchema, bt_gql_schema_free)

/* Look-ups lend, and return NULL if there is no such thing. */
BtGqlType *bt_gql_schema_root(const BtGqlSchema *schema, BtGqlOperationKind kind);
BtGqlType *bt_gql_schema_type(const BtGqlSchema *schema, const char *name);
BtGqlType *bt_gql_schema_type_of(const BtGqlSchema *schema, const BtGqlTypeRef *ref);
const BtGqlDirectiveType *bt_gql_schema_directive(const BtGqlSchema *schema, const char *name);
/* A field that can be selected on `parent`: also __typename, and __schema and __type on the
 * query root. These three are in no type's `fields`, and each has one definition. */
BtGqlField *bt_gql_schema_field(const BtGqlSchema *schema, const BtGqlType *parent,
                                const char *name);
/* A declared field, input field or enum value. */
BtGqlField *bt_gql_type_field(const BtGqlType *type, const char *name);
BtGqlField *bt_gql_fields_find(const GPtrArray *fields, const char *name);

bool bt_gql_type_is_leaf(const BtGqlType *type);
bool bt_gql_type_is_composite(const BtGqlType *type);
bool bt_gql_type_is_input(const BtGqlType *type);
/* Whether a value of type `given` can stand wherever one of type `wanted` can. */
bool bt_gql_ref_is_subtype(const BtGqlTypeRef *given, const BtGqlTypeRef *wanted);
