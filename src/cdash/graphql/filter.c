#include "cdash/graphql/filter.h"

#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cdash/graphql/steps.h"

#include <string.h>

typedef enum { ALL, ANY, HAS, CONTAINS, EQ, NE, GT, LT, GE, LE, OPERATORS } Operator;
static const char *const operator_names[] = {"all", "any", "has", "contains", "eq",
                                             "ne",  "gt",  "lt",  "ge",       "le"};

struct BtCdashFilter {
    Operator kind;
    const BtCdashField *field;
    BtValue operand;
    GPtrArray *inner;
    /* By id, for `has` on a to-one relation: many rows lead to the same one, and every cycle of
     * relations passes through such a step. */
    GHashTable *verdicts;
};

void bt_cdash_filter_free(BtCdashFilter *filter)
{
    g_ptr_array_unref(filter->inner);
    g_clear_pointer(&filter->verdicts, g_hash_table_unref);
    g_free(filter);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCdashFilter, bt_cdash_filter_free)

bool bt_cdash_filter_is_empty(const BtCdashFilter *filter)
{
    return filter->kind <= ANY && filter->inner->len == 0;
}

static bool read_operand(BtCdashFilter *filter, const json_t *given, GError **error)
{
    const char *text = json_string_value(given);
    BtCdashShape shape = filter->field->shape;
    BtTimeSpan time;
    int64_t id;

    if (json_is_null(given)) {
        filter->operand = bt_null();
    } else if (filter->kind == CONTAINS && shape != BT_CDASH_AS_TEXT) {
        return bt_fail(error, BT_ERROR_USAGE, "contains needs a text field, and %s is not one",
                       filter->field->name);
    } else if (shape == BT_CDASH_AS_TEXT) {
        filter->operand = bt_text(text);
    } else if (shape == BT_CDASH_AS_SECOND || shape == BT_CDASH_AS_INSTANT) {
        if (!bt_time_parse(bt_or(text, ""), &time, error))
            return false;
        filter->operand = bt_int(time.start_ms);
    } else if (text) {
        if (!bt_parse_int(text, &id))
            return bt_fail(error, BT_ERROR_USAGE, "'%s' is not an id", text);
        filter->operand = bt_int(id);
    } else {
        filter->operand = shape == BT_CDASH_AS_REAL ? bt_real(json_number_value(given))
                                                    : bt_int(json_integer_value(given));
    }
    return true;
}

static bool add_inner(BtCdashFilter *filter, const BtCdashType *type, json_t *given, GError **error)
{
    BtCdashFilter *inner = bt_cdash_filter_new(type, given, error);

    if (inner)
        g_ptr_array_add(filter->inner, inner);
    return inner != NULL;
}

static bool compile(BtCdashFilter *filter, const BtCdashType *type, json_t *operand, GError **error)
{
    if (filter->kind <= ANY) {
        for (size_t i = 0; i < json_array_size(operand); i++) {
            if (!add_inner(filter, type, json_array_get(operand, i), error))
                return false;
        }
        return true;
    }
    /* Of several relations, CDash takes the first. */
    if (json_object_size(operand) == 0 || (json_object_size(operand) > 1 && filter->kind != HAS))
        return bt_fail(error, BT_ERROR_USAGE,
                       "%s must name exactly one field; join several with all",
                       operator_names[filter->kind]);
    void *member = json_object_iter(operand);
    filter->field = bt_cdash_field(type, json_object_iter_key(member));
    if (filter->kind != HAS)
        return read_operand(filter, json_object_iter_value(member), error);
    if (filter->field->shape == BT_CDASH_AS_OBJECT)
        filter->verdicts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return add_inner(filter, filter->field->related, json_object_iter_value(member), error);
}

