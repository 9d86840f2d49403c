#include "prove/code.h"

#include "base/each.h"
#include "base/params.h"
#include "base/text.h"

#include <stdio.h>

typedef struct {
    BtDigest digest;
    const char *name;
} Symbol;

struct BtCode {
    GArray *symbols; /* by digest */
    GStringChunk *names;
};

/* The lines from one symbol or section to the next. */
typedef struct {
    const char *name;
    GString *text;
    GPtrArray *labels; /* the numbered names that it uses, in the order of their first use */
} Block;

static void free_block(void *data)
{
    g_string_free(((Block *)data)->text, true);
    g_ptr_array_unref(((Block *)data)->labels);
    g_free(data);
}

static Block *add_block(GPtrArray *blocks, const char *name)
{
    Block *block = g_new(Block, 1);

    *block = (Block){name, g_string_new(NULL), g_ptr_array_new()};
    g_ptr_array_add(blocks, block);
    return block;
}

static size_t name_length(const char *at)
{
    size_t length = 0;

    if (g_ascii_isalpha(*at) || *at == '_' || *at == '.') {
        while (g_ascii_isalnum(at[length]) || (at[length] && strchr("_.$", at[length])))
            length++;
    }
    return length;
}

/* Such as .L5, .L.str.2, count.0 or _ZN3$_0clEv, and no directive. */
static bool is_numbered(const char *name)
{
    return g_str_has_prefix(name, ".L") || strpbrk(name + 1, ".$") ||
           g_str_has_prefix(name, "GCC_except_table");
}

/* As opposed to a symbol or a constant. */
static bool is_jump_label(const char *name)
{
    return g_str_has_prefix(name, ".L") && !strchr("C._", name[2]);
}

static void add_line(BtCode *code, Block *block, const char *at)
{
    for (size_t length; *at && *at != '"'; at += MAX(length, 1)) {
        g_autofree char *name = (length = name_length(at)) ? g_strndup(at, length) : NULL;
        guint index;

        if (!name || !is_numbered(name)) {
            g_string_append_len(block->text, at, (gssize)MAX(length, 1));
            continue;
        }
        char *kept = g_string_chunk_insert_const(code->names, name);
        if (!g_ptr_array_find(block->labels, kept, &index)) {
            index = block->labels->len;
            g_ptr_array_add(block->labels, kept);
        }
        for (const char *c = name; *c; c++) {
            if (!g_ascii_isdigit(*c) && *c != '.')
                g_string_append_c(block->text, *c);
        }
        g_string_append_printf(block->text, "#%u", index);
    }
    g_string_append_c(g_string_append(block->text, at), '\n');
}

static void split(BtCode *code, char *assembly, GPtrArray *blocks)
{
    const char *const *ignored = BT_CHOICES(".file", ".ident", ".type", ".size", ".align",
                                            ".p2align", ".local", ".addrsig", ".addrsig_sym");
    const char *const *sections = BT_CHOICES(".section", ".text", ".data", ".bss");
    const char *const *declarations = BT_CHOICES(".globl", ".weak", ".hidden", ".comm", ".set");
    Block *block = add_block(blocks, "");

    for (char *line; (line = strsep(&assembly, "\n"));) {
        line += strspn(line, BT_BLANKS);
        g_autofree char *word = g_strndup(line, name_length(line));
        const char *rest = line + strlen(word);

        /* That symbol only makes the linker ask for a library with <iostream>'s initialiser. */
        if (!*line || strchr("#/", *line) || g_strv_contains(ignored, word) ||
            strstr(line, "ios_base_library_init"))
            continue;
        if (g_strv_contains(sections, word)) {
            block = add_block(blocks, "");
        } else if (g_strv_contains(declarations, word)) {
            g_autofree char *name =
                g_strndup(bt_skip_blanks(rest), name_length(bt_skip_blanks(rest)));
            add_line(code, add_block(blocks, g_string_chunk_insert(code->names, name)), line);
        } else {
            if (*rest == ':' && !is_jump_label(word))
                block = add_block(blocks, g_string_chunk_insert_const(code->names, word));
            add_line(code, block, line);
        }
    }
}

static int compare_symbols(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(BtDigest));
}

BtCode *bt_code_new(char *assembly, const char *top)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(free_block);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    BtCode *code = g_new(BtCode, 1);

    *code = (BtCode){g_array_new(false, false, sizeof(Symbol)), g_string_chunk_new(BUFSIZ)};
    for (char *at = assembly; (at = strstr(at, top));)
        memset(at, '/', strlen(top));
    split(code, assembly, blocks);
    BT_EACH_POINTER (Block, block, blocks)
        g_hash_table_insert(by_name, (void *)block->name, block);
    BT_EACH_POINTER (Block, block, blocks) {
        g_autoptr(BtDigester) digester = bt_digester_new();

        bt_digester_add(digester, block->text->str, block->text->len);
        /* A constant is known by its content. */
        BT_EACH_POINTER (char, label, block->labels) {
            const Block *used = g_hash_table_lookup(by_name, label);
            if (used)
                bt_digester_add(digester, used->text->str, used->text->len);
        }
        Symbol symbol = {bt_digester_get(digester),
                         is_numbered(bt_or(block->name, ".L")) ? "" : block->name};
        if (block->text->len > 0)
            g_array_append_val(code->symbols, symbol);
    }
    g_array_sort(code->symbols, compare_symbols);
    return code;
}

void bt_code_free(BtCode *code)
{
    g_array_unref(code->symbols);
    g_string_chunk_free(code->names);
    g_free(code);
}

BtDigest bt_code_digest(const BtCode *code)
{
    g_autoptr(BtDigester) digester = bt_digester_new();

    BT_EACH (const Symbol, symbol, code->symbols)
        bt_digester_add(digester, &symbol->digest, sizeof symbol->digest);
    return bt_digester_get(digester);
}

const char *bt_code_difference(const BtCode *a, const BtCode *b)
{
    const char *found = NULL;

    for (guint i = 0, j = 0; i < a->symbols->len || j < b->symbols->len;) {
        const Symbol *x = i < a->symbols->len ? &g_array_index(a->symbols, Symbol, i) : NULL;
        const Symbol *y = j < b->symbols->len ? &g_array_index(b->symbols, Symbol, j) : NULL;
        int order = x && y ? compare_symbols(x, y) : x ? -1 : 1;
        const Symbol *only = order < 0 ? x : y;

        if (order != 0 && only && !bt_nonempty(found))
            found = only->name;
        i += order <= 0;
        j += order >= 0;
    }
    return found;
}
