#include "graphql/sdl.h"

#include "base/text.h"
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
    type->interfaces = new_array(reader);
    type->possible_types = new_array(reader);
    g_hash_table_insert(reader->schema->types_by_name, (char *)name, type);
    return type;
}

/* One or more type names, with `separator` between them and perhaps before the first. */
static void read_type_names(Reader *reader, const char *separator, GPtrArray *types)
{
    bt_gql_accept(reader->lexer, separator);
    do {
        BtGqlLocation at = reader->lexer->token.at;
        BtGqlType *type = mention_type(reader, bt_gql_read_name(reader->lexer));

        if (g_ptr_array_find(types, type, NULL))
            bt_gql_lexer_fail(reader->lexer, at, "\"%s\" is listed twice.", type->name);
        g_ptr_array_add(types, type);
    } while (bt_gql_accept(reader->lexer, separator));
}

/* Reads the directives at this place, and returns the string that `name` is given, `fallback` if
 * it is given none, or NULL if it is not among them. */
static const char *read_annotation(Reader *reader, const char *name, const char *argument,
                                   const char *fallback)
{
    const BtGqlDirective *directive =
        bt_gql_directive_find(bt_gql_read_directives(reader->lexer, BT_GQL_CONSTANT), name);

    if (!directive)
        return NULL;

    const BtGqlValue *value = bt_gql_argument_value(directive->arguments, argument);
    return value && value->kind == BT_GQL_VALUE_STRING ? value->text : fallback;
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
        field->deprecation = read_annotation(reader, "deprecated", "reason", "No longer supported");
        g_ptr_array_add(members, field);
    } while (bt_gql_continues(lexer, closer));
}

static BtGqlTypeKind read_type_kind(BtGqlLexer *lexer)
{
    static const char *const keywords[] = {"scalar", "type", "interface", "union", "enum", "input"};

    for (BtGqlTypeKind kind = BT_GQL_SCALAR; kind <= BT_GQL_INPUT_OBJECT; kind++)
        if (bt_gql_accept(lexer, keywords[kind]))
            return kind;
    bt_gql_unexpected(lexer);
    return BT_GQL_SCALAR;
}

static void read_type_body(Reader *reader, BtGqlType *type)
{
    BtGqlLexer *lexer = reader->lexer;
    bool has_fields = type->kind == BT_GQL_OBJECT || type->kind == BT_GQL_INTERFACE;
    Member member = has_fields ? OUTPUT_FIELD : INPUT_VALUE;

    if (has_fields && bt_gql_accept(lexer, "implements"))
        read_type_names(reader, "&", type->interfaces);
    type->specified_by =
        bt_or(read_annotation(reader, "specifiedBy", "url", NULL), type->specified_by);
    if (type->kind == BT_GQL_UNION) {
        if (bt_gql_accept(lexer, "="))
            read_type_names(reader, "|", type->possible_types);
    } else if (type->kind != BT_GQL_SCALAR && bt_gql_accept(lexer, "{")) {
        read_members(reader, type->kind == BT_GQL_ENUM ? ENUM_VALUE : member, "}", type->fields);
    }
}

static void read_type(Reader *reader, const char *description, bool is_extension)
{
    BtGqlLexer *lexer = reader->lexer;
    BtGqlTypeKind kind = read_type_kind(lexer);
    BtGqlLocation at = lexer->token.at;
    BtGqlType *type = mention_type(reader, bt_gql_read_name(lexer));

    /* A type that has only been mentioned has no kind and no index yet. */
    if (!type->fields_by_name) {
        type->kind = kind;
        type->fields_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (!is_extension) {
        if (g_ptr_array_find(reader->schema->types, type, NULL))
            bt_gql_lexer_fail(lexer, at, "There can be only one type named \"%s\".", type->name);
        type->description = description;
        g_ptr_array_add(reader->schema->types, type);
    }
    if (type->kind != kind)
        bt_gql_lexer_fail(lexer, at, "\"%s\" and its extension differ in kind.", type->name);
    read_type_body(reader, type);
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
    if (bt_gql_schema_directive(reader->schema, lexer->token.text))
        bt_gql_lexer_fail(lexer, lexer->token.at, "There can be only one directive named \"@%s\".",
                          lexer->token.text);
    directive->name = bt_gql_read_name(lexer);
    directive->description = description;
    directive->arguments = new_array(reader);
    directive->locations = new_array(reader);
    if (bt_gql_accept(lexer, "("))
        read_members(reader, INPUT_VALUE, ")", directive->arguments);
    directive->is_repeatable = bt_gql_accept(lexer, "repeatable");
    bt_gql_expect(lexer, "on");
    bt_gql_accept(lexer, "|");
    do {
        if (!bt_gql_type_field(mention_type(reader, "__DirectiveLocation"), lexer->token.text))
            bt_gql_unexpected(lexer);
        g_ptr_array_add(directive->locations, (char *)bt_gql_read_name(lexer));
    } while (bt_gql_accept(lexer, "|"));
    g_ptr_array_add(reader->schema->directives, directive);
}

static void read_roots(Reader *reader, const char *description)
{
    BtGqlLexer *lexer = reader->lexer;

    reader->schema->description = bt_or(description, reader->schema->description);
    bt_gql_read_directives(lexer, BT_GQL_CONSTANT);
    bt_gql_expect(lexer, "{");
    do {
        BtGqlOperationKind kind = bt_gql_read_operation_kind(lexer);

        bt_gql_expect(lexer, ":");
        reader->schema->roots[kind] = mention_type(reader, bt_gql_read_name(lexer));
    } while (bt_gql_continues(lexer, "}"));
}

bool bt_gql_sdl_read(BtGqlSchema *schema, const char *text, GPtrArray *errors)
{
    BtGqlLexer lexer;
    Reader reader = {&lexer, schema};

    bt_gql_lexer_init(&lexer, text, strlen(text), schema->memory, errors);
    while (lexer.token.kind != BT_GQL_TOKEN_END) {
        const char *description = bt_gql_read_description(&lexer);
        bool is_extension = !description && bt_gql_accept(&lexer, "extend");

        if (bt_gql_accept(&lexer, "schema"))
            read_roots(&reader, description);
        else if (!is_extension && bt_gql_accept(&lexer, "directive"))
            read_directive_type(&reader, description);
        else
            read_type(&reader, description, is_extension);
    }
    return !lexer.failed;
}
