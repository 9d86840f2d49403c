#include "model/mask.h"

#include "model/credential.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* A copy that is begun at the first replacement. */
typedef struct {
    const char *text;
    size_t done;
    GString *copy;
} Edit;

static void replace(Edit *edit, size_t start, size_t end, const char *with)
{
    if (!edit->copy)
        edit->copy = g_string_new(NULL);
    g_string_append_len(edit->copy, edit->text + edit->done, (gssize)(start - edit->done));
    g_string_append(edit->copy, with);
    edit->done = end;
}

static char *end_edit(Edit *edit, size_t *size)
{
    if (!edit->copy)
        return NULL;
    replace(edit, *size, *size, "");
    *size = edit->copy->len;
    return g_string_free(edit->copy, false);
}

static void mask_range(Edit *edit, size_t start, size_t end)
{
    for (BtCredentialScan scan = {edit->text + start, end - start}; bt_credential_next(&scan);)
        replace(edit, start + scan.start, start + scan.end, BT_MASK);
}

char *bt_mask_bytes(const char *bytes, size_t *size)
{
    Edit edit = {bytes};

    if (*size > 0)
        mask_range(&edit, 0, *size);
    return end_edit(&edit, size);
}

char *bt_mask_text(const char *text)
{
    return bt_mask_bytes(text, &(size_t){text ? strlen(text) : 0});
}

/* Masks the string whose quotes are at `start` and `end`, and leaves its text in `text`. */
static void mask_string(Edit *edit, size_t start, size_t end, GString *text, const char *before,
                        bool is_field)
{
    const char *inside = edit->text + start + 1;
    size_t size = end - start - 1;
    json_t *decoded = memchr(inside, '\\', size)
                          ? json_loadb(inside - 1, size + 2, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL)
                          : NULL;

    g_string_append_len(g_string_truncate(text, 0), decoded ? json_string_value(decoded) : inside,
                        (gssize)(decoded ? json_string_length(decoded) : size));
    if (before &&
        (is_field ? bt_credential_is_field : bt_credential_is_option)(before, text->str)) {
        replace(edit, start + 1, end, BT_MASK);
    } else if (!decoded) {
        mask_range(edit, start + 1, end);
    } else {
        size = text->len;
        g_autofree char *masked = bt_mask_bytes(text->str, &size);
        char *spelled = masked && json_string_setn_nocheck(decoded, masked, size) == 0
                            ? json_dumps(decoded, JSON_ENCODE_ANY)
                            : NULL;

        if (masked)
            replace(edit, start, end + 1, spelled ? spelled : "\"" BT_MASK "\"");
        free(spelled);
    }
    json_decref(decoded);
}

char *bt_mask_json(const char *json, size_t *size)
{
    g_autoptr(GString) one = g_string_new(NULL);
    g_autoptr(GString) other = g_string_new(NULL);
    GString *last = one;
    Edit edit = {json};
    size_t at = 0;

    for (const char *quote; at < *size && (quote = memchr(json + at, '"', *size - at));) {
        size_t start = (size_t)(quote - json), end = start + 1;
        size_t gap = at + strspn(json + at, " \t\r\n");
        bool follows = (json[gap] == ':' || json[gap] == ',') &&
                       gap + 1 + strspn(json + gap + 1, " \t\r\n") == start;
        GString *text = last == one ? other : one;

        while (end < *size && json[end] != '"')
            end += json[end] == '\\' ? 2 : 1;
        if (end >= *size)
            break;
        if (!follows)
            mask_range(&edit, at, start);
        follows &= json[end + 1 + strspn(json + end + 1, " \t\r\n")] != ':';
        mask_string(&edit, start, end, text, follows ? last->str : NULL, json[gap] == ':');
        last = text;
        at = end + 1;
    }
    mask_range(&edit, at, *size);
    return end_edit(&edit, size);
}

bool bt_measurement_is_secret(const BtMeasurement *measurement)
{
    return !(measurement->type && g_str_has_prefix(measurement->type, "numeric")) &&
           measurement->name && measurement->text &&
           bt_credential_is_field(measurement->name, measurement->text) &&
           isnan(bt_measurement_number(measurement));
}
