#include "prove/placing.h"

#include "base/text.h"
#include "formats/evidence/internal.h"
#include "model/key.h"

#include <stdlib.h>

static bool matches(const char *pattern, const char *line)
{
    return g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

static GArray *scan(const char *path, GStringChunk *names, GError **error)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    GArray *includes = g_array_new(false, false, sizeof(BtInclude));
    bt_scan_includes(text, BT_SYNTAX_C, includes, names);
    return includes;
}

static const char *include_at(const GArray *includes, guint line)
{
    BT_EACH (const BtInclude, include, includes) {
        if (include->line == line)
            return include->name;
    }
    return NULL;
}

bool bt_line_includes(const char *path, guint line, const char *name, bool *found, GError **error)
{
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    g_autoptr(GArray) includes = scan(path, names, error);

    *found = includes && bt_equal(include_at(includes, line), name);
    return includes != NULL;
}

/* Both are absolute and tidy. */
static char *relative_path(const char *folder, const char *path)
{
    g_autofree char *top = g_strdup(folder);
    GString *out = g_string_new(NULL);

    while (*top && !bt_path_below(top, path)) {
        *strrchr(top, '/') = '\0';
        g_string_append(out, "../");
    }
    return g_string_free(g_string_append(out, path + strlen(top) + 1), false);
}

/* A name in quotes may have been found beside its includer, where the source does not look. */
static char *respell(const BtCommandLine *unit, const char *source, const char *includer,
                     const char *name)
{
    g_autofree char *bare = g_strndup(name + 1, strlen(name) - 2);
    g_autofree char *old_folder = g_path_get_dirname(includer),
                    *folder = g_path_get_dirname(source);
    g_autofree char *header = bt_path_from(old_folder, bare), *shortest = NULL;

    if (*name != '"' || !g_file_test(header, G_FILE_TEST_IS_REGULAR))
        return g_strdup(name);
    shortest = relative_path(folder, header);
    BT_EACH_POINTER (char, word, unit->options) {
        g_autofree char *searched =
            bt_path_from(unit->folder, bt_or(bt_text_after(word, "-I"), "/"));
        g_autofree char *real =
            g_str_has_prefix(word, "-I") && word[2] ? realpath(searched, NULL) : NULL;
        const char *rest = bt_path_below(real, header);

        if (rest && strlen(rest) < strlen(shortest)) {
            g_free(shortest);
            shortest = g_strdup(rest);
        }
    }
    return g_strdup_printf("\"%s\"", shortest);
}

/* The end of the includes at the top, outside any #if. */
static guint end_of_includes(const GPtrArray *lines, const GArray *includes)
{
    guint first = includes->len ? g_array_index(includes, BtInclude, 0).line : 0, end = 0;
    bool is_pending = false;
    int depth = 0;

    for (guint number = 1; first && number <= lines->len; number++) {
        const char *line = lines->pdata[number - 1];

        if (number > first && !matches("^\\s*($|#|/[/*]|\\*)", line))
            break;
        depth += matches("^\\s*#\\s*if", line) - matches("^\\s*#\\s*endif", line);
        is_pending |= include_at(includes, number) != NULL;
        if (is_pending && depth == 0) {
            end = number;
            is_pending = false;
        }
    }
    return end ? end : first;
}

bool bt_place_include(const BtCommandLine *unit, const char *source, const char *includer,
                      const char *name, GStringChunk *texts, BtEdit *edit, GError **error)
{
    g_autoptr(GPtrArray) lines = bt_read_lines(source, error);
    g_autoptr(GArray) includes = lines ? scan(source, texts, error) : NULL;
    g_autofree char *spelled = respell(unit, source, includer, name);
    g_autofree char *text = g_strconcat("#include ", spelled, NULL);

    if (includes)
        *edit =
            (BtEdit){g_string_chunk_insert_const(texts, source), end_of_includes(lines, includes),
                     g_string_chunk_insert_const(texts, text)};
    return includes != NULL;
}

static void append_header(GString *out, const BtPchPlace *pch, const char *folder,
                          const char *header)
{
    g_autofree char *relative =
        bt_path_below(pch->source_dir, header) ? relative_path(folder, header) : NULL;
    g_autoptr(GString) word = g_string_new(relative ? "${CMAKE_CURRENT_SOURCE_DIR}/" : "");

    for (const char *at = bt_or(relative, header); *at; at++) {
        if (*at == '>' && pch->language)
            g_string_append(word, "$<ANGLE-R>");
        else
            g_string_append_printf(word, "%s%c", strchr("\\\"$;", *at) ? "\\" : "", *at);
    }
    if (pch->language)
        g_string_append_printf(out, "\"$<$<COMPILE_LANGUAGE:%s>:%s>\"", pch->language, word->str);
    else
        g_string_append_printf(out, *header == '<' ? "%s" : "\"%s\"", word->str);
}

/* The line on which the target's one definition ends, or 0. */
static guint end_of_definition(const GPtrArray *lines, const char *target)
{
    g_autofree char *name = g_regex_escape_string(target, -1);
    g_autofree char *pattern =
        g_strdup_printf("^\\s*(?i:add_library|add_executable)\\s*\\(\\s*\"?%s\"?([\\s)]|$)", name);
    guint end = 0, count = 0;
    int depth = 0;

    for (guint i = 0; i < lines->len; i++) {
        bool starts = depth == 0 && matches(pattern, lines->pdata[i]), is_quoted = false;

        count += starts;
        if (!starts && depth == 0)
            continue;
        for (const char *at = lines->pdata[i]; *at && (is_quoted || *at != '#'); at++) {
            is_quoted ^= *at == '"';
            depth += is_quoted ? 0 : (*at == '(') - (*at == ')');
        }
        end = i + 1;
    }
    return count == 1 && depth == 0 ? end : 0;
}

bool bt_place_pch(const BtPchPlace *pch, GStringChunk *texts, BtEdit *edit, GError **error)
{
    g_autofree char *folder = bt_path_from(pch->source_dir, pch->subfolder);
    g_autofree char *path = NULL;

    *edit = (BtEdit){0};
    /* The end of a folder's list comes after all the targets below it. */
    for (; !path && bt_path_below(pch->source_dir, folder); *strrchr(folder, '/') = '\0') {
        g_autofree char *list = g_strconcat(folder, "/CMakeLists.txt", NULL);

        if ((path = realpath(list, NULL)))
            break;
    }
    if (!bt_path_below(pch->source_dir, path))
        return true;
    g_autoptr(GPtrArray) lines = bt_read_lines(path, error);
    if (!lines)
        return false;

    guint end = end_of_definition(lines, pch->target);
    const char *indent = end ? "" : "  ";
    g_autoptr(GString) text = g_string_new(NULL);
    if (!end)
        g_string_append_printf(text, "\nif(TARGET %s)\n", pch->target);
    g_string_append_printf(text, "%starget_precompile_headers(%s PRIVATE", indent, pch->target);
    BT_EACH_POINTER (char, header, pch->headers) {
        g_string_append_printf(text, "\n%s  ", indent);
        append_header(text, pch, folder, header);
    }
    g_string_append(text, end ? ")" : ")\nendif()");
    *edit = (BtEdit){g_string_chunk_insert_const(texts, path), end ? end : lines->len,
                     g_string_chunk_insert_const(texts, text->str)};
    return true;
}
