#include "formats/evidence/manifest.h"

#include "base/digest.h"
#include "base/limits.h"
#include "base/text.h"

#include <stdlib.h>

/* Variables and includes can each double what there is to do. */
enum { MOST_DEPTH = 32, MOST_FILES = 100000, MOST_GROWTH = 16, FREE_BYTES = 1 << 24 };

/* Of one file and those that it includes; a `subninja` has a scope of its own. */
typedef struct Scope {
    GHashTable *variables; /* a name to its value; "RULE NAME" to a rule's, not yet expanded */
    const struct Scope *parent;
} Scope;

struct BtManifest {
    const char *folder;
    BtStatementVisitor visit;
    void *context;
    GHashTable *pools; /* a name to its depth */
    guint files, depth;
    int64_t budget; /* how many more bytes variables may expand to */

    /* Of the statement that is being read. */
    const Scope *scope;
    GPtrArray *bindings; /* a name, then its value not yet expanded, and so on */
    GStringChunk *texts;
    GPtrArray *outputs, *inputs;
    GString *path;
};

typedef struct {
    FILE *file;
    GString *line; /* the next, joined with those that continue it */
    size_t number, read;
    bool at_end;
} Lines;

static const char *look_up(const Scope *scope, const char *name)
{
    const char *value = NULL;

    for (; scope && !value; scope = scope->parent)
        value = g_hash_table_lookup(scope->variables, name);
    return value;
}

static const char *own_binding(const BtManifest *self, const char *name)
{
    for (guint i = self->bindings->len; i > 0; i -= 2) {
        if (bt_equal(self->bindings->pdata[i - 2], name))
            return self->bindings->pdata[i - 1];
    }
    return NULL;
}

static size_t name_length(const char *at, bool with_dots)
{
    size_t length = 0;

    while (g_ascii_isalnum(at[length]) || at[length] == '_' || at[length] == '-' ||
           (with_dots && at[length] == '.'))
        length++;
    return length;
}

/* Appends the text up to an unescaped one of `stops`, which must begin with '$', and gives that
 * place. With `sees_own`, the statement's variables come before the file's. */
static const char *expand(BtManifest *self, GString *out, const char *at, const char *stops,
                          bool sees_own) /* NOLINT(misc-no-recursion): one level deep */
{
    for (;;) {
        size_t length = strcspn(at, stops);

        g_string_append_len(out, at, (gssize)length);
        at += length;
        if (*at != '$')
            return at;

        bool has_braces = *++at == '{';
        length = name_length(at += has_braces, has_braces);
        if (length == 0) {
            g_string_append_len(out, at, *at != '\0');
            at += *at != '\0';
            continue;
        }

        g_autofree char *name = g_strndup(at, length);
        const char *own = sees_own ? own_binding(self, name) : NULL;
        const char *value = own ? own : bt_or(look_up(self->scope, name), "");
        at += length + (has_braces && at[length] == '}');
        self->budget -= self->budget < 0 ? 0 : (int64_t)strlen(value) + self->bindings->len;
        if (self->budget >= 0 && own)
            expand(self, out, own, "$", false);
        else if (self->budget >= 0)
            g_string_append(out, value);
    }
}

static char *expanded(BtManifest *self, const char *text, bool sees_own)
{
    GString *out = g_string_new(NULL);

    expand(self, out, text, "$", sees_own);
    return g_string_free(out, false);
}

/* Drops ".", and each name that ".." follows. */
static void tidy(GString *path)
{
    char *top = path->str + (*path->str == '/'), *out = top;

    if (!strstr(path->str, "./") && !strstr(path->str, "//"))
        return;
    for (const char *name = top; *(name += strspn(name, "/"));) {
        size_t length = strcspn(name, "/");
        bool is_up = length == 2 && name[0] == '.' && name[1] == '.';

        if (is_up && out > top) {
            while (out > top && *--out != '/')
                ;
        } else if (length > 1 || name[0] != '.') {
            if (out > path->str && out[-1] != '/')
                *out++ = '/';
            out = (char *)memmove(out, name, length) + length;
            top = is_up ? out : top;
        }
        name += length;
    }
    g_string_truncate(path, (size_t)(out - path->str));
}

/* Up to a ':', the validations or the end. */
static const char *take_paths(BtManifest *self, const char *at, GPtrArray *paths)
{
    g_ptr_array_set_size(paths, 0);
    while (*(at += strspn(at, " |")) && *at != ':' && !(*at == '@' && at[-1] == '|')) {
        at = expand(self, g_string_truncate(self->path, 0), at, "$ :|", true);
        tidy(self->path);
        g_ptr_array_add(paths, g_string_chunk_insert(self->texts, self->path->str));
    }
    return at;
}

