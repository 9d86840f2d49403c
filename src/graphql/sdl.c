#include "graphql/sdl.h"

#include "base/error.h"
#include "graphql/grammar.h"

#include <string.h>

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

bool bt_gql_sdl_read(BtGqlSchema *schema, const char *text, GPtrArray *errors)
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

bool bt_gql_sdl_check(const BtGqlSchema *schema, GError **error)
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
