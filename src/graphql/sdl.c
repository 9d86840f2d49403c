#include "graphql/sdl.h"

#include "base/embedded.h"
#include "base/error.h"
#include "graphql/grammar.h"

#include <math.h>
#include <string.h>

BT_DECLARE_EMBEDDED(bt_graphql_builtin);

typedef struct {
    BtGqlLexer *lexer;
    BtGqlSchema *schema;
} Reader;

typedef enum { OUTPUT_FIELD, INPUT_VALUE, ENUM_VALUE } Member;

static GPtrArray *new_array(Reader *reader)
{
    GPtrArray *array = g_ptr_array_new();

    g_ptr_array_add(reader->schema->arrays, array);
    return array;
}

static BtGqlType *mention_type(Reader *reader, const char *name)
{
    BtGqlType *type = bt_gql_schema_type(reader->schema, name);

    if (type)
        return type;
    type = bt_gql_lexer_alloc(reader->lexer, sizeof *type);
    type->name = name;
    type->fields = new_array(reader);
    type->fields_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(reader->schema->types_by_name, (char *)name, type);
    return type;
}

/* One or more members, and then `closer`. */
static void read_members(Reader *reader, Member member, const char *closer, GPtrArray *members)
{
    BtGqlLexer *lexer = reader->lexer;

    do {
        BtGqlField *field = bt_gql_lexer_alloc(lexer, sizeof *field);

        field->description = bt_gql_read_description(lexer);
        if (bt_gql_fields_find(members, lexer->token.text))
            bt_gql_lexer_fail(lexer, lexer->token.at, "\"%s\" can only be defined once.",
                              lexer->token.text);
        field->name = bt_gql_read_name(lexer);
        field->arguments = new_array(reader);
        if (member == OUTPUT_FIELD && bt_gql_accept(lexer, "("))
            read_members(reader, INPUT_VALUE, ")", field->arguments);
        if (member != ENUM_VALUE) {
            bt_gql_expect(lexer, ":");
            field->type = bt_gql_read_type(lexer);
            field->named = mention_type(reader, field->type->name);
        }
        if (member == INPUT_VALUE)
            field->default_value = bt_gql_read_default(lexer);
        g_ptr_array_add(members, field);
    } while (bt_gql_continues(lexer, closer));
}

static BtGqlTypeKind read_type_kind(BtGqlLexer *lexer)
{
    static const char *const keywords[] = {"scalar", "type", "enum", "input"};

    for (BtGqlTypeKind kind = BT_GQL_SCALAR; kind <= BT_GQL_INPUT_OBJECT; kind++)
        if (bt_gql_accept(lexer, keywords[kind]))
            return kind;
    bt_gql_unexpected(lexer);
    return BT_GQL_SCALAR;
}

static void read_type(Reader *reader, const char *description)
{
    static const Member members[] = {[BT_GQL_OBJECT] = OUTPUT_FIELD,
                                     [BT_GQL_ENUM] = ENUM_VALUE,
                                     [BT_GQL_INPUT_OBJECT] = INPUT_VALUE};
    BtGqlLexer *lexer = reader->lexer;
    BtGqlTypeKind kind = read_type_kind(lexer);
    BtGqlLocation at = lexer->token.at;
    BtGqlType *type = mention_type(reader, bt_gql_read_name(lexer));

    if (g_ptr_array_find(reader->schema->types, type, NULL))
        bt_gql_lexer_fail(lexer, at, "There can be only one type named \"%s\".", type->name);
    type->kind = kind;
    type->description = description;
    g_ptr_array_add(reader->schema->types, type);
    if (kind == BT_GQL_SCALAR)
        return;
    bt_gql_expect(lexer, "{");
    read_members(reader, members[kind], "}", type->fields);
    for (guint i = 0; i < type->fields->len; i++) {
        BtGqlField *field = type->fields->pdata[i];

        g_hash_table_insert(type->fields_by_name, (char *)field->name, field);
    }
}

static void read_directive_type(Reader *reader, const char *description)
{
    BtGqlLexer *lexer = reader->lexer;
    BtGqlDirectiveType *directive = bt_gql_lexer_alloc(lexer, sizeof *directive);

    bt_gql_expect(lexer, "@");
    directive->name = bt_gql_read_name(lexer);
    directive->description = description;
    directive->arguments = new_array(reader);
    directive->locations = new_array(reader);
    if (bt_gql_accept(lexer, "("))
        read_members(reader, INPUT_VALUE, ")", directive->arguments);
    bt_gql_expect(lexer, "on");
    do {
        g_ptr_array_add(directive->locations, (char *)bt_gql_read_name(lexer));
    } while (bt_gql_accept(lexer, "|"));
    g_ptr_array_add(reader->schema->directives, directive);
}