/* Appends a line without its end. False at the end of the file. */
static bool append_line(BtManifest *self, Lines *lines, GError **error)
{
    GString *line = lines->line;
    size_t start = line->len;
    char piece[BUFSIZ];

    while (fgets(piece, sizeof piece, lines->file)) {
        size_t length = strlen(piece);

        if (length == 0 || (piece[length - 1] != '\n' && length + 1 < sizeof piece))
            return bt_fail(error, BT_ERROR_INPUT, "the line is cut off, or has a NUL");
        self->budget += self->budget < 0 ? 0 : MOST_GROWTH * (int64_t)length;
        if ((int64_t)g_string_append_len(line, piece, (gssize)length)->len > bt_limits.field_bytes)
            return bt_fail(error, BT_ERROR_INPUT, "the line is longer than the limit");
        if (piece[length - 1] == '\n') {
            bool has_return = line->len > start + 1 && line->str[line->len - 2] == '\r';

            g_string_truncate(line, line->len - 1 - has_return);
            if (lines->read++ == 0 && g_str_has_prefix(line->str, BT_BYTE_ORDER_MARK))
                g_string_erase(line, 0, strlen(BT_BYTE_ORDER_MARK));
            return true;
        }
    }
    return ferror(lines->file) && bt_fail_errno(error, "it cannot be read");
}

static bool is_continued(const GString *line)
{
    size_t dollars = 0;

    while (dollars < line->len && line->str[line->len - 1 - dollars] == '$')
        dollars++;
    return dollars % 2 == 1;
}

