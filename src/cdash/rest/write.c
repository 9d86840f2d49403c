/* Answers as JSON, and as the pages that TriBITS's mails link to. */
#include "base/number.h"
#include "base/text.h"
#include "cdash/rest/rest.h"
#include "formats/json_write.h"

#include <string.h>

/* NULL unless `value` is text that looks like a plain decimal number. */
static json_t *as_number(const json_t *value)
{
    const char *text = json_string_value(value);
    int64_t whole;
    double real;

    if (!text || text[strspn(text, "-.0123456789")])
        return NULL;
    if (bt_parse_int(text, &whole))
        return json_integer(whole);
    return strchr(text, '.') && bt_parse_double(text, &real) ? json_real(real) : NULL;
}

static void cast_numbers(json_t *answer)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    g_ptr_array_add(pending, answer);
    while (pending->len) {
        json_t *container = g_ptr_array_remove_index(pending, pending->len - 1);
        for (size_t i = 0; i < json_array_size(container); i++)
            g_ptr_array_add(pending, json_array_get(container, i));
        for (void *at = json_object_iter(container); at;
             at = json_object_iter_next(container, at)) {
            json_t *value = json_object_iter_value(at);
            bool is_revision = bt_equal(json_object_iter_key(at), "files");
            json_t *number = is_revision ? NULL : as_number(value);
            if (number)
                json_object_iter_set_new(container, at, number);
            else if (json_is_object(value) || json_is_array(value))
                g_ptr_array_add(pending, value);
        }
    }
}

void bt_rest_write_json(GString *out, json_t *answer)
{
    if (json_is_null(answer))
        return;
    cast_numbers(answer);
    bt_json_append(out, answer);
}

typedef struct {
    const char *title, *key, *inner_key;
} Column;

static void append_element(GString *out, const char *tag, const json_t *value)
{
    g_string_append_printf(out, "<%s>", tag);
    if (json_is_string(value))
        bt_append_html(out, json_string_value(value));
    else if (json_is_number(value))
        bt_json_append(out, value);
    g_string_append_printf(out, "</%s>", tag);
}

#define TABLE_END "</table>\n"

static void begin_table(GString *out, const Column *columns)
{
    g_string_append(out, "\n<table>\n<tr>");
    for (const Column *column = columns; column->title; column++)
        g_string_append_printf(out, "<th scope=\"col\">%s</th>", column->title);
    g_string_append(out, "</tr>\n");
}

/* What the row lacks is taken from `answer`, as a child's site and name are. */
static void append_row(GString *out, const Column *columns, const json_t *row, const json_t *answer)
{
    g_string_append(out, "<tr>");
    for (const Column *column = columns; column->title; column++) {
        const json_t *value = json_object_get(row, column->key);
        if (!value)
            value = json_object_get(answer, column->key);
        append_element(out, "td",
                       column->inner_key ? json_object_get(value, column->inner_key) : value);
    }
    g_string_append(out, "</tr>\n");
}

/* Gives false if the answer is a refusal, which it has then written. */
static bool begin_page(GString *out, const char *title, const json_t *answer)
{
    const char *refusal =
        json_is_null(answer) ? "there is no such project" : bt_json_text(answer, "error");

    g_string_append_printf(out,
                           "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                           "<meta name=\"viewport\" content=\"width=device-width\">\n"
                           "<title>%s</title>\n<style>:root{color-scheme:light dark;"
                           "font-family:system-ui,sans-serif}table{border-collapse:collapse}"
                           "td,th{border:1px solid #8886;padding:.2em .6em;text-align:left}"
                           "</style>\n",
                           title);
    if (refusal) {
        g_autoptr(json_t) text = json_string(refusal);
        append_element(out, "p", text);
        return false;
    }
    append_element(out, "h1", json_object_get(answer, "projectname"));
    return true;
}

void bt_rest_write_index_page(GString *out, json_t *answer)
{
    static const Column columns[] = {
        {"Site", "site"},
        {"Build name", "buildname"},
        {"Label", "label"},
        {"Started", "builddate"},
        {"Revision", "update", "files"},
        {"Configure errors", "configure", "error"},
        {"Configure warnings", "configure", "warning"},
        {"Build errors", "compilation", "error"},
        {"Build warnings", "compilation", "warning"},
        {"Tests not run", "test", "notrun"},
        {"Tests failed", "test", "fail"},
        {"Tests passed", "test", "pass"},
        {"Time", "time"},
        {NULL},
    };
    const json_t *groups = json_object_get(answer, "buildgroups");

    if (begin_page(out, "Builds", answer) && json_array_size(groups) == 0)
        g_string_append(out, "<p>No builds match.</p>\n");
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        const json_t *builds = json_object_get(group, "builds");
        append_element(out, "h2", json_object_get(group, "name"));
        begin_table(out, columns);
        for (size_t j = 0; j < json_array_size(builds); j++)
            append_row(out, columns, json_array_get(builds, j), answer);
        g_string_append(out, TABLE_END);
    }
}

static const Column test_columns[] = {
    {"Site", "site"},
    {"Build name", "buildName"},
    {"Test", "testname"},
    {"Status", "status"},
    {"Time", "prettyTime"},
    {"Details", "details"},
    {"Labels", "labels"},
    {"Build started", "buildstarttime"},
    {"Matching output", "matchingoutput"},
    {NULL},
};

static bool begin_tests_page(GString *out, json_t *answer)
{
    if (!begin_page(out, "Tests", answer))
        return false;
    begin_table(out, test_columns);
    return true;
}

static void add_test_row(GString *out, json_t *test)
{
    append_row(out, test_columns, test, NULL);
}

const BtRestTestsWriter bt_rest_tests_as_page = {begin_tests_page, add_test_row, "", TABLE_END};

static bool begin_tests_json(GString *out, json_t *answer)
{
    bt_rest_write_json(out, answer);
    if (json_object_get(answer, "error"))
        return false;
    /* The list is the last member, in place of the closing brace. */
    g_string_append(g_string_truncate(out, out->len - 1), ",\"builds\":[");
    return true;
}

const BtRestTestsWriter bt_rest_tests_as_json = {begin_tests_json, bt_rest_write_json, ",", "]}"};
