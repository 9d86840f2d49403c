/* Splits GraphQL text into tokens. The first failure is kept and every later token is the end of
 * the text, so a parser needs to look for failure only once, when it is done. */
#pragma once

#include "graphql/ast.h"

typedef enum {
    BT_GQL_TOKEN_END,
    BT_GQL_TOKEN_PUNCTUATOR,
    BT_GQL_TOKEN_NAME,
    BT_GQL_TOKEN_INT,
    BT_GQL_TOKEN_FLOAT,
    BT_GQL_TOKEN_STRING,
    BT_GQL_TOKEN_BLOCK_STRING,
} BtGqlTokenKind;

typedef struct {
    BtGqlTokenKind kind;
    const char *text; /* strings are decoded; lives as long as the lexer's `memory` */
    size_t length;
    BtGqlLocation at;
} BtGqlToken;

typedef struct {
    BtGqlToken token; /* the next one that the parser has not taken */
    const char *cursor, *end;
    BtGqlLocation at; /* of `cursor` */
    int token_count;
    int depth; /* counted by the parser */
    bool failed;
    GPtrArray *memory, *errors;
} BtGqlLexer;

/* Reads the first token. What is allocated goes into `memory`, which frees with g_free. */
void bt_gql_lexer_init(BtGqlLexer *lexer, const char *text, size_t length, GPtrArray *memory,
                       GPtrArray *errors);
/* Returns the current token and reads the next. */
BtGqlToken bt_gql_lexer_take(BtGqlLexer *lexer);
void bt_gql_lexer_fail(BtGqlLexer *lexer, BtGqlLocation at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Zeroed, and owned by the lexer's `memory`. */
void *bt_gql_lexer_alloc(BtGqlLexer *lexer, size_t size);
