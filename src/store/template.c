#include "store/template.h"

#include "base/text.h"

#include <string.h>

enum { END_OF_ITEM = 5, ESCAPE = 6, ESCAPE_SHIFT = 16 };

#define RESERVED "\1\2\3\4\5\6"

void bt_template_append(GString *out, const char *text)
{
    for (;;) {
        size_t plain = strcspn(text, RESERVED);
        g_string_append_len(out, text, (gssize)plain);
        if (!text[plain])
            return;
        g_string_append_c(g_string_append_c(out, ESCAPE), (char)(text[plain] + ESCAPE_SHIFT));
        text += plain + 1;
    }
}

void bt_template_append_item(GString *out, const char *text)
{
    bt_template_append(out, text ? text : "");
    g_string_append_c(out, END_OF_ITEM);
}

char *bt_template_from_list(const char *const *items)
{
    GString *out = g_string_new(NULL);

    for (; items && *items; items++)
        bt_template_append_item(out, *items);
    return g_string_free(out, out->len == 0);
}

static bool is_in_name(char c)
{
    return g_ascii_isalnum(c) || (c && strchr("._-+~", c)) || (unsigned char)c >= 0x80;
}

/* Whether a path can begin at `at`: at the start of a word, or after an option such as -I. */
static bool begins_path(const char *start, const char *at)
{
    static const char *const options[] = {"-isystem",  "-iquote", "-idirafter", "-include",
                                          "-isysroot", "-MF",     "-MT",        NULL};
    char word[sizeof "-idirafter"];
    const char *first = at;

    while (first > start && is_in_name(first[-1]) && (size_t)(at - first) < sizeof word)
        first--;
    if (first == at)
        return at == start || (unsigned char)at[-1] >= BT_SLOT_LIMIT;
    if (*first != '-' || (size_t)(at - first) >= sizeof word)
        return false;
    g_strlcpy(word, first, (size_t)(at - first) + 1);
    return strlen(word) == 2 || g_strv_contains(options, word);
}

/* Whether `folder`, between `at` and `rest`, is that folder and not a part of other names. One
 * beside it, as /ci/1/app.tmp is beside /ci/1/app, moves with it. */
static bool is_folder(const char *folder, const char *start, const char *at, const char *rest,
                      bool whole_names)
{
    bool beside = !whole_names && strchr("._-", *rest) && strchr(folder + 1, '/');

    return (*folder != '/' || begins_path(start, at)) &&
           (!is_in_name(*rest) || beside || g_str_has_suffix(folder, "/"));
}

static void fold_one(GString *stored, size_t from, const char *text, BtSlot slot)
{
    /* A text that begins with a control character could match the second half of an escape. */
    char *found = text && (unsigned char)*text >= ' ' ? strstr(stored->str + from, text) : NULL;

    if (!found || strpbrk(text, RESERVED))
        return;
    char *start = stored->str + from, *write = found, *end = stored->str + stored->len;
    for (size_t length = strlen(text); found;) {
        char *rest = found + length;
        bool folds = slot >= BT_SLOT_NAME || is_folder(text, start, write, rest, false);
        char *kept = folds ? rest : found;

        if (folds)
            *write++ = (char)slot;
        found = strstr(rest, text);
        size_t size = (size_t)((found ? found : end) - kept);
        write = (char *)memmove(write, kept, size) + size;
    }
    g_string_truncate(stored, (size_t)(write - stored->str));
}

/* The longer first, since one is often inside the other. */
static void fold_pair(GString *stored, size_t from, const BtSlots *slots, BtSlot a, BtSlot b)
{
    bool swap = slots->text[a] && slots->text[b] && strlen(slots->text[a]) < strlen(slots->text[b]);

    fold_one(stored, from, slots->text[swap ? b : a], swap ? b : a);
    fold_one(stored, from, slots->text[swap ? a : b], swap ? a : b);
}

void bt_template_fold(GString *stored, size_t from, const BtSlots *slots)
{
    fold_pair(stored, from, slots, BT_SLOT_SOURCE, BT_SLOT_NAME);
    fold_pair(stored, from, slots, BT_SLOT_BINARY_DIR, BT_SLOT_SOURCE_DIR);
}

void bt_template_refold(GString *stored, const BtSlots *folders, bool whole_names)
{
    /* The second pass takes back what the first one's folding did beside a folder. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; (i += strcspn(stored->str + i, "\1\2")) < stored->len; i++) {
            const char *at = stored->str + i, *folder = folders->text[(int)*at];

            if (bt_nonempty(folder) && !is_folder(folder, stored->str, at, at + 1, whole_names))
                g_string_insert(g_string_erase(stored, (gssize)i, 1), (gssize)i, folder);
        }
        if (pass == 0)
            bt_template_fold(stored, 0, folders);
    }
}

const char *bt_template_expand(GString *out, const char *stored, const BtSlots *slots)
{
    for (;;) {
        size_t plain = strcspn(stored, RESERVED);
        g_string_append_len(out, stored, (gssize)plain);
        stored += plain;
        if (!*stored)
            return stored;

        int mark = (unsigned char)*stored++;
        if (mark == END_OF_ITEM)
            return stored;
        if (mark == ESCAPE && *stored)
            g_string_append_c(out, (char)(*stored++ - ESCAPE_SHIFT));
        else if (mark < BT_SLOT_LIMIT && slots->text[mark])
            g_string_append(out, slots->text[mark]);
    }
}

bool bt_template_expands_to(const char *stored, const BtSlots *slots, const char *text)
{
    for (;;) {
        size_t plain = strcspn(stored, RESERVED);
        if (strncmp(stored, text, plain) != 0)
            return false;
        text += plain;
        stored += plain;
        if (!*stored)
            return !*text;

        int mark = (unsigned char)*stored++;
        const char *filling = mark < BT_SLOT_LIMIT ? slots->text[mark] : NULL;
        if (!filling || !g_str_has_prefix(text, filling))
            return false;
        text += strlen(filling);
    }
}

char **bt_template_to_list(const char *stored)
{
    GPtrArray *items = g_ptr_array_new();

    while (stored && *stored) {
        GString *item = g_string_new(NULL);
        stored = bt_template_expand(item, stored, &(BtSlots){{NULL}});
        g_ptr_array_add(items, g_string_free(item, false));
    }
    g_ptr_array_add(items, NULL);
    return (char **)g_ptr_array_free(items, false);
}