BtCdashFilter *bt_cdash_filter_new(const BtCdashType *type, json_t *given, GError **error)
{
    g_autoptr(BtCdashFilter) filter = g_new0(BtCdashFilter, 1);
    json_t *operand = NULL;

    filter->inner = g_ptr_array_new_with_free_func((GDestroyNotify)bt_cdash_filter_free);
    for (int kind = 0; kind < OPERATORS; kind++) {
        json_t *it = json_object_get(given, operator_names[kind]);
        if (!it || json_is_null(it))
            continue;
        if (operand) {
            bt_fail(error, BT_ERROR_USAGE, "a filter has both %s and %s; join them with all or any",
                    operator_names[filter->kind], operator_names[kind]);
            return NULL;
        }
        operand = it;
        filter->kind = (Operator)kind;
    }
    return compile(filter, type, operand, error) ? g_steal_pointer(&filter) : NULL;
}

int bt_cdash_compare(BtValue a, BtValue b)
{
    if (a.type == BT_NULL || b.type == BT_NULL)
        return (a.type == BT_NULL) - (b.type == BT_NULL);
    if (a.type == BT_TEXT)
        return strcmp(a.text, b.text);
    if (a.type == BT_REAL)
        return BT_COMPARE(a.real, b.real);
    return BT_COMPARE(a.integer, b.integer);
}

static bool holds(Operator kind, BtValue value, BtValue operand)
{
    if (operand.type == BT_NULL)
        return kind == (value.type == BT_NULL ? EQ : NE);
    if (value.type == BT_NULL)
        return false;
    if (kind == CONTAINS)
        return strstr(value.text, operand.text) != NULL;
    int order = bt_cdash_compare(value, operand);
    if (order == 0)
        return kind == EQ || kind == GE || kind == LE;
    return kind == NE || (order > 0 ? kind == GT || kind == GE : kind == LT || kind == LE);
}

static bool stop(void *data G_GNUC_UNUSED, void *row G_GNUC_UNUSED)
{
    return false;
}

static bool has(BtGqlCall *call, BtCdashFilter *filter, void *row)
{
    BtCdashCall relation = {call->context, filter->field, row};
    void *verdict;

    if (!filter->verdicts)
        return !bt_cdash_each_match(call, &relation, filter->inner->pdata[0], stop, NULL);
    BtCdashRows related = bt_cdash_related(&relation);
    if (related.count == 0)
        return false;
    int64_t id = bt_cdash_row_id(related.at[0]);
    if (!g_hash_table_lookup_extended(filter->verdicts, &id, NULL, &verdict)) {
        int64_t *key = g_new(int64_t, 1);
        *key = id;
        verdict =
            bt_cdash_each_match(call, &relation, filter->inner->pdata[0], stop, NULL) ? NULL : key;
        g_hash_table_insert(filter->verdicts, key, verdict);
    }
    return verdict != NULL;
}

/* Charges its work to `call`, and makes the context fail once that is refused. */
static bool matches(BtGqlCall *call, BtCdashFilter *filter, void *row)
{
    if (!bt_gql_charge(call, 1, bt_cdash_error(call->context)))
        return false;
    if (filter->kind == HAS)
        return has(call, filter, row);
    if (filter->kind > HAS)
        return holds(filter->kind, bt_cdash_value(call->context, filter->field, row),
                     filter->operand);
    for (guint i = 0; i < filter->inner->len; i++) {
        if (matches(call, filter->inner->pdata[i], row) == (filter->kind == ANY))
            return filter->kind == ANY;
    }
    return filter->kind == ALL || filter->inner->len == 0;
}

bool bt_cdash_each_match(BtGqlCall *call, const BtCdashCall *relation, BtCdashFilter *filter,
                         bool (*visit)(void *data, void *row), void *data)
{
    BtCdashContext *context = call->context;
    bool spans_builds = bt_cdash_spans_builds(relation->field), more = true;
    BtCdashRows builds = spans_builds ? bt_cdash_related(relation) : (BtCdashRows){.count = 1};

    for (size_t i = 0; more && i < builds.count && !context->error; i++) {
        BtCdashRows rows = spans_builds ? bt_cdash_steps(context, builds.at[i], BT_CDASH_TESTS)
                                        : bt_cdash_related(relation);
        BtCdashArena *arena = bt_cdash_pin(context, NULL);
        for (size_t j = 0; more && j < rows.count && !context->error; j++) {
            void *row = rows.at[j];
            more = !matches(call, filter, row) || visit(data, row);
        }
        context->latest = arena;
        arena->holds--;
    }
    return more;
}
