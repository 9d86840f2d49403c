#include "cdash/graphql/connection.h"

#include "base/text.h"
#include "cdash/graphql/filter.h"
#include "cdash/graphql/steps.h"

#include <string.h>

typedef struct {
    const BtCdashField *field;
    int sign;
} Clause;

typedef struct {
    int64_t id; /* first, as in a row */
    void *row;
    BtValue keys[]; /* one for each clause; their text is owned */
} Candidate;

/* The arguments at one place in the query, and the page that it gave last. Execution is depth
 * first, so by the next call that page has been written. */
typedef struct {
    BtCdashContext *context;
    BtCdashFilter *filter;
    GArray *order;
    size_t skip, first, total;
    GPtrArray *candidates, *page;
    BtCdashRows rows;
    BtCdashArena *held;
} Plan;

typedef struct {
    void *row;
    size_t position;
} Edge;

static void free_plan(void *data)
{
    Plan *plan = data;

    if (plan->held)
        plan->held->holds--;
    g_clear_pointer(&plan->filter, bt_cdash_filter_free);
    g_array_unref(plan->order);
    g_ptr_array_unref(plan->candidates);
    g_ptr_array_unref(plan->page);
    g_free(plan);
}

static bool read_paging(Plan *plan, const json_t *arguments, GError **error)
{
    const json_t *first = json_object_get(arguments, "first");
    const char *after = bt_nonempty(bt_json_text(arguments, "after"));
    gsize size = 0;
    g_autofree guchar *bytes = after ? g_base64_decode(after, &size) : NULL;
    g_autofree char *digits = g_strndup((char *)bytes, size);
    int64_t position = 0;

    if (json_integer_value(first) < 0)
        return bt_fail(error, BT_ERROR_USAGE, "first may not be negative");
    if (after &&
        !(digits && bt_parse_int(digits, &position) && position >= 0 && position <= INT32_MAX))
        return bt_fail(error, BT_ERROR_USAGE, "after is not a cursor");
    plan->first = first ? (size_t)json_integer_value(first) : INT32_MAX;
    plan->skip = (size_t)position;
    return true;
}

static void read_order(Plan *plan, const BtCdashType *type, const json_t *clauses)
{
    for (size_t i = 0; i < json_array_size(clauses); i++) {
        const json_t *it = json_array_get(clauses, i);
        Clause clause = {bt_cdash_field(type, bt_json_text(it, "column")),
                         bt_equal(bt_json_text(it, "order"), "DESC") ? -1 : 1};
        bool repeated = false;
        for (guint j = 0; j < plan->order->len; j++)
            repeated |= g_array_index(plan->order, Clause, j).field == clause.field;
        if (!repeated)
            g_array_append_val(plan->order, clause);
    }
}

static Plan *new_plan(BtGqlCall *call, GError **error)
{
    const BtCdashType *type = ((const BtCdashField *)call->data)->related;
    Plan *plan = g_new(Plan, 1);

    *plan = (Plan){
        .context = call->context,
        .filter = bt_cdash_filter_new(type, json_object_get(call->arguments, "filters"), error),
        .order = g_array_new(false, false, sizeof(Clause)),
        .candidates = g_ptr_array_new(),
        .page = g_ptr_array_new(),
    };
    read_order(plan, type, json_object_get(call->arguments, "orderBy"));
    if (plan->filter && read_paging(plan, call->arguments, error))
        return plan;
    free_plan(plan);
    return NULL;
}

static int by_keys(const void *left, const void *right, void *data)
{
    const Candidate *a = *(Candidate *const *)left, *b = *(Candidate *const *)right;
    const GArray *order = data;

    for (guint i = 0; i < order->len; i++) {
        int result = bt_cdash_compare(a->keys[i], b->keys[i]);
        if (result)
            return (result > 0 ? 1 : -1) * g_array_index(order, Clause, i).sign;
    }
    return 0; /* the sort is stable */
}

static void keep_candidates(Plan *plan, size_t count)
{
    for (size_t i = count; i < plan->candidates->len; i++) {
        Candidate *candidate = plan->candidates->pdata[i];
        for (guint j = 0; j < plan->order->len; j++) {
            if (candidate->keys[j].type == BT_TEXT)
                g_free((char *)candidate->keys[j].text);
        }
        g_free(candidate);
    }
    g_ptr_array_set_size(plan->candidates, (int)MIN(count, plan->candidates->len));
}

