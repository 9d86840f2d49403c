#include "formats/xml.h"

#include "base/limits.h"
#include "base/log.h"
#include "formats/xml_text.h"

#include <inttypes.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

enum {
    CHUNK_BYTES = 64 << 10,
    LARGEST_CHUNK_BYTES = 64 << 20,
    NAME_BYTES = 16 << 10,
    WARNINGS_SHOWN = 10,
};

struct BtXml {
    xmlParserCtxt *parser;
    const char *input_name;
    void *context;
    const BtXmlRule **path; /* the rules of the open elements, after one that holds the roots */
    int64_t depth;
    int64_t skipped_depth; /* how many open elements below those have no rule */
    GString *text;
    bool collects_text, root_closed, ended;
    GString *values; /* of the attributes of one element, each ended by NUL */
    const char **attributes;
    size_t attribute_room;
    size_t skipped_lines;
    size_t warnings;
    GError *error;
};

static char *describe_place(const BtXml *xml)
{
    return g_strdup_printf("%s:%zu:%zu", xml->input_name,
                           (size_t)xmlSAX2GetLineNumber(xml->parser) + xml->skipped_lines,
                           (size_t)xmlSAX2GetColumnNumber(xml->parser));
}

/* Ends the walk with the error that has just been set. */
static void stop(BtXml *xml)
{
    g_autofree char *place = describe_place(xml);

    g_prefix_error(&xml->error, "%s: ", place);
    xmlStopParser(xml->parser);
}

static void refuse_length(BtXml *xml, const char *what)
{
    bt_fail(&xml->error, BT_ERROR_LIMIT, "%s is longer than the limit of %" PRId64 " bytes", what,
            bt_limits.field_bytes);
    stop(xml);
}

static const BtXmlRule *find_rule(const BtXmlRule *rules, const char *name)
{
    for (const BtXmlRule *rule = rules; rule && rule->name; rule++) {
        if (bt_xml_same_name(rule->name, name) || *rule->name == '*')
            return rule;
    }
    return NULL;
}

static void on_text(void *data, const xmlChar *text, int size)
{
    BtXml *xml = data;

    if (!xml->collects_text)
        return;
    if ((int64_t)xml->text->len + size > bt_limits.field_bytes)
        refuse_length(xml, "a text");
    else
        g_string_append_len(xml->text, (const char *)text, size);
}

/* libxml2 gives five pointers for each attribute, and does not end the values. */
static const char *const *list_attributes(BtXml *xml, const xmlChar **given, size_t count)
{
    enum { NAME, PREFIX, NAMESPACE, VALUE, VALUE_END, POINTERS };
    size_t size = 0;

    for (size_t i = 0; i < count; i++)
        size += (size_t)(given[i * POINTERS + VALUE_END] - given[i * POINTERS + VALUE]) + 1;
    if (size > xml->values->len)
        g_string_set_size(xml->values, size);
    if (2 * count + 1 > xml->attribute_room) {
        xml->attribute_room = 2 * count + 1;
        xml->attributes = g_renew(const char *, xml->attributes, xml->attribute_room);
    }
    char *to = xml->values->str;
    for (size_t i = 0; i < count; i++, given += POINTERS) {
        xml->attributes[2 * i] = (const char *)given[NAME];
        xml->attributes[2 * i + 1] = to;
        to = mempcpy(to, given[VALUE], (size_t)(given[VALUE_END] - given[VALUE]));
        *to++ = '\0';
    }
    xml->attributes[2 * count] = NULL;
    return xml->attributes;
}

static void on_open(void *data, const xmlChar *local_name, const xmlChar *prefix G_GNUC_UNUSED,
                    const xmlChar *uri G_GNUC_UNUSED, int namespace_count G_GNUC_UNUSED,
                    const xmlChar **namespaces G_GNUC_UNUSED, int attribute_count,
                    int default_count G_GNUC_UNUSED, const xmlChar **attributes)
{
    BtXml *xml = data;
    const char *name = (const char *)local_name;

    if (xml->depth + xml->skipped_depth >= bt_limits.nesting) {
        bt_fail(&xml->error, BT_ERROR_LIMIT,
                "elements are nested deeper than the limit of %" PRId64, bt_limits.nesting);
        stop(xml);
        return;
    }
    const BtXmlRule *rule =
        xml->skipped_depth ? NULL : find_rule(xml->path[xml->depth]->children, name);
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
    if (!rule->open)
        return;

    BtXmlElement element = {.xml = xml,
                            .name = name,
                            .tag = rule->tag,
                            .attributes =
                                list_attributes(xml, attributes, (size_t)attribute_count)};
    if (!rule->open(xml->context, &element, &xml->error))
        stop(xml);
}

static void on_close(void *data, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED)
{
    BtXml *xml = data;

    if (xml->skipped_depth) {
        xml->skipped_depth--;
        return;
    }
    const BtXmlRule *rule = xml->path[xml->depth--];
    xml->root_closed = xml->depth == 0;
    if (!rule->close)
        return;

    BtXmlElement element = {.xml = xml,
                            .name = (const char *)name,
                            .tag = rule->tag,
                            .text = xml->text->str,
                            .text_size = xml->text->len};
    if (!rule->close(xml->context, &element, &xml->error))
        stop(xml);
    if (!rule->children) {
        xml->collects_text = false;
        g_string_truncate(xml->text, 0);
    }
}

