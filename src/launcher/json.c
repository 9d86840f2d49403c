#include "launcher/json.h"

#include <inttypes.h>

static void put_escaped(FILE *out, unsigned char byte)
{
    if (byte == '"' || byte == '\\')
        putc_unlocked('\\', out);
    if (byte < ' ')
        fprintf(out, "\\u%04x", byte);
    else
        putc_unlocked(byte, out);
}

void bt_put_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++)
        put_escaped(out, *text);
    fputc('"', out);
}

void bt_put_text(FILE *out, const char *name, const char *text)
{
    if (!text)
        return;
    fprintf(out, ", \"%s\": ", name);
    bt_put_string(out, text);
}

void bt_put_number(FILE *out, const char *name, int64_t number)
{
    if (number > 0)
        fprintf(out, ", \"%s\": %" PRId64, name, number);
}