static void keep_best(Plan *plan)
{
    if (plan->order->len) {
        g_ptr_array_sort_with_data(plan->candidates, by_keys, plan->order);
        keep_candidates(plan, plan->skip + plan->first);
    }
}

static bool consider(void *data, void *row)
{
    Plan *plan = data;
    size_t index = plan->total++, end = plan->skip + plan->first;

    if (plan->order->len == 0 && (index < plan->skip || index >= end))
        return true;
    Candidate *candidate = g_malloc(sizeof *candidate + plan->order->len * sizeof(BtValue));
    candidate->row = row;
    candidate->id = bt_cdash_row_id(row);
    for (guint i = 0; i < plan->order->len; i++) {
        BtValue key =
            bt_cdash_value(plan->context, g_array_index(plan->order, Clause, i).field, row);
        candidate->keys[i] = key.type == BT_TEXT ? bt_text(g_strdup(key.text)) : key;
    }
    g_ptr_array_add(plan->candidates, candidate);
    if (plan->candidates->len > 2 * end)
        keep_best(plan);
    return true;
}

/* The page's tests are gone with their builds. Going by id reads each build once more at most. */
static void fetch_again(Plan *plan, size_t from)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();

    for (size_t i = from; i < plan->candidates->len; i++)
        g_ptr_array_add(wanted, plan->candidates->pdata[i]);
    g_ptr_array_sort(wanted, bt_cdash_by_row_id);
    for (guint i = 0; i < wanted->len; i++) {
        Candidate *candidate = wanted->pdata[i];
        candidate->row = bt_cdash_keep_test(plan->context, candidate->id);
    }
}

static void search(BtGqlCall *call, Plan *plan, const BtCdashCall *relation)
{
    size_t from = plan->order->len ? plan->skip : 0;

    plan->total = 0;
    bt_cdash_each_match(call, relation, plan->filter, consider, plan);
    keep_best(plan);
    if (bt_cdash_spans_builds(relation->field))
        fetch_again(plan, from);
    g_ptr_array_set_size(plan->page, 0);
    for (size_t i = from; i < plan->candidates->len; i++) {
        const Candidate *candidate = plan->candidates->pdata[i];
        if (candidate->row)
            g_ptr_array_add(plan->page, candidate->row);
    }
    keep_candidates(plan, 0);
    plan->rows = bt_cdash_rows(plan->page);
}

static void find_page(BtGqlCall *call, Plan *plan, const BtCdashCall *relation)
{
    const BtCdashReader *reader = &relation->field->reader;

    if (plan->order->len || !bt_cdash_filter_is_empty(plan->filter) ||
        bt_cdash_spans_builds(relation->field)) {
        search(call, plan, relation);
    } else if (reader->rows != bt_cdash_read_steps || reader->number != BT_CDASH_COMMANDS ||
               !bt_cdash_some_commands(plan->context, relation->row, plan->skip, plan->first,
                                       &plan->rows, &plan->total)) {
        BtCdashRows all = bt_cdash_related(relation);
        plan->total = all.count;
        plan->rows =
            plan->skip < all.count
                ? (BtCdashRows){all.at + plan->skip, MIN(plan->first, all.count - plan->skip)}
                : (BtCdashRows){0};
    }
}

BtGqlResult bt_cdash_checked(BtGqlCall *call, BtGqlResult result)
{
    BtCdashContext *context = call->context;

    if (context->error) {
        result = bt_gql_fail(call, NULL, "%s", context->error->message);
        g_clear_error(&context->error);
    }
    return result;
}