/* Entities and default attributes can make a small file huge, and no format of ours has them. */
static void on_doctype(void *data, const xmlChar *name G_GNUC_UNUSED,
                       const xmlChar *public_id G_GNUC_UNUSED,
                       const xmlChar *system_id G_GNUC_UNUSED)
{
    BtXml *xml = data;

    if (*xml->parser->input->cur == '[') {
        bt_fail(&xml->error, BT_ERROR_INPUT,
                "a DOCTYPE may not declare entities or anything else; remove it");
        stop(xml);
    }
}

/* The parser is not stopped here, since it goes on using its buffers after this call. */
static void on_problem(void *data, const xmlError *problem)
{
    BtXml *xml = data;
    bool is_entity =
        problem->code == XML_ERR_UNDECLARED_ENTITY || problem->code == XML_WAR_UNDECLARED_ENTITY;

    if (xml->error || (problem->level != XML_ERR_FATAL && !is_entity))
        return;
    g_autofree char *place = describe_place(xml);
    const char *message = problem->message ? problem->message : "";
    if (problem->code == XML_ERR_NO_MEMORY || xmlDictGetUsage(xml->parser->dict) > NAME_BYTES)
        bt_fail(&xml->error, BT_ERROR_LIMIT,
                "%s: too many different names of elements and attributes", place);
    else if (xml->ended && !xml->root_closed)
        bt_fail(&xml->error, BT_ERROR_INPUT, "%s: the XML ends too soon; the file is cut off",
                place);
    else
        bt_fail(&xml->error, BT_ERROR_INPUT, "%s: malformed XML: %.*s", place,
                (int)MIN(strcspn(message, "\n"), 200), message);
    xml->parser->disableSAX = true;
}

static void parse(BtXml *xml, BtXmlText *source)
{
    while (!xml->ended && !xml->error) {
        /* An unfinished tag is scanned anew with each chunk, so chunks grow with it. */
        int64_t unfinished = xml->parser->input->end - xml->parser->input->cur;
        size_t wanted = (size_t)CLAMP(unfinished, CHUNK_BYTES, LARGEST_CHUNK_BYTES);
        if (unfinished > MAX(bt_limits.field_bytes, CHUNK_BYTES)) {
            refuse_length(xml, "a tag");
            return;
        }
        g_autofree char *chunk = g_malloc(wanted);
        gssize size = bt_xml_text_read(source, chunk, wanted, &xml->error);
        if (size < 0)
            return;
        xml->ended = size == 0;
        int status = xmlParseChunk(xml->parser, chunk, (int)size, xml->ended);
        if (!xml->error && xml->ended && (!xml->root_closed || !xml->parser->wellFormed)) {
            bt_fail(&xml->error, BT_ERROR_INPUT, "malformed XML (libxml2's code %d)", status);
            stop(xml);
        }
    }
}

static void *start_library(void *unused G_GNUC_UNUSED)
{
    xmlInitParser();
    return NULL;
}

bool bt_xml_walk(BtInput *input, const BtXmlRule *roots, void *context, GError **error)
{
    static GOnce started = G_ONCE_INIT;
    xmlSAXHandler handlers = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_open,
        .endElementNs = on_close,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .internalSubset = on_doctype,
        .serror = (xmlStructuredErrorFunc)on_problem, /* its argument is const from 2.12 on */
    };
    BtXml xml = {.input_name = bt_input_name(input), .context = context};
    g_autoptr(BtXmlText) source = bt_xml_text_new(input, &xml.skipped_lines, error);

    if (!source)
        return false;
    g_once(&started, start_library, NULL);
    xml.parser = xmlCreatePushParserCtxt(&handlers, &xml, NULL, 0, NULL);
    if (!xml.parser)
        return bt_fail(error, BT_ERROR_UNAVAILABLE, "%s: out of memory", xml.input_name);
    /* NOENT resolves "&amp;" in attributes; no other entity can have been declared. */
    xmlCtxtUseOptions(xml.parser,
                      XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_IGNORE_ENC);
    /* Its time grows with the square of the number of different names. */
    xmlDictSetLimit(xml.parser->dict, NAME_BYTES);

    const BtXmlRule document = {.children = roots};
    g_autofree const BtXmlRule **path = g_new(const BtXmlRule *, (size_t)bt_limits.nesting + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    path[0] = &document;
    xml.path = path;
    xml.text = text;
    xml.values = values;
    parse(&xml, source);
    xmlFreeParserCtxt(xml.parser);
    g_free(xml.attributes);

    if (xml.warnings > WARNINGS_SHOWN)
        bt_warn("%s: %zu more warnings", xml.input_name, xml.warnings - WARNINGS_SHOWN);
    if (xml.error)
        g_propagate_error(error, xml.error);
    return !xml.error;
}

/* Where the root's name begins, or NULL. */
static const char *skip_prolog(const char *at)
{
    for (;;) {
        at += strspn(at, BT_XML_BLANKS);
        if (*at++ != '<')
            return NULL;
        if (*at != '?' && *at != '!')
            return at;

        const char *end = *at == '?' ? "?>" : g_str_has_prefix(at, "!--") ? "-->" : ">";
        if (!(at = strstr(at, end)))
            return NULL;
        at += strlen(end);
        at += strspn(at, BT_XML_BLANKS "]>"); /* the end of a DOCTYPE with declarations */
    }
}

bool bt_xml_has_root(const BtInput *input, const BtXmlRule *roots)
{
    size_t size;
    const char *root = skip_prolog(bt_input_head(input, &size));
    g_autofree char *name = root ? g_strndup(root, strcspn(root, BT_XML_BLANKS "/>")) : NULL;

    return name && find_rule(roots, name);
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

    if (++element->xml->warnings > WARNINGS_SHOWN)
        return;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *place = describe_place(element->xml);
    bt_warn("%s: %s", place, message);
}
