/* Times, numbers, the store's packing and escaping: most of it must come back as it went in. */
#include "fuzz.h"

#include "base/number.h"
#include "base/text.h"
#include "cdash/rest/days.h"
#include "cdash/rest/values.h"
#include "formats/json_write.h"
#include "model/mask.h"
#include "store/numbers.h"
#include "store/template.h"

#include <string.h>

static void check_nightly(const char *text)
{
    enum { SOME_DAY = 20458 };
    g_autoptr(GError) error = NULL;
    BtNightly nightly;
    bool parsed = bt_nightly_parse(text, &nightly, &error);

    fuzz_check_outcome(parsed, error);
    if (!parsed)
        return;
    g_assert_cmpint(bt_nightly_day_of(&nightly, bt_nightly_start_ms(&nightly, SOME_DAY)), ==,
                    SOME_DAY);
    g_time_zone_unref(nightly.zone);
}

static void run_times(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                      G_GNUC_UNUSED size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) written = g_string_new(NULL);
    BtTimeSpan span, back;
    int64_t ms;

    check_nightly(text);
    bool parsed = bt_rest_parse_instant(text, &ms, &error);
    fuzz_check_outcome(parsed, error);
    if (!bt_time_parse_event(text, &span, NULL))
        return;
    g_assert_true(span.start_ms <= BT_MAX_TIME_MS && span.length_ms > 0);
    bt_append_time(written, span.start_ms);
    g_assert_true(bt_time_parse(written->str, &back, NULL));
    g_assert_cmpint(back.start_ms, ==, span.start_ms);
}

static void run_numbers(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                        G_GNUC_UNUSED size_t size)
{
    g_autoptr(GString) out = g_string_new(NULL);
    int64_t integer, integer_back;
    double real, real_back;

    if (bt_parse_int(text, &integer)) {
        bt_append_int(out, integer);
        g_assert_true(bt_parse_int(out->str, &integer_back) && integer_back == integer);
    }
    if (bt_parse_double(text, &real)) {
        bt_append_double(g_string_truncate(out, 0), real);
        g_assert_true(bt_parse_double(out->str, &real_back) && real_back == real);
        bt_append_duration(out, real);
        bt_append_bytes(out, real);
    }
    if (bt_rest_parse_duration(text, &real))
        json_decref(bt_rest_duration(real));
}

static void run_packing(G_GNUC_UNUSED const FuzzTarget *target, const char *text, size_t size)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(GString) back = g_string_new(NULL);

    bt_numbers_pack(packed, text);
    BtNumbers numbers = {(const guchar *)packed->str, (const guchar *)packed->str + packed->len};
    g_assert_true(bt_numbers_unpack(&numbers, back) && numbers.at == numbers.end);
    g_assert_cmpstr(back->str, ==, text);

    BtNumbers damaged = {(const guchar *)text, (const guchar *)text + size};
    while (bt_numbers_unpack(&damaged, back))
        g_assert_true(damaged.at <= damaged.end);
}

/* The input is a text and then what fills its slots, parted by '|'. */
static void run_templates(G_GNUC_UNUSED const FuzzTarget *target, const char *text,
                          G_GNUC_UNUSED size_t size)
{
    g_auto(GStrv) pieces = g_strsplit(bt_or(text, "|"), "|", BT_SLOT_LIMIT);
    g_autoptr(GString) stored = g_string_new(NULL);
    g_autoptr(GString) back = g_string_new(NULL);
    BtSlots slots = {{NULL}};

    for (int slot = 1; pieces[slot]; slot++)
        slots.text[slot] = pieces[slot];
    bt_template_append(stored, pieces[0]);
    bt_template_fold(stored, 0, &slots);
    bt_template_expand(back, stored->str, &slots);
    g_assert_cmpstr(back->str, ==, pieces[0]);
    if (pieces[1] && bt_template_expands_to(stored->str, &slots, pieces[1]))
        g_assert_cmpstr(pieces[1], ==, pieces[0]);

    g_autofree char *list = bt_template_from_list((const char *const *)pieces);
    g_auto(GStrv) items = bt_template_to_list(list);
    for (guint i = 0; i <= g_strv_length(pieces); i++)
        g_assert_cmpstr(items[i], ==, pieces[i]);
    /* As from a damaged store. */
    bt_template_expand(back, text, &slots);
}

/* What `append` writes is UTF-8 with none of `banned`, except after a backslash if `quoting`. */
static GString *escape(void (*append)(GString *, const char *), const char *text,
                       const char *banned, bool quoting)
{
    GString *out = g_string_new(NULL);

    append(out, text);
    g_assert_true(g_utf8_validate(out->str, (gssize)out->len, NULL));
    for (const char *at = out->str; *at; at += quoting && *at == '\\' && at[1] ? 2 : 1)
        g_assert_null(strchr(banned, *at));
    return out;
}

static void check_csv_cell(const char *cell)
{
    bool quoted = false;

    g_assert_true(!*cell || !strchr("=+-@\t\r", cell[*cell == '"']));
    for (; *cell; cell++) {
        quoted ^= *cell == '"';
        g_assert_true(quoted || !strchr(",\r\n", *cell));
    }
    g_assert_false(quoted);
}

static void append_json(GString *out, const char *text)
{
    bt_json_append_value(out, bt_text(text));
}

static void run_escaping(G_GNUC_UNUSED const FuzzTarget *target, const char *text, size_t size)
{
    g_autoptr(GString) csv = escape(bt_append_csv_cell, text, "\033\r", false);
    g_autoptr(GString) json = escape(append_json, text, "\r\n", false);
    g_autoptr(json_t) string = fuzz_parse_json(json);
    g_autofree char *shortened = bt_text_shorten(text, (long)size / 2 + 1);

    g_string_free(escape(bt_append_html, text, "<>\"'\033", false), true);
    g_string_free(escape(bt_append_markdown, text, "<>[]|*_`\r\n", true), true);
    g_string_free(escape(bt_append_printable, text, "\033\a\b\r\n\177", false), true);
    check_csv_cell(csv->str);
    g_free(bt_mask_bytes(text, &(size_t){size}));
    g_free(bt_mask_json(text, &(size_t){strlen(text)}));
    if (g_utf8_validate(text, -1, NULL))
        g_assert_cmpstr(json_string_value(string), ==, text);
    g_assert_cmpint(g_utf8_strlen(shortened, -1), <=, size / 2 + 1);
}

const FuzzTarget fuzz_text_targets[] = {
    {"times", run_times},         {"numbers", run_numbers},   {"packing", run_packing},
    {"templates", run_templates}, {"escaping", run_escaping}, {NULL},
};
