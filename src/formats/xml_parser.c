#include "formats/xml_parser.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/xml_text.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

enum { CHUNK_BYTES = 60 << 10, LARGEST_CHUNK_BYTES = 64 << 20, NAME_BYTES = 16 << 10 };
enum { CHUNKS_IN_BATCH = 4 };

#define TOO_LONG "is longer than the limit of %" G_GINT64_FORMAT " bytes"
#define TOO_MANY_NAMES "too many different names of elements and attributes: the limit is %d bytes"

struct BtXmlParser {
    xmlParserCtxt *parser;
    BtXmlText *source;
    const char *input_name;
    BtXmlRule document;     /* holds the roots */
    const BtXmlRule **path; /* the rules of the open elements, after `document` */
    int64_t depth;
    int64_t skipped_depth; /* how many open elements below those have no rule */
    int64_t most_bytes;
    GString *chunk;
    size_t text_start; /* in the batch's texts */
    bool collects_text, is_cut, root_closed, in_trailing_text, ended;
    size_t skipped_lines;
    BtXmlBatch *batch;
    GError *error;
};

/* Ends the walk. The parser is not stopped, since it may go on using its buffers. */
static G_GNUC_PRINTF(3, 4) void refuse(BtXmlParser *xml, BtErrorCode code, const char *format, ...)
{
    va_list arguments;

    if (xml->error)
        return;
    va_start(arguments, format);
    xml->error = g_error_new_valist(BT_ERROR, (int)code, format, arguments);
    va_end(arguments);
    g_prefix_error(&xml->error, "%s:%zu:%d: ", xml->input_name,
                   (size_t)xml->parser->input->line + xml->skipped_lines, xml->parser->input->col);
    xml->parser->disableSAX = true;
    xml->collects_text = false;
}

static void on_text(void *data, const xmlChar *text, int size)
{
    BtXmlParser *xml = data;

    if (!xml->collects_text)
        return;
    g_string_append_len(xml->batch->texts, (const char *)text, size);
    if ((int64_t)(xml->batch->texts->len - xml->text_start) <= xml->most_bytes)
        return;
    if ((xml->is_cut = xml->path[xml->depth]->is_output))
        bt_xml_cut_middle(xml->batch->texts, xml->text_start, xml->most_bytes);
    else
        refuse(xml, BT_ERROR_LIMIT, "a text " TOO_LONG, xml->most_bytes);
}

/* The text of one that closes is at the end of the batch already. */
static void add_event(BtXmlParser *xml, const BtXmlRule *rule, const xmlChar *name, bool opens,
                      size_t size)
{
    BtXmlEvent event = {
        .rule = rule,
        .name = (const char *)name,
        .line = (size_t)xml->parser->input->line + xml->skipped_lines,
        .column = (size_t)xml->parser->input->col,
        .opens = opens,
        .offset = xml->batch->texts->len - (opens ? 0 : size),
        .size = size,
    };

    g_array_append_val(xml->batch->events, event);
    if (!opens)
        g_string_append_c(xml->batch->texts, '\0');
}

/* Invalid bytes are allowed in output, but in a name they would change it. */
static void check_name(BtXmlParser *xml, const char *field, const char *value)
{
    static const char *const names[] = {"name", "classname", "BuildName", NULL};

    if (bt_word_index(names, field) >= 0 && strstr(value, "\ufffd"))
        refuse(xml, BT_ERROR_INPUT, BT_NOT_UTF8);
}

/* libxml2 gives five pointers for each attribute, and does not end the values. */
static void add_attributes(BtXmlParser *xml, const xmlChar **given, size_t count)
{
    enum { NAME, PREFIX, NAMESPACE, VALUE, VALUE_END, POINTERS };
    const xmlChar **end = given + count * POINTERS;
    GString *texts = xml->batch->texts;
    size_t used = texts->len, size = 0;
    bool may_be_wrong = bt_xml_text_had_stray_bytes(xml->source);

    for (const xmlChar **at = given; at < end; at += POINTERS)
        size += strlen((const char *)at[NAME]) + (size_t)(at[VALUE_END] - at[VALUE]) + 2;
    char *to = g_string_set_size(texts, used + size)->str + used;
    for (const xmlChar **at = given; at < end; at += POINTERS) {
        char *value = stpcpy(to, (const char *)at[NAME]) + 1;

        to = mempcpy(value, at[VALUE], (size_t)(at[VALUE_END] - at[VALUE]));
        *to++ = '\0';
        if (may_be_wrong)
            check_name(xml, (const char *)at[NAME], value);
    }
}

