#include "formats/xml_parser.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/xml_text.h"

#include <inttypes.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

enum { CHUNK_BYTES = 60 << 10, LARGEST_CHUNK_BYTES = 64 << 20, NAME_BYTES = 16 << 10 };
enum { CHUNKS_IN_BATCH = 4 };

struct BtXmlParser {
    xmlParserCtxt *parser;
    BtXmlText *source;
    const char *input_name;
    BtXmlRule document;     /* holds the roots */
    const BtXmlRule **path; /* the rules of the open elements, after `document` */
    int64_t depth;
    int64_t skipped_depth; /* how many open elements below those have no rule */
    GString *chunk, *text;
    bool collects_text, root_closed, in_trailing_text, ended;
    size_t skipped_lines;
    BtXmlBatch *batch;
    GError *error;
};

static char *describe_place(const BtXmlParser *xml)
{
    return g_strdup_printf("%s:%zu:%zu", xml->input_name,
                           (size_t)xmlSAX2GetLineNumber(xml->parser) + xml->skipped_lines,
                           (size_t)xmlSAX2GetColumnNumber(xml->parser));
}

/* Ends the walk with the error that has just been set. */
static void stop(BtXmlParser *xml)
{
    g_autofree char *place = describe_place(xml);

    g_prefix_error(&xml->error, "%s: ", place);
    xmlStopParser(xml->parser);
}

static void refuse_length(BtXmlParser *xml, const char *what)
{
    bt_fail(&xml->error, BT_ERROR_LIMIT, "%s is longer than the limit of %" PRId64 " bytes", what,
            bt_limits.field_bytes);
    stop(xml);
}

const BtXmlRule *bt_xml_find_rule(const BtXmlRule *rules, const char *name)
{
    for (const BtXmlRule *rule = rules; rule && rule->name; rule++) {
        if (bt_xml_same_name(rule->name, name) || *rule->name == '*')
            return rule;
    }
    return NULL;
}

static void on_text(void *data, const xmlChar *text, int size)
{
    BtXmlParser *xml = data;

    if (!xml->collects_text)
        return;
    if ((int64_t)xml->text->len + size > bt_limits.field_bytes)
        refuse_length(xml, "a text");
    else
        g_string_append_len(xml->text, (const char *)text, size);
}

static void add_event(BtXmlParser *xml, const BtXmlRule *rule, const xmlChar *name, bool opens,
                      size_t size)
{
    BtXmlEvent event = {
        .rule = rule,
        .name = (const char *)name,
        .line = (size_t)xml->parser->input->line + xml->skipped_lines,
        .column = (size_t)xml->parser->input->col,
        .opens = opens,
        .offset = xml->batch->texts->len,
        .size = size,
    };

    g_array_append_val(xml->batch->events, event);
}

/* Stray bytes may stand in output, but in a name they would make it another. */
static void check_name(BtXmlParser *xml, const char *field, const char *value)
{
    static const char *const names[] = {"name", "classname", "BuildName", NULL};

    if (!xml->error && bt_word_index(names, field) >= 0 && strstr(value, "\ufffd")) {
        g_autofree char *place = describe_place(xml);
        bt_fail(&xml->error, BT_ERROR_INPUT, "%s: " BT_NOT_UTF8, place);
        xml->parser->disableSAX = true;
    }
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
    if (xml->depth + xml->skipped_depth >= bt_limits.nesting) {
        bt_fail(&xml->error, BT_ERROR_LIMIT,
                "elements are nested deeper than the limit of %" PRId64, bt_limits.nesting);
        stop(xml);
        return;
    }
    const BtXmlRule *rule =
        xml->skipped_depth ? NULL : bt_xml_find_rule(xml->path[xml->depth]->children, name);
    if (!rule && xml->depth == 0) {
        bt_fail(&xml->error, BT_ERROR_INPUT, "the root element <%.60s> is not of this format",
                name);
        stop(xml);
        return;
    }
    if (!rule) {
        xml->skipped_depth++;
        return;
    }
    xml->path[++xml->depth] = rule;
    xml->collects_text = !rule->children && rule->close;
    if (rule->open)
        add_event(xml, rule, local_name, true, (size_t)attribute_count);
    if (rule->open && attribute_count > 0)
        add_attributes(xml, attributes, (size_t)attribute_count);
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
    if (!rule->close)
        return;

    if (bt_xml_text_had_stray_bytes(xml->source))
        check_name(xml, (const char *)name, xml->text->str);
    add_event(xml, rule, name, false, xml->text->len);
    g_string_append_len(xml->batch->texts, xml->text->str, (gssize)xml->text->len + 1);
    if (!rule->children) {
        xml->collects_text = false;
        g_string_truncate(xml->text, 0);
    }
}

