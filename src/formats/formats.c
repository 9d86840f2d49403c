#include "formats/formats.h"

#include "base/text.h"
#include "formats/ctest/ctest.h"
#include "formats/instrumentation/instrumentation.h"
#include "formats/job_log.h"
#include "formats/launcher.h"
#include "formats/ninja/ninja.h"
#include "formats/pack.h"
#include "formats/stream.h"
#include "formats/time_trace/time_trace.h"
#include "formats/timings_file.h"
#include "formats/xml_text.h"

#include <string.h>

static const BtFormat *const formats[] = {
    &bt_format_stream,          &bt_format_pack,
    &bt_format_benchmark,       &bt_format_time_trace,
    &bt_format_instrumentation, &bt_format_launcher,
    &bt_format_junit,           &bt_format_ctest,
    &bt_format_timings,         &bt_format_github_log,
    &bt_format_gitlab_log,      &bt_format_ninja_log,
    &bt_format_ninja_graph,     &bt_format_table_json,
    &bt_format_build_stats,     &bt_format_table_csv,
};

const BtFormat *bt_format_at(size_t index)
{
    return index < G_N_ELEMENTS(formats) ? formats[index] : NULL;
}

const BtFormat *bt_format_of(const BtInput *input)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i]->recognises(input))
            return formats[i];
    }
    return NULL;
}

/* 0 if there is none. The head may end within a character. */
static size_t line_of_stray_byte(const char *head, size_t size)
{
    const char *stray;
    size_t line = 1;

    if (g_utf8_validate(head, (gssize)size, &stray) || head + size - stray < 4)
        return 0;
    for (; head < stray; head++)
        line += *head == '\n';
    return line;
}

bool bt_format_fail_unknown(BtInput *input, GError **error)
{
    size_t size;
    const char *head = bt_input_head(input, &size);
    bool is_empty = strspn(head, BT_BLANKS) == size;
    bool has_text_first = bt_xml_text_start(head) != bt_skip_blanks(head);
    size_t stray_line = line_of_stray_byte(head, size);
    g_autoptr(GString) skipped = g_string_new(NULL);

    /* Damaged compression is the better explanation, and shows right after the head. */
    if (!bt_input_append(input, skipped, size + 1, error))
        return false;
    if (is_empty || has_text_first)
        return bt_fail(error, BT_ERROR_INPUT, "%s: %s", bt_input_name(input),
                       is_empty ? "it is empty" : "there is text before the XML; remove it");
    if (stray_line)
        return bt_fail(error, BT_ERROR_INPUT, "%s: not in a known format; at line %zu " BT_NOT_UTF8,
                       bt_input_name(input), stray_line);

    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", formats[i]->name);
    return bt_fail(error, BT_ERROR_INPUT, "%s: not in a known format (%s)", bt_input_name(input),
                   names->str);
}
