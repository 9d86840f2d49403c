#include "launcher/json.h"

#include "model/credential.h"

#include <inttypes.h>
#include <string.h>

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
    BtCredentialScan scan = {text, strlen(text), .is_argument = true};
    size_t done = 0;

    fputc('"', out);
    for (; bt_credential_next(&scan); done = scan.end) {
        while (done < scan.start)
            put_escaped(out, text[done++]);
        fputs(BT_MASK, out);
    }
    while (done < scan.size)
        put_escaped(out, text[done++]);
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