static void on_open(void *data, const xmlChar *local_name, const xmlChar *prefix G_GNUC_UNUSED,
                    const xmlChar *uri G_GNUC_UNUSED, int namespace_count G_GNUC_UNUSED,
                    const xmlChar **namespaces G_GNUC_UNUSED, int attribute_count,
                    int default_count G_GNUC_UNUSED, const xmlChar **attributes)
{
    BtXmlParser *xml = data;
    const char *name = (const char *)local_name;
    xmlChar next = *xml->parser->input->cur;

    /* libxml2 reports a tag that was cut off, by what is left of its name, before it fails. */
    if (next != '>' && next != '/')
        return;
    const BtXmlRule *rule =
        xml->skipped_depth ? NULL : bt_xml_find_rule(xml->path[xml->depth]->children, name);
    if (xml->depth + xml->skipped_depth >= bt_limits.nesting)
        refuse(xml, BT_ERROR_LIMIT,
               "elements are nested deeper than the limit of %" G_GINT64_FORMAT, bt_limits.nesting);
    if (!rule && xml->depth == 0)
        refuse(xml, BT_ERROR_INPUT, "the root element <%.60s> is not of this format", name);
    if (!rule || xml->error) {
        xml->skipped_depth++;
        return;
    }
    xml->path[++xml->depth] = rule;
    xml->collects_text = !rule->children && rule->close;
    if (rule->open)
        add_event(xml, rule, local_name, true, (size_t)attribute_count);
    if (rule->open && attribute_count > 0)
        add_attributes(xml, attributes, (size_t)attribute_count);
    xml->text_start = xml->batch->texts->len;
}

static void on_close(void *data, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED)
{
    BtXmlParser *xml = data;

    if (xml->skipped_depth) {
        xml->skipped_depth--;
        return;
    }
    const BtXmlRule *rule = xml->path[xml->depth--];
    xml->root_closed = xml->depth == 0;
    if (xml->is_cut && xml->collects_text) {
        /* A copy, so that not every batch in turn keeps the room for a long text. */
        g_autoptr(GString) texts = xml->batch->texts;
        bt_xml_cut_middle(texts, xml->text_start, xml->most_bytes);
        xml->batch->texts = g_string_new_len(texts->str, (gssize)texts->len);
    }
    xml->is_cut = false;
    if (xml->collects_text && bt_xml_text_had_stray_bytes(xml->source))
        check_name(xml, (const char *)name, xml->batch->texts->str + xml->text_start);
    if (rule->close)
        add_event(xml, rule, name, false,
                  xml->collects_text ? xml->batch->texts->len - xml->text_start : 0);
    xml->collects_text = false;
}

static void on_instruction(void *data, const xmlChar *target, const xmlChar *given)
{
    BtXmlParser *xml = data;
    const char *text = given ? (const char *)given : "";
    const BtXmlRule *rule = xml->skipped_depth ? NULL : xml->path[xml->depth]->children;

    for (; rule && rule->name; rule++) {
        if (*rule->name == '?' && strcmp(rule->name + 1, (const char *)target) == 0) {
            g_string_append(xml->batch->texts, text);
            add_event(xml, rule, (const xmlChar *)rule->name, false, strlen(text));
        }
    }
}

/* Entities and default attributes can make a small file huge, and no format of ours has them. */
static void on_doctype(void *data, const xmlChar *name G_GNUC_UNUSED,
                       const xmlChar *public_id G_GNUC_UNUSED,
                       const xmlChar *system_id G_GNUC_UNUSED)
{
    BtXmlParser *xml = data;

    if (*xml->parser->input->cur == '[') {
        refuse(xml, BT_ERROR_INPUT,
               "a DOCTYPE may not declare entities or anything else; remove it");
        xmlStopParser(xml->parser);
    }
}

/* A second report is not to be lost unnoticed. */
static bool is_only_text(const BtXmlParser *xml, const char *text)
{
    return xml->root_closed && xml->path[1]->amid_text && !strstr(text, "<test") &&
           !strstr(text, "</test");
}

static void on_problem(void *data, const xmlError *problem)
{
    BtXmlParser *xml = data;
    bool is_entity =
        problem->code == XML_ERR_UNDECLARED_ENTITY || problem->code == XML_WAR_UNDECLARED_ENTITY;

    if (xml->error || (problem->level != XML_ERR_FATAL && !is_entity))
        return;
    const char *message = bt_or(problem->message, "");
    if (xml->in_trailing_text || is_only_text(xml, (const char *)xml->parser->input->cur))
        xml->in_trailing_text = true;
    else if (problem->code == XML_ERR_NO_MEMORY || xmlDictGetUsage(xml->parser->dict) > NAME_BYTES)
        refuse(xml, BT_ERROR_LIMIT, TOO_MANY_NAMES, NAME_BYTES);
    else if (xml->ended && !xml->root_closed)
        refuse(xml, BT_ERROR_INPUT, "the XML ends too soon; the file is cut off");
    else
        refuse(xml, BT_ERROR_INPUT, "malformed XML: %.*s", (int)MIN(strcspn(message, "\n"), 200),
               message);
}

