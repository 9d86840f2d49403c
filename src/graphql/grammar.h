/* The productions that requests and SDL share. After a failure they still return whole nodes. */
#pragma once

#include "graphql/lexer.h"

/* `word` is a punctuator or a keyword. */
bool bt_gql_is_at(const BtGqlLexer *lexer, const char *word);
bool bt_gql_accept(BtGqlLexer *lexer, const char *word);
void bt_gql_expect(BtGqlLexer *lexer, const char *word);
/* The condition of a loop over a list: takes `closer` and returns false when the list is over. */
bool bt_gql_continues(BtGqlLexer *lexer, const char *closer);
void bt_gql_unexpected(BtGqlLexer *lexer);

/* Bracket a production that can contain itself. */
void bt_gql_descend(BtGqlLexer *lexer);
void bt_gql_ascend(BtGqlLexer *lexer);

const char *bt_gql_read_name(BtGqlLexer *lexer);
BtGqlOperationKind bt_gql_read_operation_kind(BtGqlLexer *lexer);
BtGqlTypeRef *bt_gql_read_named_type(BtGqlLexer *lexer);
BtGqlTypeRef *bt_gql_read_type(BtGqlLexer *lexer);

typedef enum { BT_GQL_CONSTANT, BT_GQL_WITH_VARIABLES } BtGqlConstness;

/* These are optional in the grammar, and return NULL where they are left out. */
const char *bt_gql_read_description(BtGqlLexer *lexer);
BtGqlValue *bt_gql_read_default(BtGqlLexer *lexer);
BtGqlArgument *bt_gql_read_arguments(BtGqlLexer *lexer, BtGqlConstness constness);
BtGqlDirective *bt_gql_read_directives(BtGqlLexer *lexer, BtGqlConstness constness);
