/* Each fragment is measured once, however often it is spread. */
#include "graphql/checker.h"

#include "base/text.h"

/* Introspection's lists lead back to each other, so nesting them multiplies the answer. */
enum { MAX_INTROSPECTION_LISTS = 2 };

typedef struct {
    int levels; /* of selection sets */
    int lists;  /* of fields that are named as introspection's lists are */
} Height;

typedef struct {
    BtGqlChecker *checker;
    GHashTable *heights; /* by fragment; `levels` is 0 while it is being measured */
} Survey;

static Height measure(Survey *survey, const BtGqlSelection *selections, int depth);

static Height measure_fragment(Survey *survey, const BtGqlFragment *fragment,
                               const BtGqlLocation *at, int depth)
{
    Height *height = g_hash_table_lookup(survey->heights, fragment);

    if (!height) {
        height = g_new0(Height, 1);
        g_hash_table_insert(survey->heights, (void *)fragment, height);
        *height = measure(survey, fragment->selections, depth);
    } else if (height->levels == 0) {
        bt_gql_report(survey->checker, at, "Cannot spread fragment \"%s\" within itself.",
                      fragment->name);
    }
    return *height;
}

static Height measure_one(Survey *survey, const BtGqlSelection *selection, int depth)
{
    static const char *const lists[] = {"fields", "interfaces", "possibleTypes", "inputFields",
                                        NULL};
    Height height = {0};

    if (selection->kind == BT_GQL_SELECT_SPREAD) {
        const BtGqlFragment *fragment =
            bt_gql_document_fragment(survey->checker->document, selection->name);
        return fragment ? measure_fragment(survey, fragment, &selection->at, depth) : height;
    }
    if (selection->selections)
        height = measure(survey, selection->selections, depth);
    if (selection->kind == BT_GQL_SELECT_FIELD)
        height.lists += g_strv_contains(lists, selection->name);
    if (height.lists > MAX_INTROSPECTION_LISTS &&
        (bt_equal(selection->name, "__schema") || bt_equal(selection->name, "__type")))
        bt_gql_report(survey->checker, &selection->at, "Maximum introspection depth exceeded");
    return height;
}

/* `depth` counts the selection sets around this one. */
static Height measure(Survey *survey, const BtGqlSelection *selections, int depth)
{
    Height tallest = {1, 0};

    for (const BtGqlSelection *selection = selections; selection; selection = selection->next) {
        if (depth < BT_GQL_MAX_NESTING) {
            Height height = measure_one(survey, selection, depth + 1);

            tallest.levels = MAX(tallest.levels, height.levels + 1);
            tallest.lists = MAX(tallest.lists, height.lists);
        }
        if (depth + tallest.levels > BT_GQL_MAX_NESTING) {
            bt_gql_report(survey->checker, &selection->at,
                          "Selections and fragments are nested more than %d levels deep.",
                          BT_GQL_MAX_NESTING);
            survey->checker->stopped = true;
            break;
        }
    }
    return tallest;
}

void bt_gql_check_nesting(BtGqlChecker *checker)
{
    g_autoptr(GHashTable) heights = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Survey survey = {checker, heights};

    for (const BtGqlOperation *each = checker->document->operations; each; each = each->next)
        measure(&survey, each->selections, 0);
    for (const BtGqlFragment *each = checker->document->fragments; each; each = each->next)
        measure_fragment(&survey, each, &each->at, 0);
}