static void parse_chunk(BtXmlParser *xml)
{
    /* libxml2 holds CDATA back until it ends, so a long one is ended and begun again. */
    if (xml->parser->instate == XML_PARSER_CDATA_SECTION &&
        xml->parser->input->end - xml->parser->input->cur > CHUNK_BYTES &&
        xml->parser->input->end[-1] != ']')
        xmlParseChunk(xml->parser, "]]><![CDATA[", (int)strlen("]]><![CDATA["), false);

    /* An unfinished tag is scanned anew with each chunk, so chunks grow with it. */
    int64_t unfinished = xml->parser->input->end - xml->parser->input->cur;
    size_t wanted = (size_t)CLAMP(unfinished, CHUNK_BYTES, LARGEST_CHUNK_BYTES);
    if (unfinished > MAX(xml->most_bytes, CHUNK_BYTES))
        refuse(xml, BT_ERROR_LIMIT, "a tag " TOO_LONG, xml->most_bytes);
    if (xml->error || !bt_xml_text_read(xml->source, xml->chunk, wanted, &xml->error))
        return;
    xml->ended = xml->chunk->len == 0;
    if (xml->in_trailing_text) {
        if (!is_only_text(xml, xml->chunk->str))
            bt_fail(&xml->error, BT_ERROR_INPUT, "%s: a second report follows the first",
                    xml->input_name);
        return;
    }
    int status = xmlParseChunk(xml->parser, xml->chunk->str, (int)xml->chunk->len, xml->ended);
    /* Newer versions of libxml2 forget the limit on names. Their room grows fourfold at a time. */
    if (xmlDictGetUsage(xml->parser->dict) > (size_t)NAME_BYTES * 4)
        refuse(xml, BT_ERROR_LIMIT, TOO_MANY_NAMES, NAME_BYTES);
    if (xml->ended && (!xml->root_closed || !(xml->parser->wellFormed || xml->in_trailing_text)))
        refuse(xml, BT_ERROR_INPUT, "malformed XML (libxml2's code %d)", status);
}

void bt_xml_parser_fill(BtXmlParser *xml, BtXmlBatch *batch)
{
    /* A text that the last batch began is taken over. It may be that same batch. */
    g_autofree char *begun =
        g_strdup(xml->collects_text ? xml->batch->texts->str + xml->text_start : "");

    xml->batch = batch;
    xml->text_start = 0;
    g_string_assign(batch->texts, begun);
    g_array_set_size(batch->events, 0);
    for (int i = 0; (i < CHUNKS_IN_BATCH || batch->events->len == 0) && !xml->ended && !xml->error;
         i++)
        parse_chunk(xml);
    batch->is_last = xml->ended || xml->error;
    batch->error = xml->error;
}

BtXmlParser *bt_xml_parser_new(BtInput *input, const BtXmlRule *roots, int64_t most_bytes,
                               GError **error)
{
    xmlSAXHandler handlers = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_open,
        .endElementNs = on_close,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .processingInstruction = on_instruction,
        .internalSubset = on_doctype,
        .serror = (xmlStructuredErrorFunc)on_problem, /* its argument is const from 2.12 on */
    };
    g_autoptr(BtXmlParser) xml = g_new0(BtXmlParser, 1);

    xml->input_name = bt_input_name(input);
    xml->document.children = roots;
    xml->path = g_new(const BtXmlRule *, (size_t)bt_limits.nesting + 1);
    xml->path[0] = &xml->document;
    xml->chunk = g_string_new(NULL);
    xml->most_bytes = most_bytes;
    xml->source = bt_xml_text_new(input, &xml->skipped_lines, error);
    if (!xml->source)
        return NULL;
    xml->parser = xmlCreatePushParserCtxt(&handlers, xml, NULL, 0, NULL);
    if (!xml->parser)
        g_error("out of memory");
    /* NOENT resolves "&amp;" in attributes; no other entity can have been declared. */
    xmlCtxtUseOptions(xml->parser,
                      XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
    /* Its time grows with the square of the number of different names. */
    xmlDictSetLimit(xml->parser->dict, NAME_BYTES);
    return g_steal_pointer(&xml);
}

void bt_xml_parser_free(BtXmlParser *xml)
{
    g_clear_pointer(&xml->parser, xmlFreeParserCtxt);
    g_clear_pointer(&xml->source, bt_xml_text_free);
    g_string_free(xml->chunk, true);
    g_clear_error(&xml->error);
    g_free(xml->path);
    g_free(xml);
}
