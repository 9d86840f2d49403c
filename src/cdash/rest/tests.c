/* queryTests.php: the tests of a testing day, across builds. */
#include "base/deadline.h"
#include "base/number.h"
#include "base/text.h"
#include "cdash/rest/listing.h"
#include "cdash/rest/rest.h"
#include "cdash/rest/values.h"
#include "store/files.h"
#include "store/steps.h"

#include <string.h>

enum { EXCERPT_BYTES = 200 };

static const struct {
    int rank;
    const char *text, *style;
} statuses[] = {
    [BT_TEST_FAILED] = {0, "Failed", "error"},
    [BT_TEST_NOT_RUN] = {1, "Not Run", "warning"},
    [BT_TEST_PASSED] = {2, "Passed", "normal"},
};

typedef struct {
    const BtCdashBuild *build;
    const char *name, *details, *labels;
    int64_t id, output_blob;
    double seconds;
    BtTestStatus status;
} Row;

typedef struct {
    const BtFilter *filter;
    BtCdashBuild *build;
    GArray *rows;
    GStringChunk *texts;
} Collector;

static bool collect_test(void *context, const BtTest *test)
{
    Collector *collector = context;
    BtSubject subject = {.build = bt_cdash_owner(collector->build, test->subproject), .test = test};

    if (!bt_filter_passes(collector->filter, &subject))
        return true;

    g_autofree char *labels = bt_rest_join_labels(test->labels);
    Row row = {
        .build = subject.build,
        .name = g_string_chunk_insert_const(collector->texts, test->name),
        .details = g_string_chunk_insert_const(collector->texts, bt_or(test->details, "")),
        .labels = g_string_chunk_insert_const(collector->texts, labels),
        .id = bt_cdash_step_id(collector->build->id, test->position),
        .output_blob = test->output_blob,
        .seconds = test->seconds,
        .status = test->status,
    };
    g_array_append_val(collector->rows, row);
    return true;
}

static bool could_have_matches(const BtFilter *filter, const BtCdashBuild *build)
{
    bool could = bt_filter_passes(filter, &(BtSubject){.build = build});

    for (guint i = 0; !could && i < build->children->len; i++)
        could = bt_filter_passes(filter, &(BtSubject){.build = build->children->pdata[i]});
    return could && build->stored->tests > 0;
}

static int by_status_and_name(const void *a, const void *b)
{
    const Row *left = a, *right = b;
    int order = statuses[left->status].rank - statuses[right->status].rank;

    if (order == 0)
        order = strcmp(left->name, right->name);
    return order ? order : BT_COMPARE(left->id, right->id);
}

static json_t *describe_test(const BtListing *listing, const Row *row)
{
    const BtBuild *stored = row->build->stored;

    return json_pack(
        "{ss ss ss ss so ss ss ss+ so so ss? so so so}", "testname", row->name, "site",
        stored->site, "buildName", stored->name, "group", stored->group, "buildstarttime",
        bt_rest_time(row->build->start_ms, BT_REST_INSTANT), "status", statuses[row->status].text,
        "statusclass", statuses[row->status].style, "details", row->details, "\n", "time",
        bt_rest_real(row->seconds), "prettyTime", bt_rest_duration(row->seconds), "labels",
        bt_nonempty(row->labels), "siteLink",
        bt_rest_link("sites", bt_listing_site_id(listing, row->build)), "buildSummaryLink",
        bt_rest_link("builds", row->build->id), "testDetailsLink", bt_rest_link("tests", row->id));
}

/* The whole characters around `offset`. */
static json_t *excerpt(const char *output, gssize offset)
{
    const char *start = output + MAX(offset - EXCERPT_BYTES / 2, 0), *end;

    while ((*start & 0xc0) == 0x80)
        start++;
    g_utf8_validate(start, (gssize)MIN(strlen(start), (size_t)EXCERPT_BYTES), &end);
    return json_stringn(start, (size_t)(end - start));
}

/* Leaves *test NULL if the filter refuses its output. */
static bool describe_if_passes(const BtListing *listing, BtStore *store, const Row *row,
                               json_t **test, GError **error)
{
    if (!bt_filter_has_kind(listing->filter, BT_FIELD_OUTPUT)) {
        *test = describe_test(listing, row);
        return true;
    }

    g_autofree char *output = bt_store_read_text(store, row->output_blob, error);
    gssize offset;
    if (!output || !bt_filter_search_output(listing->filter, output, &offset, error))
        return false;
    if (offset >= 0) {
        *test = describe_test(listing, row);
        json_object_set_new(*test, "matchingoutput", excerpt(output, offset));
    }
    return true;
}

static bool write_tests(const BtListing *listing, BtStore *store, GHashTable *query, BtSpool *out,
                        GError **error)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t count = 0;

    for (guint i = 0; i < listing->found->len; i++) {
        Collector collector = {listing->filter, listing->found->pdata[i], rows, texts};
        if (could_have_matches(listing->filter, collector.build) &&
            !bt_store_each_test(store, collector.build->stored, collect_test, &collector, error))
            return false;
    }
    g_array_sort(rows, by_status_and_name);
    for (guint i = 0; i < rows->len && (!listing->limit || count < listing->limit); i++) {
        g_autoptr(json_t) test = NULL;
        if (!bt_deadline_check(error) ||
            !describe_if_passes(listing, store, &g_array_index(rows, Row, i), &test, error))
            return false;
        if (!test)
            continue;
        bt_rest_write_json(g_string_assign(text, count++ ? "," : ""), test, query);
        if (!bt_spool_write(out, text->str, text->len, error))
            return false;
    }
    return bt_spool_write(out, "]}", 2, error);
}

bool bt_rest_query_tests(BtStore *store, GHashTable *query, BtSpool *out, GError **error)
{
    g_auto(BtListing) listing = {0};
    g_autoptr(GString) head = g_string_new(NULL);

    if (!bt_rest_param(query, "project"))
        listing.answer = bt_listing_without_project();
    else if (bt_listing_open(&listing, store, query, BT_REST_TESTS, error))
        json_object_set_new(listing.answer, "extrameasurements", json_array());
    else
        return false;

    bt_rest_write_json(head, listing.answer, query);
    /* The list is the last member, in place of the closing brace. */
    if (listing.found)
        g_string_append(g_string_truncate(head, head->len - 1), ",\"builds\":[");
    return bt_spool_write(out, head->str, head->len, error) &&
           (!listing.found || write_tests(&listing, store, query, out, error));
}
