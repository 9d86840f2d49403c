#include "formats/xml_text.h"

#include "base/text.h"

#include <libxml/parser.h>

enum {
    READ_BYTES = 64 << 10,
    DECODE_BYTES = 1024,
    BLOCK_BYTES = 64, /* checked at once */
    LOOKAHEAD = 16,   /* covers a UTF-8 sequence, a character reference and CDATA's brackets */
    CONTROL_PICTURES = 0x2400,
    REPLACEMENT = 0xFFFD,
};

struct BtXmlText {
    BtInput *input;
    xmlCharEncodingHandler *encoding; /* NULL for UTF-8 */
    GString *encoded;                 /* read, but not yet decoded */
    GString *pending;                 /* decoded, but not yet repaired */
    bool ended, in_cdata, had_stray_bytes;
};

static void *start_library(void *unused G_GNUC_UNUSED)
{
    xmlInitParser();
    return NULL;
}

static xmlCharEncodingHandler *wide_encoding(const BtInput *input)
{
    static GOnce started = G_ONCE_INIT;
    size_t size;
    const char *head = bt_input_head(input, &size);

    g_once(&started, start_library, NULL);
    xmlCharEncoding found = xmlDetectCharEncoding((const xmlChar *)head, (int)size);
    return found > XML_CHAR_ENCODING_UTF8 ? xmlGetCharEncodingHandler(found) : NULL;
}

static bool find_declared_encoding(BtXmlText *text, const char *head, GError **error)
{
    const char *end = g_str_has_prefix(head, "<?xml") ? strstr(head, "?>") : NULL;
    const char *at = end ? g_strstr_len(head, end - head, "encoding") : NULL;

    if (!at)
        return true;
    at += strlen("encoding");
    at += strspn(at, BT_BLANKS "=\"'");

    g_autofree char *name = g_ascii_strup(at, (gssize)strcspn(at, BT_BLANKS "\"'?"));
    /* .NET declares UTF-16 in files that are UTF-8. A wide one could not have been read so far. */
    if (g_str_has_prefix(name, "UTF") || g_str_has_suffix(name, "ASCII"))
        return true;
    return (text->encoding = xmlFindCharEncodingHandler(name)) ||
           bt_fail(error, BT_ERROR_INPUT,
                   "%s:1:1: the encoding '%.40s' is unknown; save the file as UTF-8",
                   bt_input_name(text->input), name);
}

static void ignore_problem(void *data G_GNUC_UNUSED, const xmlError *problem G_GNUC_UNUSED)
{
}

/* Leaves in `from` what may be the start of a character. A stray byte stays one, as 0xFF. */
static void decode(xmlCharEncodingHandler *encoding, GString *from, GString *to, bool ended)
{
    xmlBuffer *in = xmlBufferCreate(), *out = xmlBufferCreate();
    size_t done = 0;

    xmlSetStructuredErrorFunc(NULL, (xmlStructuredErrorFunc)ignore_problem); /* or it prints */
    while (from->len - done > (ended ? 0 : LOOKAHEAD)) {
        int size = (int)MIN(from->len - done, DECODE_BYTES);

        xmlBufferAdd(in, (const xmlChar *)from->str + done, size);
        xmlCharEncInFunc(encoding, out, in);
        g_string_append_len(to, (const char *)xmlBufferContent(out), xmlBufferLength(out));
        if (xmlBufferLength(in) == size)
            g_string_append_c(to, '\xff');
        done += (size_t)MAX(size - xmlBufferLength(in), 1);
        xmlBufferEmpty(in);
        xmlBufferEmpty(out);
    }
    g_string_erase(from, 0, (gssize)done);
    xmlBufferFree(in);
    xmlBufferFree(out);
}

char *bt_xml_text_wide_head(const BtInput *input)
{
    xmlCharEncodingHandler *encoding = wide_encoding(input);
    size_t size;
    const char *head = bt_input_head(input, &size);

    if (!encoding)
        return NULL;
    g_autoptr(GString) from = g_string_new_len(head, (gssize)size);
    g_autoptr(GString) to = g_string_new(NULL);
    decode(encoding, from, to, true);
    xmlCharEncCloseFunc(encoding);
    return g_strdup(bt_or(bt_text_after(to->str, BT_BYTE_ORDER_MARK), to->str));
}

static bool refill(BtXmlText *text, GError **error)
{
    GString *into = text->encoding ? text->encoded : text->pending;
    size_t kept = into->len;
    bool ok = bt_input_append(text->input, into, READ_BYTES, error);

    text->ended = into->len == kept;
    if (text->encoding)
        decode(text->encoding, text->encoded, text->pending, text->ended);
    return ok;
}

const char *bt_xml_text_start(const char *head)
{
    const char *first = bt_skip_blanks(head);

    for (const char *at = first; *first != '<' && (at = strpbrk(at, "\r\n")) != NULL;) {
        at = bt_skip_blanks(at);
        if (g_str_has_prefix(at, "<?xml") || g_str_has_prefix(at, "<testsuite"))
            return at;
    }
    return first;
}

BtXmlText *bt_xml_text_new(BtInput *input, size_t *skipped_lines, GError **error)
{
    g_autoptr(BtXmlText) text = g_new(BtXmlText, 1);
    const char *head = bt_xml_text_start(bt_input_head(input, NULL));

    *text = (BtXmlText){input, wide_encoding(input), g_string_new(NULL), g_string_new(NULL)};
    if ((!text->encoding && !find_declared_encoding(text, head, error)) || !refill(text, error))
        return NULL;

    const char *at = text->pending->str;
    at = bt_or(bt_text_after(at, BT_BYTE_ORDER_MARK), at);
    *skipped_lines = 0;
    for (const char *start = bt_xml_text_start(at); at < start; at++)
        *skipped_lines += *at == '\n';
    g_string_erase(text->pending, 0, at - text->pending->str);
    return g_steal_pointer(&text);
}

