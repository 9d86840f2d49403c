#include "model/key.h"

#include "base/text.h"

#include <string.h>

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

bool bt_path_is_absolute(const char *path)
{
    return is_separator(path[0]) ||
           (g_ascii_isalpha(path[0]) && path[1] == ':' && is_separator(path[2]));
}

const char *bt_path_below(const char *folder, const char *path)
{
    if (!bt_nonempty(folder) || !path)
        return NULL;
    size_t length = strlen(folder) - is_separator(folder[strlen(folder) - 1]);
    if (strncmp(path, folder, length) != 0 || (path[length] && !is_separator(path[length])))
        return NULL;
    return path + length + (path[length] != '\0');
}

const char *bt_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* Resolves "." and ".." where it can. */
static void tidy(GString *path)
{
    if (!strstr(path->str, "./"))
        return;

    g_auto(GStrv) names = g_strsplit(path->str, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (char **name = names; *name; name++) {
        const char *last = kept->len ? kept->pdata[kept->len - 1] : "";
        if (bt_equal(*name, "..") && *last && !bt_equal(last, ".."))
            g_ptr_array_remove_index(kept, kept->len - 1);
        else if (!bt_equal(*name, "."))
            g_ptr_array_add(kept, *name);
    }
    g_ptr_array_add(kept, NULL);
    g_autofree char *joined = g_strjoinv("/", (char **)kept->pdata);
    g_string_assign(path, joined);
}

void bt_command_key(GString *key, const BtCommand *command, const char *source_dir,
                    const char *binary_dir)
{
    const char *output = command->output_count ? bt_nonempty(command->outputs[0].name) : NULL;
    const char *path = bt_or(output, bt_nonempty(command->source));

    g_string_assign(key, bt_or(command->key, ""));
    if (key->len > 0)
        return;
    if (!path) {
        if (command->target)
            g_string_append_c(g_string_append(key, command->target), ':');
        g_string_append(key, command->kind);
        return;
    }
    if (bt_path_is_absolute(path)) {
        /* The build folder first, since it is often inside the source folder. */
        const char *build_top = bt_or(binary_dir, output ? command->working_dir : NULL);
        path = bt_or(bt_path_below(build_top, path), bt_or(bt_path_below(source_dir, path), path));
    } else if (bt_nonempty(bt_path_below(binary_dir, command->working_dir))) {
        /* Makefiles, and custom commands, name their files from where they run. */
        g_string_append_c(g_string_append(key, bt_path_below(binary_dir, command->working_dir)),
                          '/');
    }
    tidy(g_string_append(key, path));
}

void bt_header_key(GString *key, const char *path, const char *source_dir, const char *binary_dir)
{
    /* A relative path starts from where the compiler ran. It stays so unless it leads outside. */
    g_string_assign(key, path);
    if (bt_nonempty(binary_dir) && g_str_has_prefix(path, "../"))
        g_string_prepend(g_string_prepend_c(key, '/'), binary_dir);
    tidy(key);

    const char *inner = bt_or(bt_path_below(binary_dir, key->str),
                              bt_or(bt_path_below(source_dir, key->str), key->str));
    g_string_erase(key, 0, inner - key->str);
}

/* Each pattern matches only the part that varies; \K leaves out what leads up to it. */
#define HEX "[0-9a-fA-F]"
#define UUID "(?<!" HEX ")" HEX "{8}(?:[-_]" HEX "{4}){3}[-_]" HEX "{12}(?!" HEX ")"
/* Nine to twelve digits, as 64-bit systems give out, but no mask such as 0xffff00000000. */
#define ADDRESS_DIGITS "(?![0fF]*[0-9]?[0fF]*(?!" HEX "))[1-9a-fA-F]" HEX "{8,11}(?!" HEX ")"
#define ADDRESS                                                                                    \
    "(?<![0-9A-Za-z])(?:0x\\K0*|0000+(?=[0-9A-F]*[A-F]))" ADDRESS_DIGITS                           \
    "|(?: at |@|GetParam\\(\\) = )0x\\K" HEX "{6,16}|0x\\K" HEX "+(?= pointing to)"                \
    "|[A-Z\\[][\\w$]*;?@\\K[0-9a-f]{5,8}(?![\\w.])|\\$\\$Lambda\\K[$/][0-9a-fx/]+"                 \
    "|-byte object <\\K[^>]*[0-9A-F]-(?:5[56]|7[C-F]) 00-00[^>]*"
#define CLOCK "[0-2]\\d:[0-5]\\d:[0-6]\\d(?:[.,]\\d+)?"
#define TIME                                                                                       \
    "(?<!\\d)20\\d\\d-?[01]\\d-?[0-3]\\d[T _-][0-2]\\d[-:_]?[0-5]\\d[-:_]?[0-6]\\d(?:[.,]\\d+)?"   \
    "|[A-Z][a-z]{2} [A-Z][a-z]{2} [ \\d]?\\d " CLOCK "|(?<![\\d:])" CLOCK "(?![\\d:])"             \
    "|(?<![\\d.A-Za-z])(?!1610612736|1879048192|\\d\\d0{8})1[6-9]\\d{8}(?:\\d{3}){0,3}"            \
    "(?:\\.\\d+)?(?![\\dA-Za-z])"
/* In a temporary folder, the names that have a digit or mixed case, or come from mktemp. */
#define TEMPORARY                                                                                  \
    "/pytest-of-[^/]+/pytest-\\K\\d+(?:/popen-gw\\d+)?|"                                           \
    "(?:/tmp/|/var/folders/[^/]+/[^/]+/T/|[\\\\/]Temp[\\\\/]+)\\K(?!pytest-of-)"                   \
    "(?=[\\w.-]{6})(?:\\.?tmp[\\w.]{6,}|[\\w.-]*(?:\\d{3}|\\d[A-Za-z]|[a-z][A-Z]+[a-z]?[A-Z\\d])"  \
    "[\\w.-]*)"

/* Compiles `pattern` into *regex at the first call. */
static GRegex *compiled(GRegex **regex, const char *pattern)
{
    if (g_once_init_enter(regex))
        g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
    return *regex;
}

static bool mask(GString *key, const char *text, GRegex **regex, const char *pattern)
{
    g_autofree char *masked =
        g_regex_replace_literal(compiled(regex, pattern), text, -1, 0, "*", 0, NULL);
    bool varies = masked && !bt_equal(masked, text);

    g_string_assign(key, varies ? masked : text);
    return varies;
}

bool bt_test_key(GString *key, const char *name)
{
    static GRegex *regex;

    return mask(key, name, &regex, UUID "|" ADDRESS "|" TIME "|" TEMPORARY);
}

/* Where CI systems and people keep checkouts. */
#define CHECKOUT_ROOTS "(?:builds|home|Users|tmp|var|__w|mnt|opt|scratch|work|workspace)"
/* Spack, Nix, Guix and Bazel; Conan 1, vcpkg, CPM and Cargo; conda; Conan 2; Spack's short form. */
#define PACKAGE_HASH                                                                               \
    "(?<![0-9A-Za-z])(?:[0-9a-z]{32}(?=[-/])"                                                      \
    "|(?=[a-f]*\\d)(?=\\d*[a-f])[0-9a-f]{7,}(?:_\\d+)?(?=/)"                                       \
    "|(?:py\\d+)?h[0-9a-f]{7,8}_\\d+(?=/))"                                                        \
    "|/p/(?:b/)?[^/]{1,5}?\\K[0-9a-f]{13}(?=/[pbs]/)"                                              \
    "|(?<=\\d-)[2-7a-z]{7}(?=/include/)"
/* After ".so"; before another extension or at the end; in a folder's name; a compiler's. */
#define VERSION                                                                                    \
    "\\.so\\.\\K\\d[0-9A-Za-z.+~_-]*"                                                              \
    "|(?<=[-_.])\\d+(?:\\.\\d+)+(?:(?:[-+~]|rc|alpha|beta)[0-9A-Za-z.+~-]*?)?"                     \
    "(?=\\.(?:so|a|lib|dll|dylib|exe|tar|zip)(?![a-z])|#|$)"                                       \
    "|(?<=[-.])\\d+(?:_\\d+)*(?=\\.(?:so|dylib|dll)(?![a-z]))"                                     \
    "|(?<=[-_/@])v?\\d+(?:(?:\\.\\d+)+|_\\d+_\\d+)(?=[^/]*/)(?![^/]*\\.dir/)"                      \
    "|(?:/c\\+\\+/|/clang/|/llvm-|/gcc/[^/]+/)\\K\\d+(?=/)"

/* These are as often fixed parameters, so they stay in a test's key: a date, what is left of a
 * time, a duration, and the folders of a path. */
#define MAY_VARY                                                                                   \
    "(?<!\\d)20\\d\\d-[01]\\d-[0-3]\\d(?!\\d)|datetime\\(\\K[\\d, ]+|(?<=\\* )20\\d\\d\\b"         \
    "|\\b\\d\\d?/\\d\\d?/20\\d\\d(?:,? (?:\\*|\\d\\d?:\\d\\d:\\d\\d)(?: [AP]M)?)?"                 \
    "|\\(\\K[\\d.]+ ?m?s(?=\\))|(?<![\\w/*])/" CHECKOUT_ROOTS "/[^\\s\\]),]*(?=/)"

void bt_key_pattern(GString *pattern, BtStepKind kind, const char *key)
{
    static GRegex *regex, *test_regex;

    if (kind == BT_STEP_TEST) {
        bt_test_key(pattern, key);
        g_autofree char *masked = g_strdup(pattern->str);
        mask(pattern, masked, &test_regex, MAY_VARY);
    } else if (kind == BT_STEP_TARGET || kind == BT_STEP_COMMAND || kind == BT_STEP_HEADER)
        mask(pattern, key, &regex, UUID "|" PACKAGE_HASH "|" VERSION);
    else
        g_string_assign(pattern, key);
}

bool bt_key_may_move(BtStepKind kind, const char *pattern)
{
    static GRegex *outside;
    static const char *const installed[] = {
        "/usr/include/*",  "/usr/lib*",        "/usr/local/include/*",
        "/usr/local/lib*", "/nix/store/*",     "/gnu/store/*",
        "*/spack/*",       "*/.conan*",        "*/Xcode*",
        "*/Library/*",     "*/Program Files*", "*/Cellar/*",
    };

    /* CMake names the object of a source outside the project by its whole path. */
    if (kind == BT_STEP_COMMAND &&
        g_regex_match(compiled(&outside, "\\.dir/" CHECKOUT_ROOTS "/[^/]+/"), pattern, 0, NULL))
        return true;
    if ((kind != BT_STEP_COMMAND && kind != BT_STEP_HEADER) || !bt_path_is_absolute(pattern))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(installed); i++) {
        if (g_pattern_match_simple(installed[i], pattern))
            return false;
    }
    /* As in zlib-1.3-HASH/include: the name before the version is what tells packages apart. */
    return !strstr(pattern, "-*/include/");
}
