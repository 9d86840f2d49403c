#include "formats/xml_text.h"

#include "base/log.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

enum {
    READ_BYTES = 64 << 10,
    BLOCK_BYTES = 64, /* checked at once */
    LOOKAHEAD = 16,   /* covers a UTF-8 sequence, a character reference and CDATA's brackets */
    STEP_BYTES = BLOCK_BYTES + LOOKAHEAD,
    GROWTH = 3, /* the most bytes that are written for one that is read */
    CONTROL_PICTURES = 0x2400,
    REPLACEMENT = 0xFFFD,
};

struct BtXmlText {
    BtInput *input;
    GIConv converter; /* NULL unless the encoding needs one */
    GString *encoded; /* read, but not yet converted */
    GString *pending; /* not yet checked, from `offset` on */
    size_t offset;
    bool ended, in_cdata, expects_windows_1252;
    char last_written;
};

/* The encoding that the XML declaration at `head` names, or NULL. */
static char *declared_encoding(const char *head)
{
    const char *end = g_str_has_prefix(head, "<?xml") ? strstr(head, "?>") : NULL;
    const char *at = end ? g_strstr_len(head, end - head, "encoding") : NULL;

    if (!at)
        return NULL;
    at += strlen("encoding");
    at += strspn(at, BT_BLANKS "=\"'");
    return g_ascii_strup(at, (gssize)strcspn(at, BT_BLANKS "\"'?"));
}

static bool choose_encoding(BtXmlText *text, const char *head, GError **error)
{
    static const char *const western[] = {"ISO-8859-1",   "ISO8859-1", "LATIN1", "LATIN-1",
                                          "WINDOWS-1252", "CP1252",    NULL};
    g_autofree char *name = declared_encoding(head);

    /* The input has undone every wide encoding, whatever the declaration still says. */
    if (!name || g_str_has_prefix(name, "UTF") || g_str_has_prefix(name, "UCS") ||
        g_str_has_suffix(name, "ASCII") || g_str_equal(name, "UNICODE"))
        return true;
    /* Repairing reads these rightly, even once an editor has saved the file as Unicode. */
    text->expects_windows_1252 = g_strv_contains(western, name);
    if (text->expects_windows_1252)
        return true;

    GIConv converter = g_iconv_open("UTF-8", name);
    if ((gintptr)converter == -1)
        return bt_fail(error, BT_ERROR_INPUT,
                       "%s:1:1: the encoding '%.40s' is unknown; save the file as UTF-8",
                       bt_input_name(text->input), name);
    text->converter = converter;
    return true;
}

static void convert(BtXmlText *text)
{
    char *from = text->encoded->str;
    gsize left = text->encoded->len;

    while (left) {
        char converted[4096];
        char *to = converted;
        gsize room = sizeof converted;
        int problem = g_iconv(text->converter, &from, &left, &to, &room) == (gsize)-1 ? errno : 0;

        g_string_append_len(text->pending, converted, to - converted);
        if (problem == EINVAL && !text->ended)
            break; /* the rest of the character comes with the next read */
        if (problem && problem != E2BIG) {
            g_string_append_unichar(text->pending, REPLACEMENT);
            from++;
            left--;
        }
    }
    g_string_erase(text->encoded, 0, from - text->encoded->str);
}

static bool refill(BtXmlText *text, GError **error)
{
    g_string_erase(text->pending, 0, (gssize)text->offset);
    text->offset = 0;

    GString *into = text->converter ? text->encoded : text->pending;
    size_t kept = into->len;
    g_string_set_size(into, kept + READ_BYTES);
    gssize size = bt_input_read(text->input, into->str + kept, READ_BYTES, error);
    g_string_truncate(into, kept + (size_t)MAX(size, 0));
    text->ended = size <= 0;
    if (text->converter)
        convert(text);
    return size >= 0;
}

BtXmlText *bt_xml_text_new(BtInput *input, size_t *skipped_lines, GError **error)
{
    g_autoptr(BtXmlText) text = g_new0(BtXmlText, 1);
    size_t size;
    const char *head = bt_input_head(input, &size);
    size_t blanks = strspn(head, BT_BLANKS);

    text->input = input;
    text->encoded = g_string_new(NULL);
    text->pending = g_string_new(NULL);
    *skipped_lines = 0;
    for (size_t i = 0; i < blanks; i++)
        *skipped_lines += head[i] == '\n';
    if (!choose_encoding(text, head + blanks, error))
        return NULL;
    while (text->pending->len < blanks && !text->ended) {
        if (!refill(text, error))
            return NULL;
    }
    text->offset = MIN(blanks, text->pending->len);
    return g_steal_pointer(&text);
}

void bt_xml_text_free(BtXmlText *text)
{
    if (text->converter)
        g_iconv_close(text->converter);
    g_string_free(text->encoded, true);
    g_string_free(text->pending, true);
    g_free(text);
}

/* For one signed byte, or a vector of them. Bytes beyond ASCII are negative. */
#define NEEDS_A_LOOK(c)                                                                            \
    ((((c) < ' ') & ((c) != '\t') & ((c) != '\n') & ((c) != '\r')) | ((c) == '&') | ((c) == '!') | \
     ((c) == ']'))