BtGqlResult bt_cdash_resolve_relation(BtGqlCall *call, const void *object)
{
    const BtCdashField *field = call->data;
    BtCdashContext *context = call->context;

    if (!call->cache) {
        g_autoptr(GError) error = NULL;
        call->cache = new_plan(call, &error);
        if (!call->cache)
            return bt_gql_fail(call,
                               json_pack("{s{s[s]}}", "validation", field->name, error->message),
                               "Validation failed for the field [%s].", field->name);
        call->free_cache = free_plan;
    }
    Plan *plan = call->cache;
    find_page(call, plan, &(BtCdashCall){context, field, (void *)object, call->arguments});
    plan->held = bt_cdash_pin(context, plan->held);
    switch (field->shape) {
    case BT_CDASH_AS_OBJECT:
        return bt_cdash_checked(call, bt_gql_object(plan->rows.count ? plan->rows.at[0] : NULL));
    case BT_CDASH_AS_LIST:
        return bt_cdash_checked(call, bt_gql_pointers(plan->rows.at, plan->rows.count));
    case BT_CDASH_AS_COUNT:
        return bt_cdash_checked(call, bt_gql_int((int64_t)plan->total));
    default:
        return bt_cdash_checked(call, bt_gql_object(plan));
    }
}

static BtGqlResult cursor_at(BtGqlCall *call, size_t position)
{
    GString *text = bt_gql_scratch(call);

    bt_append_int(text, (int64_t)position);
    g_autofree char *encoded = g_base64_encode((guchar *)text->str, text->len);
    return bt_gql_string(g_string_assign(text, encoded)->str);
}

static BtGqlResult edges(BtGqlCall *call, const void *object)
{
    const Plan *plan = object;
    Edge *list = bt_gql_alloc(call, (plan->rows.count + 1) * sizeof *list);

    for (size_t i = 0; i < plan->rows.count; i++)
        list[i] = (Edge){plan->rows.at[i], plan->skip + i + 1};
    return bt_gql_structs(list, plan->rows.count, sizeof *list);
}

static BtGqlResult page_info(BtGqlCall *call G_GNUC_UNUSED, const void *object)
{
    return bt_gql_object(object);
}

static BtGqlResult node(BtGqlCall *call G_GNUC_UNUSED, const void *object)
{
    return bt_gql_object(((const Edge *)object)->row);
}

static BtGqlResult cursor(BtGqlCall *call, const void *object)
{
    return cursor_at(call, ((const Edge *)object)->position);
}

void bt_cdash_bind_connection(BtGqlSchema *schema, const char *type)
{
    g_autofree char *connection = g_strconcat(type, "Connection", NULL);
    g_autofree char *edge = g_strconcat(type, "Edge", NULL);

    bt_gql_bind(schema, connection, "edges", edges, NULL);
    bt_gql_bind(schema, connection, "pageInfo", page_info, NULL);
    bt_gql_bind(schema, edge, "node", node, NULL);
    bt_gql_bind(schema, edge, "cursor", cursor, NULL);
}

enum { HAS_NEXT, HAS_PREVIOUS, START, END, TOTAL, COUNT, CURRENT, LAST };
static const char *const page_facts[] = {"hasNextPage", "hasPreviousPage", "startCursor",
                                         "endCursor",   "total",           "count",
                                         "currentPage", "lastPage"};

static BtGqlResult page_fact(BtGqlCall *call, const void *object)
{
    const Plan *plan = object;
    size_t count = plan->rows.count, first = plan->first;

    switch ((const char *const *)call->data - page_facts) {
    case HAS_NEXT:
        return bt_gql_bool(first > 0 && plan->skip + count < plan->total);
    case HAS_PREVIOUS:
        return bt_gql_bool(plan->skip > 0);
    case START:
        return count ? cursor_at(call, plan->skip + 1) : bt_gql_null();
    case END:
        return count ? cursor_at(call, plan->skip + count) : bt_gql_null();
    case TOTAL:
        return bt_gql_int((int64_t)plan->total);
    case COUNT:
        return bt_gql_int((int64_t)count);
    case CURRENT:
        return bt_gql_int(first ? (int64_t)(plan->skip / first) + 1 : 1);
    default:
        return bt_gql_int(first ? (int64_t)MAX((plan->total + first - 1) / first, 1) : 0);
    }
}

void bt_cdash_bind_page_info(BtGqlSchema *schema)
{
    for (size_t i = 0; i < G_N_ELEMENTS(page_facts); i++)
        bt_gql_bind(schema, "PageInfo", page_facts[i], page_fact, &page_facts[i]);
}