void bt_xml_text_free(BtXmlText *text)
{
    if (text->encoding)
        xmlCharEncCloseFunc(text->encoding);
    g_string_free(text->encoded, true);
    g_string_free(text->pending, true);
    g_free(text);
}

bool bt_xml_text_had_stray_bytes(const BtXmlText *text)
{
    return text->had_stray_bytes;
}

/* For one signed byte, or a vector of them. Bytes beyond ASCII are negative. */
#define NEEDS_A_LOOK(c)                                                                            \
    ((((c) < ' ') & ((c) != '\t') & ((c) != '\n') & ((c) != '\r')) | ((c) == '&') | ((c) == '!') | \
     ((c) == ']'))

static bool is_plain_block(const char *block)
{
    typedef signed char Bytes __attribute__((vector_size(16)));
    Bytes bytes, found = {0};
    guint64 halves[2];

    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof bytes) {
        memcpy(&bytes, block + i, sizeof bytes);
        found |= NEEDS_A_LOOK(bytes);
    }
    memcpy(halves, &found, sizeof halves);
    return !(halves[0] | halves[1]);
}

/* The character itself if XML allows it. */
static gunichar allowed(gunichar c)
{
    if (c < ' ' && NEEDS_A_LOOK(c))
        return CONTROL_PICTURES + c;
    return g_unichar_validate(c) && c != 0xFFFE && c != 0xFFFF ? c : REPLACEMENT;
}

/* Reads the character to write for the bytes at `at`, and returns how many they are. */
static size_t read_character(BtXmlText *text, const char *at, gunichar *out)
{
    if (!text->in_cdata && at[0] == '&' && at[1] == '#' && g_ascii_isalnum(at[2])) {
        char *end;
        guint64 value = g_ascii_strtoull(at + 2 + (at[2] == 'x'), &end, at[2] == 'x' ? 16 : 10);

        *out = allowed((gunichar)MIN(value, G_MAXUINT32));
        if (*out != value && g_ascii_isxdigit(end[-1]) && *end == ';' && end - at < LOOKAHEAD)
            return (size_t)(end + 1 - at);
    }

    gunichar c = *at ? g_utf8_get_char_validated(at, -1) : 0;
    bool is_stray = c >= (gunichar)-2;
    text->had_stray_bytes |= is_stray;
    *out = allowed(c);
    return is_stray ? 1 : (size_t)g_utf8_skip[(unsigned char)*at];
}

/* Appends what the bytes at `at` become, and returns where the next begin. */
static const char *repair_character(BtXmlText *text, const char *at, GString *out)
{
    gunichar c;

    if (*at == '\r' && at[1] == '\n')
        return at + 1; /* libxml2 keeps it in CDATA, although XML says otherwise */
    if (bt_text_after(at, "![CDATA[") && out->len > 0 && out->str[out->len - 1] == '<')
        text->in_cdata = true;
    if (bt_text_after(at, "]]>"))
        text->in_cdata = false;
    at += read_character(text, at, &c);
    g_string_append_unichar(out, c);
    return at;
}

/* Moves `pending` to `out`, but for its last bytes while more may follow. */
static void repair(BtXmlText *text, GString *out)
{
    GString *pending = text->pending;
    const char *at = pending->str, *copied = at;
    const char *end = at + pending->len - (text->ended ? 0 : MIN(pending->len, LOOKAHEAD));

    while (at < end) {
        const char *stop = at + MIN(end - at, BLOCK_BYTES);

        if (stop - at == BLOCK_BYTES && !text->in_cdata && is_plain_block(at))
            at = stop;
        while (at < stop) {
            if (NEEDS_A_LOOK((signed char)*at) || (*at == '\r' && text->in_cdata))
                at = copied =
                    repair_character(text, at, g_string_append_len(out, copied, at - copied));
            else
                at++;
        }
    }
    /* A '<' waits for the next call, which must see whether it begins CDATA. */
    at -= at > copied && at[-1] == '<' && !text->ended;
    g_string_append_len(out, copied, at - copied);
    g_string_erase(pending, 0, at - pending->str);
}

bool bt_xml_text_read(BtXmlText *text, GString *out, size_t size, GError **error)
{
    g_string_truncate(out, 0);
    for (repair(text, out); out->len < size && !text->ended; repair(text, out)) {
        if (!refill(text, error))
            return false;
    }
    return true;
}

#define CUT_START "\n[buildtrend cut "
#define CUT_END " bytes here]\n"

void bt_xml_cut_middle(GString *text, size_t start, int64_t most_bytes)
{
    const char *from = text->str + start + most_bytes / 16;
    const char *to = text->str + text->len - most_bytes / 16;

    while ((*from & 0xC0) == 0x80) /* within a character */
        from++;
    while ((*to & 0xC0) == 0x80)
        to++;
    guint64 count = (guint64)(to - from);
    for (char *at = (char *)from; (at = strstr(at, CUT_START)) && at < to;) {
        const char *line = at;
        count += g_ascii_strtoull(at + strlen(CUT_START), &at, 10);
        count -= (guint64)(at - line) + strlen(CUT_END);
    }
    g_autofree char *line = g_strdup_printf(CUT_START "%" G_GUINT64_FORMAT CUT_END, count);
    g_string_insert(g_string_erase(text, from - text->str, to - from), from - text->str, line);
}
