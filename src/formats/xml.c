#include "formats/xml.h"

#include "base/limits.h"
#include "base/log.h"
#include "formats/xml_text.h"

#include <expat.h>
#include <inttypes.h>
#include <string.h>

enum { CHUNK_BYTES = 64 << 10, LARGEST_CHUNK_BYTES = 64 << 20, WARNINGS_SHOWN = 10 };

struct BtXml {
    XML_Parser parser;
    const char *input_name;
    void *context;
    const BtXmlRule **path; /* the rules of the open elements, after one that holds the roots */
    int64_t depth;
    int64_t skipped_depth; /* how many open elements below those have no rule */
    GString *text;
    size_t skipped_lines;
    size_t warnings;
    GError *error;
};

static char *describe_place(const BtXml *xml)
{
    return g_strdup_printf("%s:%zu:%zu", xml->input_name,
                           (size_t)XML_GetCurrentLineNumber(xml->parser) + xml->skipped_lines,
                           (size_t)XML_GetCurrentColumnNumber(xml->parser) + 1);
}

/* Ends the walk with the error that has just been set. */
static void stop(BtXml *xml)
{
    g_autofree char *place = describe_place(xml);

    g_prefix_error(&xml->error, "%s: ", place);
    XML_SetElementHandler(xml->parser, NULL, NULL);
    XML_SetCharacterDataHandler(xml->parser, NULL);
    XML_StopParser(xml->parser, XML_FALSE);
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

static void on_text(void *data, const char *text, int size)
{
    BtXml *xml = data;

    if ((int64_t)xml->text->len + size > bt_limits.field_bytes)
        refuse_length(xml, "a text");
    else
        g_string_append_len(xml->text, text, size);
}

static void on_open(void *data, const char *name, const char **attributes)
{
    BtXml *xml = data;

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
    /* Most text is indentation, which costs nothing while there is no handler. */
    if (!rule->children && rule->close)
        XML_SetCharacterDataHandler(xml->parser, on_text);

    BtXmlElement element = {.xml = xml, .name = name, .tag = rule->tag, .attributes = attributes};
    if (rule->open && !rule->open(xml->context, &element, &xml->error))
        stop(xml);
}

static void on_close(void *data, const char *name)
{
    BtXml *xml = data;

    if (xml->skipped_depth) {
        xml->skipped_depth--;
        return;
    }
    const BtXmlRule *rule = xml->path[xml->depth--];
    if (!rule->close)
        return;

    BtXmlElement element = {.xml = xml,
                            .name = name,
                            .tag = rule->tag,
                            .text = xml->text->str,
                            .text_size = xml->text->len};
    if (!rule->close(xml->context, &element, &xml->error))
        stop(xml);
    if (!rule->children) {
        XML_SetCharacterDataHandler(xml->parser, NULL);
        g_string_truncate(xml->text, 0);
    }
}

/* Entities and default attributes can make a small file huge, and no format of ours has them. */
static void on_doctype(void *data, const char *name G_GNUC_UNUSED,
                       const char *system_id G_GNUC_UNUSED, const char *public_id G_GNUC_UNUSED,
                       int has_declarations)
{
    BtXml *xml = data;

    if (has_declarations) {
        bt_fail(&xml->error, BT_ERROR_INPUT,
                "a DOCTYPE may not declare entities or anything else; remove it");
        stop(xml);
    }
}

static void on_unknown_entity(void *data, const char *name, int is_parameter G_GNUC_UNUSED)
{
    BtXml *xml = data;

    if (!xml->error) {
        bt_fail(&xml->error, BT_ERROR_INPUT, "undefined entity &%.60s;", name);
        stop(xml);
    }
}

static void describe_syntax_error(BtXml *xml)
{
    enum XML_Error code = XML_GetErrorCode(xml->parser);
    bool cut_off = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
                   code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION;

    if (cut_off)
        bt_fail(&xml->error, BT_ERROR_INPUT, "the XML ends too soon; the file is cut off");
    else if (code == XML_ERROR_NO_MEMORY)
        bt_fail(&xml->error, BT_ERROR_UNAVAILABLE, "out of memory");
    else
        bt_fail(&xml->error, BT_ERROR_INPUT, "malformed XML: %s", XML_ErrorString(code));
    stop(xml);
}

static void parse(BtXml *xml, BtXmlText *source)
{
    int64_t given = 0, consumed = 0;

    for (gssize size = 1; size > 0 && !xml->error;) {
        /* expat scans an unfinished tag anew with each chunk, so chunks grow with it. */
        int64_t unfinished = given - consumed;
        size_t wanted = (size_t)CLAMP(unfinished, CHUNK_BYTES, LARGEST_CHUNK_BYTES);
        if (unfinished > bt_limits.field_bytes) {
            refuse_length(xml, "a tag");
            return;
        }
        char *buffer = XML_GetBuffer(xml->parser, (int)wanted);
        if (buffer && (size = bt_xml_text_read(source, buffer, wanted, &xml->error)) < 0)
            return;
        bool parsed = buffer && XML_ParseBuffer(xml->parser, (int)size, size == 0) == XML_STATUS_OK;
        if (!parsed && !xml->error)
            describe_syntax_error(xml);
        given += size;
        consumed = MAX(consumed, XML_GetCurrentByteIndex(xml->parser));
    }
}

bool bt_xml_walk(BtInput *input, const BtXmlRule *roots, void *context, GError **error)
{
    BtXml xml = {.input_name = bt_input_name(input), .context = context};
    g_autoptr(BtXmlText) source = bt_xml_text_new(input, &xml.skipped_lines, error);

    if (!source)
        return false;
    xml.parser = XML_ParserCreate("UTF-8");
    if (!xml.parser)
        return bt_fail(error, BT_ERROR_UNAVAILABLE, "%s: out of memory", xml.input_name);

    const BtXmlRule document = {.children = roots};
    g_autofree const BtXmlRule **path = g_new(const BtXmlRule *, (size_t)bt_limits.nesting + 1);
    g_autoptr(GString) text = g_string_new(NULL);
    path[0] = &document;
    xml.path = path;
    xml.text = text;
    XML_SetUserData(xml.parser, &xml);
    XML_SetElementHandler(xml.parser, on_open, on_close);
    XML_SetStartDoctypeDeclHandler(xml.parser, on_doctype);
    XML_SetSkippedEntityHandler(xml.parser, on_unknown_entity);
    parse(&xml, source);
    XML_ParserFree(xml.parser);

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
