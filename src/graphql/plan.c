#include "graphql/plan.h"

#include "base/text.h"

/* A field that lies twice within itself multiplies its rows, so it meets the limit sooner. */
enum { CYCLE_REPEATS = 2, CYCLE_COST = 32 };

typedef struct {
    BtGqlRun *run;
    BtGqlNode *parent;
    GHashTable *nodes_by_key, *fragments_seen;
} Collector;

static BtGqlResult resolve_typename(BtGqlCall *call, const void *object G_GNUC_UNUSED)
{
    return bt_gql_string(call->data);
}

static BtGqlResult resolve_unbound(BtGqlCall *call, const void *object G_GNUC_UNUSED)
{
    return bt_gql_fail(call, NULL, "Field \"%s\" has no resolver.", call->field->name);
}

static BtGqlResult resolve_bad_arguments(BtGqlCall *call, const void *object G_GNUC_UNUSED)
{
    return bt_gql_fail(call, NULL, "Invalid argument %s.", (const char *)call->cache);
}

static void bind_node(BtGqlNode *node, const BtGqlSelection *selection)
{
    BtGqlCall *call = &node->call;
    const BtGqlBinding *binding = call->field->slot;
    g_autoptr(GError) error = NULL;

    call->arguments =
        bt_gql_coerce_arguments(call->run, call->field->arguments, selection->arguments, &error);
    if (error) {
        node->resolve = resolve_bad_arguments;
        call->cache = g_strdup(error->message);
        call->free_cache = g_free;
    } else if (bt_equal(selection->name, "__typename")) {
        node->resolve = resolve_typename;
        call->data = node->parent->type->name;
    } else if (binding) {
        node->resolve = binding->resolve;
        call->data = binding->data;
    } else {
        node->resolve = resolve_unbound;
    }
}

static int cost_of(const BtGqlNode *parent, const BtGqlField *field)
{
    int repeats = 0;

    for (const BtGqlNode *above = parent; above; above = above->parent)
        repeats += above->call.field == field;
    return repeats >= CYCLE_REPEATS ? CYCLE_COST : parent->cost;
}

static BtGqlIntegerForm integer_form_of(const BtGqlType *type)
{
    if (bt_equal(type->name, "ID"))
        return BT_GQL_AS_ID;
    return bt_equal(type->name, "Int") ? BT_GQL_AS_INT32 : BT_GQL_PLAIN;
}

static BtGqlNode *add_child(BtGqlRun *run, BtGqlNode *parent, const BtGqlSelection *selection)
{
    const BtGqlField *field = bt_gql_schema_field(run->schema, parent->type, selection->name);
    BtGqlNode *node = g_new(BtGqlNode, 1);

    *node = (BtGqlNode){
        .call = {.context = run->request->context, .field = field, .run = run},
        .parent = parent,
        .type = field->named,
        .integer_form = integer_form_of(field->named),
        .depth = parent->depth + 1,
        .cost = cost_of(parent, field),
        .key = selection->key,
        .selections = g_ptr_array_new(),
    };
    bt_gql_spend(run, BT_GQL_ALLOCATION_COST + (int64_t)strlen(node->key));
    bind_node(node, selection);
    g_ptr_array_add(parent->children, node);
    return node;
}

static bool has_condition(BtGqlRun *run, const BtGqlSelection *selection, const char *name,
                          bool wanted)
{
    const BtGqlDirective *directive = bt_gql_directive_find(selection->directives, name);

    if (!directive)
        return false;

    const BtGqlDirectiveType *type = bt_gql_schema_directive(run->schema, name);
    json_t *arguments = bt_gql_coerce_arguments(run, type->arguments, directive->arguments, NULL);
    bool condition = json_is_true(json_object_get(arguments, "if"));
    if (!arguments && !run->refusal)
        bt_fail(&run->refusal, BT_ERROR_USAGE,
                "Argument \"if\" of @skip or @include must not be null.");
    json_decref(arguments);
    return condition == wanted;
}

static void collect_field(Collector *collector, const BtGqlSelection *selection)
{
    BtGqlNode *node = g_hash_table_lookup(collector->nodes_by_key, selection->key);

    if (!node) {
        node = add_child(collector->run, collector->parent, selection);
        g_hash_table_insert(collector->nodes_by_key, (void *)selection->key, node);
    }
    g_ptr_array_add(node->selections, (void *)selection);
}

/* With no abstract types, every fragment of a valid document applies. */
static void collect(Collector *collector, const BtGqlSelection *each)
{
    BtGqlRun *run = collector->run;

    for (; each && bt_gql_spend(run, BT_GQL_ALLOCATION_COST); each = each->next) {
        if (has_condition(run, each, "skip", true) || has_condition(run, each, "include", false))
            continue;
        if (each->kind == BT_GQL_SELECT_FIELD) {
            collect_field(collector, each);
        } else if (each->kind == BT_GQL_SELECT_INLINE) {
            collect(collector, each->selections);
        } else if (g_hash_table_add(collector->fragments_seen, (void *)each->name)) {
            const BtGqlFragment *fragment = bt_gql_document_fragment(run->document, each->name);

            collect(collector, fragment->selections);
        }
    }
}

static void node_free(void *node)
{
    bt_gql_node_clear(node);
    g_free(node);
}

void bt_gql_plan_children(BtGqlRun *run, BtGqlNode *node)
{
    g_autoptr(GHashTable) nodes_by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) fragments_seen = g_hash_table_new(g_str_hash, g_str_equal);
    Collector collector = {run, node, nodes_by_key, fragments_seen};

    node->children = g_ptr_array_new_with_free_func(node_free);
    if (node->depth >= BT_GQL_MAX_DEPTH) {
        if (!run->refusal)
            bt_fail(&run->refusal, BT_ERROR_LIMIT,
                    "The query nests fields deeper than the limit of %d levels.", BT_GQL_MAX_DEPTH);
    } else if (!node->parent) {
        collect(&collector, run->operation->selections);
    } else {
        for (guint i = 0; i < node->selections->len; i++) {
            const BtGqlSelection *selection = node->selections->pdata[i];
            collect(&collector, selection->selections);
        }
    }
}

void bt_gql_node_clear(BtGqlNode *node)
{
    if (node->children)
        g_ptr_array_unref(node->children);
    if (node->call.cache && node->call.free_cache)
        node->call.free_cache(node->call.cache);
    json_decref(node->call.arguments);
    if (node->parent)
        g_ptr_array_unref(node->selections);
}