static bool needs_a_look(signed char c)
{
    return NEEDS_A_LOOK(c);
}

static bool is_plain_block(const char *block)
{
    typedef signed char Bytes __attribute__((vector_size(16)));
    Bytes found = {0};
    guint64 halves[2];

    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof(Bytes)) {
        Bytes bytes;

        memcpy(&bytes, block + i, sizeof bytes);
        found |= NEEDS_A_LOOK(bytes);
    }
    memcpy(halves, &found, sizeof halves);
    return !(halves[0] | halves[1]);
}

/* The character itself if XML allows it. */
static gunichar allowed(gunichar c)
{
    if (c < ' ' && needs_a_look((signed char)c))
        return CONTROL_PICTURES + c;
    return g_unichar_validate(c) && c != 0xFFFE && c != 0xFFFF ? c : REPLACEMENT;
}

static gunichar from_windows_1252(BtXmlText *text, unsigned char byte)
{
    /* The rest is as in Unicode. */
    static const gunichar2 from_0x80[] = {
        0x20AC, 0x81,   0x201A, 0x192,  0x201E, 0x2026, 0x2020, 0x2021, 0x2C6,  0x2030, 0x160,
        0x2039, 0x152,  0x8D,   0x17D,  0x8F,   0x90,   0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
        0x2013, 0x2014, 0x2DC,  0x2122, 0x161,  0x203A, 0x153,  0x9D,   0x17E,  0x178};

    if (!text->expects_windows_1252)
        bt_warn("%s: bytes that are not UTF-8 were read as Windows-1252",
                bt_input_name(text->input));
    text->expects_windows_1252 = true;
    return byte - 0x80U < G_N_ELEMENTS(from_0x80) ? from_0x80[byte - 0x80] : byte;
}

/* Reads a reference to a character that XML forbids, and returns its length, or 0 for all else. */
static size_t read_forbidden_reference(const char *at, gunichar *out)
{
    if (at[1] != '#')
        return 0;

    unsigned base = at[2] == 'x' ? 16 : 10;
    const char *digits = at + (base == 16 ? 3 : 2), *end = digits;
    guint64 value = 0;
    for (; end < at + LOOKAHEAD - 1 && (unsigned)g_ascii_xdigit_value(*end) < base; end++)
        value = value * base + (unsigned)g_ascii_xdigit_value(*end);
    if (end == digits || *end != ';')
        return 0;
    *out = allowed((gunichar)MIN(value, G_MAXUINT32));
    return *out == value ? 0 : (size_t)(end + 1 - at);
}

/* Reads the character to write for the bytes at `at`, and returns how many they are. */
static size_t read_character(BtXmlText *text, const char *at, char before, gunichar *out)
{
    unsigned char byte = (unsigned char)*at;
    size_t length;

    if (byte >= 0x80) {
        gunichar c = g_utf8_get_char_validated(at, -1);
        bool valid = c < (gunichar)-2;

        *out = valid ? allowed(c) : from_windows_1252(text, byte);
        return valid ? (size_t)g_utf8_skip[byte] : 1;
    }
    if (byte == '&' && !text->in_cdata && (length = read_forbidden_reference(at, out)))
        return length;
    if (byte == '!' && before == '<' && strncmp(at, "![CDATA[", strlen("![CDATA[")) == 0)
        text->in_cdata = true;
    if (byte == ']' && at[1] == ']' && at[2] == '>')
        text->in_cdata = false;
    *out = allowed(byte);
    return 1;
}

/* Moves about one block from `pending` to `to`, and returns the end of what it wrote. */
static char *repair_block(BtXmlText *text, char *to)
{
    const char *at = text->pending->str + text->offset;
    size_t size = MIN(text->pending->len - text->offset, BLOCK_BYTES);
    const char *end = at + size;

    if (size == BLOCK_BYTES && !text->in_cdata && is_plain_block(at)) {
        to = mempcpy(to, at, BLOCK_BYTES);
        at = end;
    }
    for (const char *start = to; at < end;) {
        gunichar c;

        if (text->in_cdata && at[0] == '\r' && at[1] == '\n')
            at++; /* libxml2 keeps it there, although XML says otherwise */
        if (!needs_a_look((signed char)*at)) {
            *to++ = *at++;
            continue;
        }
        at += read_character(text, at, *(to > start ? to - 1 : &text->last_written), &c);
        to += g_unichar_to_utf8(c, to);
    }
    text->offset = (size_t)(at - text->pending->str);
    text->last_written = to[-1];
    return to;
}

gssize bt_xml_text_read(BtXmlText *text, char *into, size_t size, GError **error)
{
    char *to = into;

    while ((size_t)(to - into) + (size_t)GROWTH * STEP_BYTES <= size) {
        size_t left = text->pending->len - text->offset;

        if (left < STEP_BYTES && !text->ended) {
            if (!refill(text, error))
                return -1;
        } else if (left) {
            to = repair_block(text, to);
        } else {
            break;
        }
    }
    return to - into;
}
