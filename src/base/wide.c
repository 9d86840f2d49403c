#include "base/wide.h"

#include <errno.h>

typedef struct {
    BtDecoder base;
    GIConv wide;
} Decoder;

static const char *step_wide(BtDecoder *base, BtFlow *flow)
{
    gsize status =
        g_iconv(((Decoder *)base)->wide, &flow->in, &flow->in_left, &flow->out, &flow->out_left);

    return status == (gsize)-1 && errno == EILSEQ ? "not a character" : NULL;
}

static void free_wide(BtDecoder *base)
{
    g_iconv_close(((Decoder *)base)->wide);
    g_free(base);
}

/* In a pattern, 'a' is any ASCII character: with no mark, the zeros around those tell the width. */
static bool matches(const char *head, size_t size, const char *pattern, size_t pattern_size)
{
    if (size < pattern_size)
        return false;
    for (size_t i = 0; i < pattern_size; i++) {
        bool is_ascii = g_ascii_isprint(head[i]) || g_ascii_isspace(head[i]);
        if (pattern[i] == 'a' ? !is_ascii : head[i] != pattern[i])
            return false;
    }
    return true;
}

BtDecoder *bt_wide_decoder(const char *head, size_t size)
{
    static const struct {
        const char *encoding, *pattern;
        size_t size;
    } signs[] = {
        {"UTF-32LE", "\xff\xfe\0\0", 4}, {"UTF-32BE", "\0\0\xfe\xff", 4},
        {"UTF-16LE", "\xff\xfe", 2},     {"UTF-16BE", "\xfe\xff", 2},
        {"UTF-32LE", "a\0\0\0", 4},      {"UTF-32BE", "\0\0\0a", 4},
        {"UTF-16LE", "a\0a\0", 4},       {"UTF-16BE", "\0a\0a", 4},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (!matches(head, size, signs[i].pattern, signs[i].size))
            continue;
        GIConv wide = g_iconv_open("UTF-8", signs[i].encoding);
        if (wide == (GIConv)-1)
            return NULL;
        Decoder *decoder = g_new(Decoder, 1);
        *decoder = (Decoder){{signs[i].encoding, true, step_wide, free_wide}, wide};
        return &decoder->base;
    }
    return NULL;
}
