#include "cdash/rest/filter.h"

#include "base/text.h"
#include "cdash/rest/search.h"
#include "cdash/rest/values.h"

#include <string.h>

typedef enum {
    IS_TRUE = 1,
    IS_FALSE,
    EQUAL = 41,
    NOT_EQUAL,
    GREATER,
    LESS,
    IS = 61,
    IS_NOT,
    CONTAINS,
    LACKS,
    STARTS_WITH,
    ENDS_WITH,
    AT = 81,
    NOT_AT,
    AFTER,
    BEFORE,
    EXCLUDE = 92,
    INCLUDE,
    OUTPUT_LACKS,
    OUTPUT_CONTAINS,
    OUTPUT_MISMATCHES,
    OUTPUT_MATCHES,
} Code;

static const struct {
    Code first, last;
} codes[] = {
    [BT_FIELD_BOOLEAN] = {IS_TRUE, IS_FALSE},    [BT_FIELD_NUMBER] = {EQUAL, LESS},
    [BT_FIELD_TEXT] = {IS, ENDS_WITH},           [BT_FIELD_DATE] = {AT, BEFORE},
    [BT_FIELD_SUBPROJECTS] = {EXCLUDE, INCLUDE}, [BT_FIELD_OUTPUT] = {OUTPUT_LACKS, OUTPUT_MATCHES},
};

typedef struct {
    const BtField *field;
    Code code;
    int slot; /* the members of a block share one, and are next to each other */
    char *text;
    double number;
    BtSearch *search;
} Condition;

struct BtFilter {
    GPtrArray *joined, *apart; /* Condition */
    bool any;                  /* slots are joined by OR, and a block's members by AND */
};

static void free_condition(void *data)
{
    Condition *condition = data;

    g_clear_pointer(&condition->search, bt_search_free);
    g_free(condition->text);
    g_free(condition);
}

void bt_filter_free(BtFilter *filter)
{
    g_ptr_array_unref(filter->joined);
    g_ptr_array_unref(filter->apart);
    g_free(filter);
}

static bool read_operand(Condition *it, const char *value, GError **error)
{
    int64_t ms;

    if (it->field->kind == BT_FIELD_NUMBER)
        return bt_rest_parse_duration(value, &it->number) ||
               bt_fail(error, BT_ERROR_USAGE, "'%s' is not a number or a duration", value);
    if (it->field->kind == BT_FIELD_DATE) {
        if (!bt_rest_parse_instant(value, &ms, error))
            return false;
        it->number = floor(bt_ms_to_seconds(ms));
    } else if (it->code >= OUTPUT_MISMATCHES) {
        it->search = bt_search_new(value, error);
        return it->search != NULL;
    } else if (it->code >= CONTAINS && it->code <= ENDS_WITH) {
        it->text = g_strconcat(it->code == STARTS_WITH ? "" : "%", value,
                               it->code == ENDS_WITH ? "" : "%", NULL);
    } else {
        it->text =
            bt_equal(it->field->name, "status") ? g_ascii_strdown(value, -1) : g_strdup(value);
    }
    return true;
}

typedef struct {
    BtFilter *filter;
    GHashTable *query;
    BtRestList list;
    int64_t announced; /* slots and members of blocks */
} Reader;

static const char *lookup(const Reader *reader, const char *block, const char *word, int number)
{
    g_autofree char *key = g_strdup_printf("%s%s%d", block, word, number);

    return g_hash_table_lookup(reader->query, key);
}

static bool add_condition(Reader *reader, const char *block, int number, int slot, GError **error)
{
    const char *spelled = lookup(reader, block, "field", number);
    const char *compare = lookup(reader, block, "compare", number);
    const char *value = lookup(reader, block, "value", number);
    int64_t code = -1;

    if (!bt_nonempty(spelled) || !bt_nonempty(compare) || !value)
        return true;
    if (bt_parse_int(compare, &code) && (code == 0 || code == 40 || code == 60 || code == 80))
        return true;

    g_autofree char *name = g_strndup(spelled, strcspn(spelled, "/"));
    const BtField *field = bt_field_find(name, reader->list);
    if (!field)
        return bt_fail(error, BT_ERROR_USAGE, "there is no field '%s' here", name);
    if (code < codes[field->kind].first || code > codes[field->kind].last)
        return bt_fail(error, BT_ERROR_USAGE, "'%s' takes the codes %d to %d, not '%s'", name,
                       codes[field->kind].first, codes[field->kind].last, compare);

    Condition *condition = g_new(Condition, 1);
    *condition = (Condition){.field = field, .code = (Code)code, .slot = slot};
    g_ptr_array_add(code >= EXCLUDE ? reader->filter->apart : reader->filter->joined, condition);
    return read_operand(condition, value, error);
}

static bool read_count(Reader *reader, const char *key, int64_t *count, GError **error)
{
    if (!bt_rest_count_param(reader->query, key, count, error))
        return false;
    reader->announced = bt_add_known(reader->announced, *count);
    return reader->announced <= BT_FILTER_MAX_CONDITIONS ||
           bt_fail(error, BT_ERROR_LIMIT, "%s: a request may have at most %d filters", key,
                   BT_FILTER_MAX_CONDITIONS);
}