/* Skips comments and empty lines. */
static bool next_line(BtManifest *self, Lines *lines, GError **error)
{
    GString *line = lines->line;
    GError *failure = NULL;

    do {
        g_string_truncate(line, 0);
        lines->number = lines->read + 1;
        lines->at_end = !append_line(self, lines, &failure);
    } while (!lines->at_end && strchr("#", line->str[strspn(line->str, " ")]));
    while (!lines->at_end && is_continued(line)) {
        size_t end = g_string_truncate(line, line->len - 1)->len;

        lines->at_end = !append_line(self, lines, &failure);
        g_string_erase(line, (gssize)end, (gssize)strspn(line->str + end, " "));
        if (lines->at_end && !failure)
            bt_fail(&failure, BT_ERROR_INPUT, "the line is cut off");
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

/* Splits NAME = VALUE in place. Gives the value, or NULL. */
static char *split_binding(char *name)
{
    char *end = name + name_length(name, true), *sign = end + strspn(end, " ");

    if (end == name || *sign != '=')
        return NULL;
    *end = '\0';
    return sign + 1 + strspn(sign + 1, " ");
}

static bool read_bindings(BtManifest *self, Lines *lines, GError **error)
{
    while (next_line(self, lines, error)) {
        if (lines->at_end || *lines->line->str != ' ')
            return true;

        char *name =
            g_string_chunk_insert(self->texts, lines->line->str + strspn(lines->line->str, " "));
        char *value = split_binding(name);
        if (!value)
            return bt_fail(error, BT_ERROR_INPUT, "expected NAME = VALUE");
        g_ptr_array_add(self->bindings, name);
        g_ptr_array_add(self->bindings, value);
    }
    return false;
}

static bool take_build(BtManifest *self, const char *at, GError **error)
{
    at = take_paths(self, at, self->outputs);
    if (*at != ':' || self->outputs->len == 0)
        return bt_fail(error, BT_ERROR_INPUT, "expected outputs and a colon");
    at += 1 + strspn(at + 1, " ");

    size_t length = name_length(at, true);
    const char *rule = g_string_chunk_insert_len(self->texts, at, (gssize)length);
    if (length == 0 || *take_paths(self, at + length, self->inputs) == ':')
        return bt_fail(error, BT_ERROR_INPUT, "expected a rule and its inputs");
    self->visit(self->context, &(BtStatement){rule, self->outputs, self->inputs, self});
    return true;
}

static bool read_file(BtManifest *self, Scope *scope, const char *name, GError **error);

/* NOLINTBEGIN(misc-no-recursion): bounded by MOST_DEPTH */
static bool take_include(BtManifest *self, Scope *scope, const char *text, bool has_own_scope,
                         GError **error)
{
    g_autofree char *name = expanded(self, text, false);
    g_autoptr(GHashTable) own = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GError) failure = NULL;

    if (!self->folder || self->depth == MOST_DEPTH || self->files == MOST_FILES)
        return bt_fail(error, BT_ERROR_INPUT, "too many files are included");
    self->depth++;
    bool ok =
        read_file(self, has_own_scope ? &(Scope){own, scope} : scope, g_strchomp(name), &failure);
    self->depth--;
    self->scope = scope;
    return ok || bt_fail(error, BT_ERROR_INPUT, "%s", failure->message);
}

static bool take_statement(BtManifest *self, Scope *scope, char *text, GError **error)
{
    const char *rest = text + name_length(text, true), *value = split_binding(text);

    if (value) {
        g_hash_table_insert(scope->variables, g_strdup(text), expanded(self, value, false));
        return true;
    }
    rest += strspn(rest, " ");
    if (bt_text_after(text, "build "))
        return take_build(self, rest, error);
    if (bt_text_after(text, "include ") || bt_text_after(text, "subninja "))
        return take_include(self, scope, rest, *text == 's', error);
    g_strchomp(text);
    if (bt_text_after(text, "rule ")) {
        for (guint i = 0; i < self->bindings->len; i += 2)
            g_hash_table_insert(scope->variables,
                                g_strconcat(rest, " ", self->bindings->pdata[i], NULL),
                                g_strdup(self->bindings->pdata[i + 1]));
    } else if (bt_text_after(text, "pool ")) {
        g_autofree char *depth = expanded(self, bt_or(own_binding(self, "depth"), ""), false);
        long count = strtol(depth, NULL, 10);

        g_hash_table_insert(self->pools, g_strdup(rest),
                            GUINT_TO_POINTER((guint)CLAMP(count, 0, G_MAXINT)));
    } else if (!bt_text_after(text, "default ")) {
        return bt_fail(error, BT_ERROR_INPUT, "this is not a Ninja statement");
    }
    return true;
}

static bool read_statements(BtManifest *self, Scope *scope, FILE *file, const char *name,
                            GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    Lines lines = {file, line};
    bool ok = next_line(self, &lines, error);

    self->scope = scope;
    while (ok && !lines.at_end) {
        size_t number = lines.number;

        g_string_chunk_clear(self->texts);
        g_ptr_array_set_size(self->bindings, 0);
        char *text = g_string_chunk_insert(self->texts, line->str);
        if (!read_bindings(self, &lines, error)) {
            ok = false;
        } else if (!take_statement(self, scope, text, error) ||
                   (self->budget < 0 &&
                    !bt_fail(error, BT_ERROR_INPUT, "its variables expand to too much text"))) {
            lines.number = number;
            ok = false;
        }
    }
    if (!ok)
        g_prefix_error(error, "%s:%zu: ", name, lines.number);
    return ok;
}

static bool read_file(BtManifest *self, Scope *scope, const char *name, GError **error)
{
    g_autofree char *path =
        *name == '/' ? g_strdup(name) : g_build_filename(self->folder, name, NULL);

    self->files++;
    /* Just opening a device can have effects. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "%s: there is no such file", path);

    FILE *file = fopen(path, "re");
    if (!file)
        return bt_fail_errno(error, "%s", path);
    bool ok = read_statements(self, scope, file, path, error);
    fclose(file);
    return ok;
}
/* NOLINTEND(misc-no-recursion) */

static bool read_top(BtManifest self, const char *name, FILE *file, GError **error)
{
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) pools = self.pools =
        g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) bindings = self.bindings = g_ptr_array_new();
    g_autoptr(GPtrArray) outputs = self.outputs = g_ptr_array_new();
    g_autoptr(GPtrArray) inputs = self.inputs = g_ptr_array_new();
    g_autoptr(GStringChunk) texts = self.texts = g_string_chunk_new(BUFSIZ);
    g_autoptr(GString) path = self.path = g_string_new(NULL);
    Scope scope = {variables};

    self.budget = FREE_BYTES;
    g_hash_table_insert(pools, g_strdup("console"), GUINT_TO_POINTER(1));
    return file ? read_statements(&self, &scope, file, name, error)
                : read_file(&self, &scope, name, error);
}

bool bt_manifest_read(const char *folder, const char *name, BtStatementVisitor visit, void *context,
                      GError **error)
{
    return read_top((BtManifest){folder, visit, context}, name, NULL, error);
}

bool bt_manifest_read_stream(FILE *file, BtStatementVisitor visit, void *context, GError **error)
{
    return read_top((BtManifest){NULL, visit, context}, "the manifest", file, error);
}

char *bt_statement_value(const BtStatement *statement, const char *name)
{
    BtManifest *self = statement->manifest;
    const char *own = own_binding(self, name);
    g_autofree char *key = own ? NULL : g_strconcat(statement->rule, " ", name, NULL);
    const char *text = own ? own : look_up(self->scope, key);

    return text ? expanded(self, text, !own) : NULL;
}

char *bt_statement_values(const BtStatement *statement)
{
    BtManifest *self = statement->manifest;
    GString *values = g_string_new(NULL);

    for (guint i = 1; i < self->bindings->len; i += 2)
        expand(self, g_string_append_c(values, ' '), self->bindings->pdata[i], "$", false);
    return g_string_free(values, false);
}

guint bt_statement_pool_depth(const BtStatement *statement, const char *pool)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(statement->manifest->pools, pool));
}
