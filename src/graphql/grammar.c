#include "graphql/grammar.h"

#include "base/text.h"

enum { MAX_QUOTED_CHARACTERS = 60 };

static char *describe(const BtGqlToken *token)
{
    static const char *const labels[] = {
        [BT_GQL_TOKEN_PUNCTUATOR] = "",    [BT_GQL_TOKEN_NAME] = "Name ",
        [BT_GQL_TOKEN_INT] = "Int ",       [BT_GQL_TOKEN_FLOAT] = "Float ",
        [BT_GQL_TOKEN_STRING] = "String ", [BT_GQL_TOKEN_BLOCK_STRING] = "BlockString ",
    };

    if (token->kind == BT_GQL_TOKEN_END)
        return g_strdup("<EOF>");

    g_autofree char *text = bt_text_shorten(token->text, MAX_QUOTED_CHARACTERS);
    return g_strdup_printf("%s\"%s\"", labels[token->kind], text);
}

static void fail_expecting(BtGqlLexer *lexer, const char *wanted)
{
    g_autofree char *found = describe(&lexer->token);

    bt_gql_lexer_fail(lexer, lexer->token.at, "Syntax Error: Expected %s, found %s.", wanted,
                      found);
}

void bt_gql_unexpected(BtGqlLexer *lexer)
{
    g_autofree char *found = describe(&lexer->token);

    bt_gql_lexer_fail(lexer, lexer->token.at, "Syntax Error: Unexpected %s.", found);
}

bool bt_gql_is_at(const BtGqlLexer *lexer, const char *word)
{
    BtGqlTokenKind kind = lexer->token.kind;

    return (kind == BT_GQL_TOKEN_PUNCTUATOR || kind == BT_GQL_TOKEN_NAME) &&
           bt_equal(lexer->token.text, word);
}

bool bt_gql_accept(BtGqlLexer *lexer, const char *word)
{
    if (!bt_gql_is_at(lexer, word))
        return false;
    bt_gql_lexer_take(lexer);
    return true;
}

void bt_gql_expect(BtGqlLexer *lexer, const char *word)
{
    if (!bt_gql_accept(lexer, word)) {
        g_autofree char *quoted = g_strdup_printf("\"%s\"", word);
        fail_expecting(lexer, quoted);
    }
}

bool bt_gql_continues(BtGqlLexer *lexer, const char *closer)
{
    return !lexer->failed && !bt_gql_accept(lexer, closer);
}

void bt_gql_descend(BtGqlLexer *lexer)
{
    if (++lexer->depth > BT_GQL_MAX_NESTING)
        bt_gql_lexer_fail(lexer, lexer->token.at,
                          "Syntax Error: Document is nested more than %d levels deep.",
                          BT_GQL_MAX_NESTING);
}

void bt_gql_ascend(BtGqlLexer *lexer)
{
    lexer->depth--;
}

const char *bt_gql_read_name(BtGqlLexer *lexer)
{
    if (lexer->token.kind != BT_GQL_TOKEN_NAME)
        fail_expecting(lexer, "Name");
    return bt_gql_lexer_take(lexer).text;
}

BtGqlOperationKind bt_gql_read_operation_kind(BtGqlLexer *lexer)
{
    for (BtGqlOperationKind kind = BT_GQL_QUERY; kind <= BT_GQL_SUBSCRIPTION; kind++)
        if (bt_gql_accept(lexer, bt_gql_operation_keyword(kind)))
            return kind;
    bt_gql_unexpected(lexer);
    return BT_GQL_QUERY;
}

const char *bt_gql_read_description(BtGqlLexer *lexer)
{
    BtGqlTokenKind kind = lexer->token.kind;

    if (kind != BT_GQL_TOKEN_STRING && kind != BT_GQL_TOKEN_BLOCK_STRING)
        return NULL;
    return bt_gql_lexer_take(lexer).text;
}

BtGqlTypeRef *bt_gql_read_named_type(BtGqlLexer *lexer)
{
    BtGqlTypeRef *ref = bt_gql_lexer_alloc(lexer, sizeof *ref);

    ref->kind = BT_GQL_REF_NAMED;
    ref->at = lexer->token.at;
    ref->name = bt_gql_read_name(lexer);
    return ref;
}

static BtGqlTypeRef *wrap(BtGqlLexer *lexer, BtGqlRefKind kind, BtGqlTypeRef *of, BtGqlLocation at)
{
    BtGqlTypeRef *ref = bt_gql_lexer_alloc(lexer, sizeof *ref);

    *ref = (BtGqlTypeRef){kind, of->name, of, at};
    return ref;
}