static void on_instruction(void *data, const xmlChar *target, const xmlChar *given)
{
    BtXmlParser *xml = data;
    const char *text = given ? (const char *)given : "";
    const BtXmlRule *rule = xml->skipped_depth ? NULL : xml->path[xml->depth]->children;

    for (; rule && rule->name; rule++) {
        if (*rule->name == '?' && strcmp(rule->name + 1, (const char *)target) == 0) {
            add_event(xml, rule, (const xmlChar *)rule->name, false, strlen(text));
            g_string_append_len(xml->batch->texts, text, (gssize)strlen(text) + 1);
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
        bt_fail(&xml->error, BT_ERROR_INPUT,
                "a DOCTYPE may not declare entities or anything else; remove it");
        stop(xml);
    }
}

static void refuse_names(BtXmlParser *xml)
{
    g_autofree char *place = describe_place(xml);

    bt_fail(&xml->error, BT_ERROR_LIMIT, "%s: too many different names of elements and attributes",
            place);
}

/* A second report is not to be lost unnoticed. */
static bool is_mere_text(const BtXmlParser *xml, const char *text)
{
    return xml->root_closed && xml->path[1]->amid_text && !strstr(text, "<test") &&
           !strstr(text, "</test");
}

/* The parser is not stopped here, since it goes on using its buffers after this call. */
static void on_problem(void *data, const xmlError *problem)
{
    BtXmlParser *xml = data;
    bool is_entity =
        problem->code == XML_ERR_UNDECLARED_ENTITY || problem->code == XML_WAR_UNDECLARED_ENTITY;

    if (xml->error || (problem->level != XML_ERR_FATAL && !is_entity))
        return;
    if (xml->in_trailing_text || is_mere_text(xml, (const char *)xml->parser->input->cur)) {
        xml->in_trailing_text = true;
        return;
    }
    g_autofree char *place = describe_place(xml);
    const char *message = problem->message ? problem->message : "";
    if (problem->code == XML_ERR_NO_MEMORY || xmlDictGetUsage(xml->parser->dict) > NAME_BYTES)
        refuse_names(xml);
    else if (xml->ended && !xml->root_closed)
        bt_fail(&xml->error, BT_ERROR_INPUT, "%s: the XML ends too soon; the file is cut off",
                place);
    else
        bt_fail(&xml->error, BT_ERROR_INPUT, "%s: malformed XML: %.*s", place,
                (int)MIN(strcspn(message, "\n"), 200), message);
    xml->parser->disableSAX = true;
}

static void parse_chunk(BtXmlParser *xml)
{
    /* An unfinished tag is scanned anew with each chunk, so chunks grow with it. */
    int64_t unfinished = xml->parser->input->end - xml->parser->input->cur;
    size_t wanted = (size_t)CLAMP(unfinished, CHUNK_BYTES, LARGEST_CHUNK_BYTES);
    if (unfinished > MAX(bt_limits.field_bytes, CHUNK_BYTES)) {
        refuse_length(xml, "a tag");
        return;
    }
    if (!bt_xml_text_read(xml->source, xml->chunk, wanted, &xml->error))
        return;
    xml->ended = xml->chunk->len == 0;
    if (xml->in_trailing_text) {
        if (!is_mere_text(xml, xml->chunk->str))
            bt_fail(&xml->error, BT_ERROR_INPUT, "%s: a second report follows the first",
                    xml->input_name);
        return;
    }
    int status = xmlParseChunk(xml->parser, xml->chunk->str, (int)xml->chunk->len, xml->ended);
    /* Newer versions of libxml2 forget the limit on names. Their room grows fourfold at a time. */
    if (!xml->error && xmlDictGetUsage(xml->parser->dict) > (size_t)NAME_BYTES * 4)
        refuse_names(xml);
    if (!xml->error && xml->ended &&
        (!xml->root_closed || !(xml->parser->wellFormed || xml->in_trailing_text))) {
        bt_fail(&xml->error, BT_ERROR_INPUT, "malformed XML (libxml2's code %d)", status);
        stop(xml);
    }
}

void bt_xml_parser_fill(BtXmlParser *xml, BtXmlBatch *batch)
{
    xml->batch = batch;
    g_array_set_size(batch->events, 0);
    g_string_truncate(batch->texts, 0);
    for (int i = 0; i < CHUNKS_IN_BATCH && !xml->ended && !xml->error; i++)
        parse_chunk(xml);
    batch->is_last = xml->ended || xml->error;
    batch->error = g_steal_pointer(&xml->error);
}

BtXmlParser *bt_xml_parser_new(BtInput *input, const BtXmlRule *roots, GError **error)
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
    xml->text = g_string_new(NULL);
    xml->source = bt_xml_text_new(input, &xml->skipped_lines, error);
    if (!xml->source)
        return NULL;
    xml->parser = xmlCreatePushParserCtxt(&handlers, xml, NULL, 0, NULL);
    if (!xml->parser) {
        bt_fail(error, BT_ERROR_UNAVAILABLE, "%s: out of memory", xml->input_name);
        return NULL;
    }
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
    g_string_free(xml->text, true);
    g_free(xml->path);
    g_free(xml);
}
