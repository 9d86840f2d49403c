/* Runs the rules' handlers. A long document is parsed on a thread of its own meanwhile, since
 * parsing and handling take about as long as each other. */
#include "formats/xml.h"

#include "base/log.h"
#include "base/text.h"
#include "formats/xml_parser.h"
#include "formats/xml_text.h"

#include <string.h>

enum { BATCHES = 4 };

struct BtXml {
    const char *input_name;
    BtXmlReader *reader;
    const BtXmlEvent *event; /* the current one */
    GPtrArray *attributes;
    size_t warnings;

    BtXmlParser *parser;
    GAsyncQueue *filled; /* batches on their way from the parser's thread */
};

static void handle_event(BtXml *xml, const BtXmlEvent *event, char *bytes, GError **error)
{
    BtXmlElement element = {xml, event->name, event->rule->tag, NULL, bytes, event->size, error};

    xml->event = event;
    if (event->opens) {
        if (xml->attributes->len <= 2 * event->size)
            g_ptr_array_set_size(xml->attributes, (int)(2 * event->size + 1));
        const char **attributes = (const char **)xml->attributes->pdata;
        element.attributes = attributes;
        for (size_t i = 0; i < 2 * event->size; i++, bytes += strlen(bytes) + 1)
            *attributes++ = bytes;
        *attributes = NULL;
    }
    (event->opens ? event->rule->open : event->rule->close)(xml->reader, &element);
}

static bool handle_batch(BtXml *xml, BtXmlBatch *batch, GError **error)
{
    g_autoptr(GError) failure = NULL;

    for (guint i = 0; i < batch->events->len && !failure; i++) {
        const BtXmlEvent *event = &g_array_index(batch->events, BtXmlEvent, i);
        handle_event(xml, event, batch->texts->str + event->offset, &failure);
    }
    if (failure)
        g_prefix_error(&failure, "%s:%zu:%zu: ", xml->input_name, xml->event->line,
                       xml->event->column);
    return bt_check(failure, error) && bt_check(batch->error, error);
}

static void fill(void *batch, void *context)
{
    BtXml *xml = context;

    bt_xml_parser_fill(xml->parser, batch);
    g_async_queue_push(xml->filled, batch);
}

static bool handle_all(BtXml *xml, BtXmlBatch *batches, GError **error)
{
    BtXmlBatch *batch = batches;
    bool ok;

    bt_xml_parser_fill(xml->parser, batch);
    GThreadPool *pool = batch->is_last ? NULL : g_thread_pool_new(fill, xml, 1, true, NULL);
    /* Where no thread can be started, as under a cluster's process limit, this one does both. */
    bool has_thread = pool && g_thread_pool_get_num_threads(pool) > 0;
    for (int i = 1; has_thread && i < BATCHES; i++)
        g_thread_pool_push(pool, &batches[i], NULL);
    while ((ok = handle_batch(xml, batch, error)) && !batch->is_last) {
        if (has_thread)
            g_thread_pool_push(pool, batch, NULL);
        else
            fill(batch, xml);
        batch = g_async_queue_pop(xml->filled);
    }
    if (pool)
        g_thread_pool_free(pool, true, true);
    return ok;
}

bool bt_xml_walk(BtInput *input, const BtXmlRule *roots, int64_t most_bytes, BtXmlReader *reader,
                 GError **error)
{
    g_autoptr(BtXmlParser) parser = bt_xml_parser_new(input, roots, most_bytes, error);
    g_autoptr(GPtrArray) attributes = g_ptr_array_new();
    g_autoptr(GAsyncQueue) filled = g_async_queue_new();
    BtXml xml = {bt_input_name(input), reader, .attributes = attributes, .parser = parser, filled};
    BtXmlBatch batches[BATCHES];

    if (!parser)
        return false;
    for (int i = 0; i < BATCHES; i++)
        batches[i] =
            (BtXmlBatch){g_array_new(false, false, sizeof(BtXmlEvent)), g_string_new(NULL)};
    bool ok = handle_all(&xml, batches, error);
    for (int i = 0; i < BATCHES; i++) {
        g_array_unref(batches[i].events);
        g_string_free(batches[i].texts, true);
    }
    bt_warn_suppressed_count(xml.input_name, xml.warnings);
    return ok;
}

/* Where the root's name begins, or NULL. */
static const char *skip_prolog(const char *at)
{
    for (;;) {
        at = bt_skip_blanks(at);
        if (*at++ != '<')
            return NULL;
        if (*at != '?' && *at != '!')
            return at;

        const char *end = *at == '?' ? "?>" : g_str_has_prefix(at, "!--") ? "-->" : ">";
        if (!(at = strstr(at, end)))
            return NULL;
        at += strlen(end);
        at += strspn(at, BT_BLANKS "]>"); /* the end of a DOCTYPE with declarations */
    }
}

bool bt_xml_has_root(const BtInput *input, const BtXmlRule *roots)
{
    g_autofree char *wide = bt_xml_text_wide_head(input);
    const char *head = bt_or(wide, bt_input_head(input, NULL));
    /* A log or a manual may only quote a report. */
    bool is_meant = g_ascii_strcasecmp(bt_or(strrchr(bt_input_name(input), '.'), ""), ".xml") == 0;
    const char *root = skip_prolog(is_meant && roots->amid_text ? bt_xml_text_start(head) : head);
    g_autofree char *name = root ? g_strndup(root, strcspn(root, BT_BLANKS "/>")) : NULL;

    return name && bt_xml_find_rule(roots, name);
}

const char *bt_xml_attribute(const BtXmlElement *element, const char *name)
{
    for (const char *const *pair = element->attributes; *pair; pair += 2) {
        if (bt_xml_same_name(pair[0], name))
            return pair[1];
    }
    return NULL;
}

void bt_xml_warn(const BtXmlElement *element, const char *format, ...)
{
    va_list arguments;

    if (!bt_warning_is_shown(&element->xml->warnings))
        return;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const BtXmlEvent *event = element->xml->event;
    bt_warn("%s:%zu:%zu: %s", element->xml->input_name, event->line, event->column, message);
}
