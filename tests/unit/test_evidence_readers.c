#include "formats/evidence/depfile.h"
#include "formats/evidence/scan.h"

static const struct scan_case {
    const char *path;
    BtSyntax syntax;
    const char *text, *want;
} scan_cases[] = {
    {"/includes/spellings", BT_SYNTAX_C,
     "\xef\xbb\xbf#include<a>\r\n  #  include_next \"b c.h\"\n#import <d//e>\n#include MACRO\n",
     "1<a> 2\"b c.h\" 3<d//e> "},
    {"/includes/comments", BT_SYNTAX_C,
     "/*\n#include <no>\n*/ # /**/ include <a> // \\\n#include <no>\n#include \\\n<b>",
     "3<a> 5<b> "},
    {"/includes/literals", BT_SYNTAX_C,
     "s = \"/*\"; c = '\"'; n = 1'0; /*\n#include <no>*/\nu8R\"x(\n#include <no>\n)\")x\";\n"
     "#error don't\n#include <a>\nx #include <no>\n",
     "7<a> "},
    {"/includes/conditions", BT_SYNTAX_C,
     "#if 0\n#include <no>\n#if 1\n#include <no>\n#else\n#include <no>\n#endif\n#else\n#include "
     "<a>\n#endif\n"
     "#if defined(_WIN32) || defined __APPLE__ // x\n#include <no>\n#elif X\n#include "
     "<b>\n#else\n#include <c>\n#endif\n"
     "#ifndef _WIN32\n#include <d>\n#elif X\n#include <no>\n#else\n#include <no>\n#endif\n",
     "9<a> 14<b> 16<c> 19<d> "},
    {"/includes/unknown-conditions", BT_SYNTAX_C,
     "#endif\n#if _WIN32 || X\n#include <a>\n#endif\n#if 0 < X\n#include <b>\n#endif\n"
     "#ifdef _WIN32_X\n#include <c>\n#endif\n#if 0 \\\n|| X\n#include <d>\n#endif\n",
     "3<a> 6<b> 9<c> 13<d> "},
    {"/includes/free-form", BT_SYNTAX_FORTRAN,
     "USE A, only: x\nuse :: b; use, intrinsic :: c ! use no\nuse &\n & d\nuse = 1\nuser\n"
     "print *, '; use no'\ninclude 'k.inc'\n#include <e.h>\nsubmodule (f:g) h\n",
     "1a 2b 2c 3d 8\"k.inc\" 9<e.h> 10f "},
    {"/includes/fixed-form", BT_SYNTAX_FORTRAN,
     "C     use no\n*     include 'no'\nc a; use no\n      INCLUDE \"k.inc\"\n", "4\"k.inc\" "},
    {"/includes/own-module", BT_SYNTAX_FORTRAN,
     "module a\nmodule procedure b\nend module\nuse a\nuse b\n", "5b "},
};

static void check_scan(const void *data)
{
    const struct scan_case *c = data;
    g_autoptr(GString) text = g_string_new(c->text);
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(GStringChunk) names = g_string_chunk_new(64);
    g_autoptr(GArray) includes = g_array_new(false, false, sizeof(BtInclude));

    bt_scan_includes(text->str, c->syntax, includes, names);
    for (guint i = 0; i < includes->len; i++) {
        const BtInclude *include = &g_array_index(includes, BtInclude, i);
        g_string_append_printf(found, "%u%s ", include->line, include->name);
    }
    g_assert_cmpstr(found->str, ==, c->want);
}

static const struct depfile_case {
    const char *path, *text;
    const char *want; /* NULL: must be refused */
} depfile_cases[] = {
    {"/depfile/continued", "a.o: a.c \\\n b.h\\\r\n c.h\r\n\nb.h:\n", "a.c|b.h|c.h"},
    {"/depfile/escapes", "a\\ b.o m.mod : a\\ b.c c$$.h d\\#.h e\\\\\\ f g\\h i:j\n",
     "a b.c|c$.h|d#.h|e\\ f|g\\h|i:j"},
    {"/depfile/after-a-comment", "# 1\n\na.o: a.c\n", "a.c"},
    {"/depfile/cut-in-a-word", "a.o: a.c b.", NULL},
    {"/depfile/cut-after-a-line", "a.o: a.c \\\n", NULL},
    {"/depfile/no-rule", "import std.stdio;\n", NULL},
    {"/depfile/empty", "", NULL},
};

static void check_depfile(const void *data)
{
    const struct depfile_case *c = data;
    g_autoptr(GString) text = g_string_new(c->text);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    bool parsed = bt_depfile_parse(text, targets, inputs, NULL);

    g_ptr_array_add(inputs, NULL);
    g_autofree char *found = parsed ? g_strjoinv("|", (char **)inputs->pdata) : NULL;
    g_assert_cmpstr(found, ==, c->want);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scan_cases); i++)
        g_test_add_data_func(scan_cases[i].path, &scan_cases[i], check_scan);
    for (size_t i = 0; i < G_N_ELEMENTS(depfile_cases); i++)
        g_test_add_data_func(depfile_cases[i].path, &depfile_cases[i], check_depfile);
    return g_test_run();
}