/* Returns false after adding one error to `errors`. */
static bool read_definitions(BtGqlSchema *schema, const char *text, GPtrArray *errors)
{
    BtGqlLexer lexer;
    Reader reader = {&lexer, schema};

    bt_gql_lexer_init(&lexer, text, strlen(text), schema->memory, errors);
    while (lexer.token.kind != BT_GQL_TOKEN_END) {
        const char *description = bt_gql_read_description(&lexer);

        if (bt_gql_accept(&lexer, "directive"))
            read_directive_type(&reader, description);
        else
            read_type(&reader, description);
    }
    return !lexer.failed;
}

static bool check_fields(const char *owner, const GPtrArray *fields, bool is_input, GError **error)
{
    for (guint i = 0; i < fields->len; i++) {
        const BtGqlField *field = fields->pdata[i];

        if (!field->named)
            continue;
        if (is_input ? !bt_gql_type_is_input(field->named)
                     : field->named->kind == BT_GQL_INPUT_OBJECT)
            return bt_fail(error, BT_ERROR_INPUT, "%s.%s needs an %s type, which %s is not", owner,
                           field->name, is_input ? "input" : "output", field->named->name);
        if (!check_fields(field->name, field->arguments, true, error))
            return false;
    }
    return true;
}

/* Checks what can be known only when all has been read. */
static bool check_schema(const BtGqlSchema *schema, GError **error)
{
    GHashTableIter mentioned;
    void *name, *type;

    g_hash_table_iter_init(&mentioned, schema->types_by_name);
    while (g_hash_table_iter_next(&mentioned, &name, &type))
        if (!g_ptr_array_find(schema->types, type, NULL))
            return bt_fail(error, BT_ERROR_INPUT, "the type %s is not defined", (char *)name);
    if (!schema->query || schema->query->kind != BT_GQL_OBJECT)
        return bt_fail(error, BT_ERROR_INPUT, "the schema has no object type for queries");
    for (guint i = 0; i < schema->types->len; i++) {
        const BtGqlType *each = schema->types->pdata[i];

        if (!check_fields(each->name, each->fields, each->kind == BT_GQL_INPUT_OBJECT, error))
            return false;
    }
    return true;
}

static bool accepts_int(const BtGqlValue *literal)
{
    return literal->kind == BT_GQL_VALUE_INT &&
           g_ascii_string_to_signed(literal->text, 10, G_MININT32, G_MAXINT32, NULL, NULL);
}

static bool accepts_float(const BtGqlValue *literal)
{
    return (literal->kind == BT_GQL_VALUE_INT || literal->kind == BT_GQL_VALUE_FLOAT) &&
           isfinite(g_ascii_strtod(literal->text, NULL));
}

static bool accepts_string(const BtGqlValue *literal)
{
    return literal->kind == BT_GQL_VALUE_STRING;
}

static bool accepts_boolean(const BtGqlValue *literal)
{
    return literal->kind == BT_GQL_VALUE_BOOLEAN;
}

static bool accepts_id(const BtGqlValue *literal)
{
    return literal->kind == BT_GQL_VALUE_STRING || literal->kind == BT_GQL_VALUE_INT;
}

static bool read_text(BtGqlSchema *schema, const char *text, GError **error)
{
    g_autoptr(GPtrArray) errors = bt_gql_errors_new();

    if (read_definitions(schema, text, errors))
        return true;

    const BtGqlError *failure = errors->pdata[0];
    BtGqlLocation at = g_array_index(failure->locations, BtGqlLocation, 0);
    return bt_fail(error, BT_ERROR_INPUT, "line %d, column %d: %s", at.line, at.column,
                   failure->message);
}

static void finish_builtins(BtGqlSchema *schema)
{
    BtGqlType *meta_fields = bt_gql_schema_type(schema, "__MetaFields");

    bt_gql_schema_type(schema, "Int")->accepts = accepts_int;
    bt_gql_schema_type(schema, "Float")->accepts = accepts_float;
    bt_gql_schema_type(schema, "String")->accepts = accepts_string;
    bt_gql_schema_type(schema, "Boolean")->accepts = accepts_boolean;
    bt_gql_schema_type(schema, "ID")->accepts = accepts_id;
    schema->meta_fields = meta_fields->fields;
    g_ptr_array_remove(schema->types, meta_fields);
    g_hash_table_remove(schema->types_by_name, meta_fields->name);
}

BtGqlSchema *bt_gql_schema_from_sdl(const char *sdl, GError **error)
{
    g_autoptr(BtGqlSchema) schema = bt_gql_schema_new();

    if (!read_text(schema, bt_graphql_builtin, error))
        return NULL;
    finish_builtins(schema);
    if (!read_text(schema, sdl, error))
        return NULL;
    schema->query = bt_gql_schema_type(schema, "Query");
    return check_schema(schema, error) ? g_steal_pointer(&schema) : NULL;
}
