/* The grammar of a request: operations and fragments. */
#include "graphql/grammar.h"

static BtGqlSelection *read_selections(BtGqlLexer *lexer);

static void read_field(BtGqlLexer *lexer, BtGqlSelection *field)
{
    field->kind = BT_GQL_SELECT_FIELD;
    field->key = bt_gql_read_name(lexer);
    field->name = bt_gql_accept(lexer, ":") ? bt_gql_read_name(lexer) : field->key;
    field->arguments = bt_gql_read_arguments(lexer, BT_GQL_WITH_VARIABLES);
    field->directives = bt_gql_read_directives(lexer, BT_GQL_WITH_VARIABLES);
    if (bt_gql_is_at(lexer, "{"))
        field->selections = read_selections(lexer);
}

/* Reads what follows "...". */
static void read_fragment_use(BtGqlLexer *lexer, BtGqlSelection *use)
{
    if (bt_gql_accept(lexer, "on"))
        use->type_condition = bt_gql_read_named_type(lexer);
    else if (lexer->token.kind == BT_GQL_TOKEN_NAME)
        use->name = bt_gql_read_name(lexer);
    use->kind = use->name ? BT_GQL_SELECT_SPREAD : BT_GQL_SELECT_INLINE;
    use->directives = bt_gql_read_directives(lexer, BT_GQL_WITH_VARIABLES);
    if (use->kind == BT_GQL_SELECT_INLINE)
        use->selections = read_selections(lexer);
}

static BtGqlSelection *read_selections(BtGqlLexer *lexer)
{
    BtGqlSelection *first = NULL, **tail = &first;

    bt_gql_descend(lexer);
    bt_gql_expect(lexer, "{");
    do {
        BtGqlSelection *selection = *tail = bt_gql_lexer_alloc(lexer, sizeof *selection);

        selection->at = lexer->token.at;
        if (bt_gql_accept(lexer, "..."))
            read_fragment_use(lexer, selection);
        else
            read_field(lexer, selection);
        tail = &selection->next;
    } while (bt_gql_continues(lexer, "}"));
    bt_gql_ascend(lexer);
    return first;
}

static BtGqlVariable *read_variables(BtGqlLexer *lexer)
{
    BtGqlVariable *first = NULL, **tail = &first;

    if (!bt_gql_accept(lexer, "("))
        return NULL;
    do {
        BtGqlVariable *variable = *tail = bt_gql_lexer_alloc(lexer, sizeof *variable);

        bt_gql_read_description(lexer);
        variable->at = lexer->token.at;
        bt_gql_expect(lexer, "$");
        variable->name = bt_gql_read_name(lexer);
        bt_gql_expect(lexer, ":");
        variable->type = bt_gql_read_type(lexer);
        variable->default_value = bt_gql_read_default(lexer);
        variable->directives = bt_gql_read_directives(lexer, BT_GQL_CONSTANT);
        tail = &variable->next;
    } while (bt_gql_continues(lexer, ")"));
    return first;
}

static BtGqlOperation *read_operation(BtGqlLexer *lexer, bool is_described)
{
    BtGqlOperation *operation = bt_gql_lexer_alloc(lexer, sizeof *operation);

    operation->at = lexer->token.at;
    if (is_described || !bt_gql_is_at(lexer, "{")) {
        operation->kind = bt_gql_read_operation_kind(lexer);
        if (lexer->token.kind == BT_GQL_TOKEN_NAME)
            operation->name = bt_gql_read_name(lexer);
        operation->variables = read_variables(lexer);
        operation->directives = bt_gql_read_directives(lexer, BT_GQL_WITH_VARIABLES);
    }
    operation->selections = read_selections(lexer);
    return operation;
}

static BtGqlFragment *read_fragment(BtGqlLexer *lexer)
{
    BtGqlFragment *fragment = bt_gql_lexer_alloc(lexer, sizeof *fragment);

    fragment->at = bt_gql_lexer_take(lexer).at;
    if (bt_gql_is_at(lexer, "on"))
        bt_gql_unexpected(lexer);
    fragment->name = bt_gql_read_name(lexer);
    bt_gql_expect(lexer, "on");
    fragment->type_condition = bt_gql_read_named_type(lexer);
    fragment->directives = bt_gql_read_directives(lexer, BT_GQL_WITH_VARIABLES);
    fragment->selections = read_selections(lexer);
    return fragment;
}

BtGqlDocument *bt_gql_parse(const char *text, size_t length, GPtrArray *errors)
{
    g_autoptr(BtGqlDocument) document = g_new0(BtGqlDocument, 1);
    BtGqlOperation **operations = &document->operations;
    BtGqlFragment **fragments = &document->fragments;
    BtGqlLexer lexer;

    document->memory = g_ptr_array_new_with_free_func(g_free);
    document->fragments_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    bt_gql_lexer_init(&lexer, text, length, document->memory, errors);
    do {
        bool is_described = bt_gql_read_description(&lexer) != NULL;

        if (bt_gql_is_at(&lexer, "fragment")) {
            BtGqlFragment *fragment = *fragments = read_fragment(&lexer);

            g_hash_table_insert(document->fragments_by_name, (char *)fragment->name, fragment);
            fragments = &fragment->next;
        } else {
            *operations = read_operation(&lexer, is_described);
            operations = &(*operations)->next;
        }
    } while (lexer.token.kind != BT_GQL_TOKEN_END);
    return lexer.failed ? NULL : g_steal_pointer(&document);
}
