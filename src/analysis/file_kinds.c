#include "analysis/file_kinds.h"

#include "model/key.h"

static bool matches(const char *path, const char *const *patterns)
{
    g_autofree char *name = g_ascii_strdown(bt_path_name(path), -1);

    while (*patterns && !g_pattern_match_simple(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

bool bt_is_build_file(const char *path)
{
    static const char *const patterns[] = {"cmake*", "*.cmake",     "*makefile*", "*.mk",
                                           "meson*", "configure*",  "*.yml",      "*.yaml",
                                           "*.sh",   "dockerfile*", NULL};

    return matches(path, patterns);
}

bool bt_is_doc_file(const char *path)
{
    static const char *const patterns[] = {"*.md",       "*.rst",    "*.adoc",
                                           "readme*",    "licen?e*", "copying*",
                                           "changelog*", "authors*", NULL};

    return matches(path, patterns);
}

bool bt_is_header_file(const char *path)
{
    static const char *const patterns[] = {"*.h",   "*.hh",  "*.hpp", "*.hxx", "*.h++",  "*.cuh",
                                           "*.inl", "*.ipp", "*.tpp", "*.inc", "*.h.in", NULL};

    return matches(path, patterns);
}
