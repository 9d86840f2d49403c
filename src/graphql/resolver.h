/* The functions that give a schema's fields their values. */
#pragma once

#include "graphql/coerce.h"
#include "graphql/schema.h"

#include <jansson.h>
#include <stdint.h>

typedef enum {
    BT_GQL_IS_NULL,
    BT_GQL_IS_BOOL,
    BT_GQL_IS_INT,
    BT_GQL_IS_FLOAT,
    BT_GQL_IS_STRING,
    BT_GQL_IS_OBJECT,
    BT_GQL_IS_POINTERS,
    BT_GQL_IS_STRUCTS,
} BtGqlResultKind;

/* What a resolver gives; it borrows everything. A leaf is written as it is given, except that
 * an integer becomes text for an ID, and an Int past 32 bits is an error. */
typedef struct {
    BtGqlResultKind kind;
    uint32_t stride;
    size_t count;
    union {
        int64_t integer;
        double real;
        const void *pointer;
    };
} BtGqlResult;

static inline BtGqlResult bt_gql_null(void)
{
    return (BtGqlResult){.kind = BT_GQL_IS_NULL};
}

static inline BtGqlResult bt_gql_bool(bool value)
{
    return (BtGqlResult){.kind = BT_GQL_IS_BOOL, .integer = value};
}

static inline BtGqlResult bt_gql_int(int64_t value)
{
    return (BtGqlResult){.kind = BT_GQL_IS_INT, .integer = value};
}

/* NAN and the infinities are null. */
static inline BtGqlResult bt_gql_float(double value)
{
    return (BtGqlResult){.kind = BT_GQL_IS_FLOAT, .real = value};
}

/* Also for the value of an enum. NULL is null. */
static inline BtGqlResult bt_gql_string(const char *text)
{
    return (BtGqlResult){.kind = text ? BT_GQL_IS_STRING : BT_GQL_IS_NULL, .pointer = text};
}

/* NULL is null. */
static inline BtGqlResult bt_gql_object(const void *object)
{
    return (BtGqlResult){.kind = object ? BT_GQL_IS_OBJECT : BT_GQL_IS_NULL, .pointer = object};
}

/* A list, from an array of pointers to objects (or to strings, if the items are leaves). */
static inline BtGqlResult bt_gql_pointers(const void *array, size_t count)
{
    return (BtGqlResult){.kind = BT_GQL_IS_POINTERS, .count = count, .pointer = array};
}

/* A list of objects that lie `stride` bytes apart. */
static inline BtGqlResult bt_gql_structs(const void *first, size_t count, uint32_t stride)
{
    return (BtGqlResult){
        .kind = BT_GQL_IS_STRUCTS, .stride = stride, .count = count, .pointer = first};
}

/* One field at one place in the query. It serves every object there, and ends with the query. */
typedef struct {
    void *context;    /* of the request */
    const void *data; /* as bound */
    const BtGqlField *field;
    /* An object, with defaults filled in and absent arguments left out. IDs and enum values
     * are strings, a Float is a real, and a lone value for a list is wrapped in an array. */
    json_t *arguments;
    void *cache; /* the resolver's own; starts as NULL */
    GDestroyNotify free_cache;
    BtGqlRun *run; /* for the functions below only */
} BtGqlCall;

/* `object` is NULL for a field of the query root. */
typedef BtGqlResult (*BtGqlResolver)(BtGqlCall *call, const void *object);

/* Makes the field fail; return the result. Takes over `extensions`, which may be NULL. */
BtGqlResult bt_gql_fail(BtGqlCall *call, json_t *extensions, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Counts work that writes nothing, at one unit for a row looked at. Once it returns false the
 * request is refused, and the resolver should return null. */
bool bt_gql_charge(BtGqlCall *call, int64_t units, GError **error);
/* Zeroed memory that lasts until the field's value, with all below it, has been written. */
void *bt_gql_alloc(BtGqlCall *call, size_t bytes);
/* An empty buffer for the text of a leaf, shared by all resolvers. */
GString *bt_gql_scratch(BtGqlCall *call);

/* What a field's slot points to. */
typedef struct {
    BtGqlResolver resolve;
    const void *data;
} BtGqlBinding;

/* Bind all before any thread runs a query. The field must exist. A field left unbound fails when it
 * is selected. */
void bt_gql_bind(BtGqlSchema *schema, const char *type, const char *field, BtGqlResolver resolve,
                 const void *data);

/* For literals and variables alike. A custom scalar with no reader takes any value as it is. */
void bt_gql_bind_scalar(BtGqlSchema *schema, const char *type, BtGqlScalarReader read);