static bool read_slot(Reader *reader, int slot, GError **error)
{
    if (!bt_equal(lookup(reader, "", "field", slot), "block"))
        return add_condition(reader, "", slot, slot, error);

    g_autofree char *block = g_strdup_printf("field%d", slot);
    g_autofree char *count_key = g_strconcat(block, "count", NULL);
    int64_t count;
    bool ok = read_count(reader, count_key, &count, error);
    for (int member = 1; ok && member <= count; member++)
        ok = add_condition(reader, block, member, slot, error);
    return ok;
}

BtFilter *bt_filter_read(GHashTable *query, BtRestList list, GError **error)
{
    g_autoptr(BtFilter) filter = g_new(BtFilter, 1);
    Reader reader = {.filter = filter, .query = query, .list = list};
    int64_t count;

    filter->joined = g_ptr_array_new_with_free_func(free_condition);
    filter->apart = g_ptr_array_new_with_free_func(free_condition);
    filter->any = g_ascii_strcasecmp(bt_or(bt_rest_param(query, "filtercombine"), ""), "or") == 0;
    if (!read_count(&reader, "filtercount", &count, error))
        return NULL;
    for (int slot = 1; slot <= count; slot++) {
        if (!read_slot(&reader, slot, error)) {
            g_prefix_error(error, "filter %d: ", slot);
            return NULL;
        }
    }
    return g_steal_pointer(&filter);
}

static bool holds(const Condition *it, BtSubject *subject)
{
    /* Nothing negates a condition, so this errs only towards letting a build through. */
    if (it->field->of_test && !subject->test)
        return true;
    if (it->field->text) {
        g_autofree char *text = it->field->text(subject, it->field);
        bool found = it->code <= IS_NOT ? bt_equal(bt_or(text, ""), it->text)
                                        : bt_like(bt_or(text, ""), it->text);
        return found != (it->code == IS_NOT || it->code == LACKS);
    }

    double number = it->field->number(subject, it->field);
    switch (it->code) {
    case GREATER:
    case AFTER:
        return number > it->number;
    case LESS:
    case BEFORE:
        return number < it->number;
    case IS_TRUE: /* a Boolean's operand is 0 */
    case NOT_EQUAL:
    case NOT_AT:
        return !isnan(number) && number != it->number;
    default:
        return number == it->number;
    }
}

static const Condition *at(const GPtrArray *conditions, guint index)
{
    return conditions->pdata[index];
}

bool bt_filter_passes(const BtFilter *filter, BtSubject *subject)
{
    const GPtrArray *all = filter->joined;

    for (guint i = 0; i < all->len;) {
        bool result = filter->any;
        for (int slot = at(all, i)->slot; i < all->len && at(all, i)->slot == slot; i++) {
            if (result == filter->any)
                result = holds(at(all, i), subject);
        }
        if (result == filter->any)
            return result;
    }
    return !filter->any || all->len == 0;
}

const char *bt_filter_required_text(const BtFilter *filter, const char *field)
{
    const GPtrArray *all = filter->joined;

    for (guint i = 0; !filter->any && i < all->len; i++) {
        const Condition *it = at(all, i);
        bool alone = (i == 0 || at(all, i - 1)->slot != it->slot) &&
                     (i + 1 == all->len || at(all, i + 1)->slot != it->slot);
        if (alone && it->code == IS && bt_equal(it->field->name, field))
            return it->text;
    }
    return NULL;
}

bool bt_filter_chooses_dates(const BtFilter *filter)
{
    for (guint i = 0; i < filter->joined->len; i++) {
        const Condition *it = at(filter->joined, i);
        if (it->field->kind == BT_FIELD_DATE || bt_equal(it->field->name, "buildstamp") ||
            (bt_equal(it->field->name, "revision") &&
             (it->code == IS || it->code == CONTAINS || it->code == STARTS_WITH)))
            return true;
    }
    return false;
}

bool bt_filter_has_kind(const BtFilter *filter, BtFieldKind kind)
{
    /* Each list has one such field. */
    return filter->apart->len > 0 && at(filter->apart, 0)->field->kind == kind;
}

bool bt_filter_keeps_subproject(const BtFilter *filter, const char *name)
{
    bool only_some = false, included = false;

    for (guint i = 0; i < filter->apart->len; i++) {
        const Condition *it = at(filter->apart, i);
        if (it->code == EXCLUDE && bt_equal(it->text, name))
            return false;
        only_some |= it->code == INCLUDE;
        included |= it->code == INCLUDE && bt_equal(it->text, name);
    }
    return included || !only_some;
}

bool bt_filter_search_output(const BtFilter *filter, const char *output, gssize *offset,
                             GError **error)
{
    gssize first = -1;

    *offset = -1;
    for (guint i = 0; i < filter->apart->len; i++) {
        const Condition *it = at(filter->apart, i);
        const char *literal = it->search ? NULL : strstr(output, it->text);
        gssize found = literal ? literal - output : -1;
        if (it->search && !bt_search_find(it->search, output, &found, error))
            return false;
        if ((found >= 0) != (it->code == OUTPUT_CONTAINS || it->code == OUTPUT_MATCHES))
            return true;
        if (first < 0)
            first = found;
    }
    *offset = MAX(first, 0);
    return true;
}