BtGqlTypeRef *bt_gql_read_type(BtGqlLexer *lexer)
{
    BtGqlLocation at = lexer->token.at;
    BtGqlTypeRef *ref;

    if (bt_gql_accept(lexer, "[")) {
        bt_gql_descend(lexer);
        ref = wrap(lexer, BT_GQL_REF_LIST, bt_gql_read_type(lexer), at);
        bt_gql_ascend(lexer);
        bt_gql_expect(lexer, "]");
    } else {
        ref = bt_gql_read_named_type(lexer);
    }
    return bt_gql_accept(lexer, "!") ? wrap(lexer, BT_GQL_REF_NON_NULL, ref, at) : ref;
}

static BtGqlValue *read_value(BtGqlLexer *lexer, BtGqlConstness constness);

/* One or more of `name: value`, and then `closer`. */
static BtGqlArgument *read_pairs(BtGqlLexer *lexer, BtGqlConstness constness, const char *closer)
{
    BtGqlArgument *first = NULL, **tail = &first;

    do {
        BtGqlArgument *pair = *tail = bt_gql_lexer_alloc(lexer, sizeof *pair);

        pair->at = lexer->token.at;
        pair->name = bt_gql_read_name(lexer);
        bt_gql_expect(lexer, ":");
        pair->value = read_value(lexer, constness);
        tail = &pair->next;
    } while (bt_gql_continues(lexer, closer));
    return first;
}

static BtGqlValueKind literal_kind(BtGqlLexer *lexer)
{
    switch (lexer->token.kind) {
    case BT_GQL_TOKEN_INT:
        return BT_GQL_VALUE_INT;
    case BT_GQL_TOKEN_FLOAT:
        return BT_GQL_VALUE_FLOAT;
    case BT_GQL_TOKEN_STRING:
    case BT_GQL_TOKEN_BLOCK_STRING:
        return BT_GQL_VALUE_STRING;
    case BT_GQL_TOKEN_NAME:
        if (bt_gql_is_at(lexer, "true") || bt_gql_is_at(lexer, "false"))
            return BT_GQL_VALUE_BOOLEAN;
        return bt_gql_is_at(lexer, "null") ? BT_GQL_VALUE_NULL : BT_GQL_VALUE_ENUM;
    default:
        bt_gql_unexpected(lexer);
        return BT_GQL_VALUE_NULL;
    }
}

static BtGqlValue *read_value(BtGqlLexer *lexer, BtGqlConstness constness)
{
    BtGqlValue *value = bt_gql_lexer_alloc(lexer, sizeof *value);

    value->at = lexer->token.at;
    bt_gql_descend(lexer);
    if (bt_gql_accept(lexer, "[")) {
        value->kind = BT_GQL_VALUE_LIST;
        for (BtGqlValue **tail = &value->items; bt_gql_continues(lexer, "]"); tail = &(*tail)->next)
            *tail = read_value(lexer, constness);
    } else if (bt_gql_accept(lexer, "{")) {
        value->kind = BT_GQL_VALUE_OBJECT;
        if (bt_gql_continues(lexer, "}"))
            value->fields = read_pairs(lexer, constness, "}");
    } else if (bt_gql_accept(lexer, "$")) {
        value->kind = BT_GQL_VALUE_VARIABLE;
        value->length = lexer->token.length;
        value->text = bt_gql_read_name(lexer);
        if (constness == BT_GQL_CONSTANT)
            bt_gql_lexer_fail(lexer, value->at,
                              "Syntax Error: Unexpected variable \"$%s\" in constant value.",
                              value->text);
    } else {
        value->kind = literal_kind(lexer);
        value->is_block = lexer->token.kind == BT_GQL_TOKEN_BLOCK_STRING;
        value->length = lexer->token.length;
        value->text = bt_gql_lexer_take(lexer).text;
    }
    bt_gql_ascend(lexer);
    return value;
}

BtGqlValue *bt_gql_read_default(BtGqlLexer *lexer)
{
    return bt_gql_accept(lexer, "=") ? read_value(lexer, BT_GQL_CONSTANT) : NULL;
}

BtGqlArgument *bt_gql_read_arguments(BtGqlLexer *lexer, BtGqlConstness constness)
{
    return bt_gql_accept(lexer, "(") ? read_pairs(lexer, constness, ")") : NULL;
}

BtGqlDirective *bt_gql_read_directives(BtGqlLexer *lexer, BtGqlConstness constness)
{
    BtGqlDirective *first = NULL, **tail = &first;

    while (bt_gql_is_at(lexer, "@")) {
        BtGqlDirective *directive = *tail = bt_gql_lexer_alloc(lexer, sizeof *directive);

        directive->at = bt_gql_lexer_take(lexer).at;
        directive->name = bt_gql_read_name(lexer);
        directive->arguments = bt_gql_read_arguments(lexer, constness);
        tail = &directive->next;
    }
    return first;
}
