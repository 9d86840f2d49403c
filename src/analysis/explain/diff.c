#include "analysis/explain/diff.h"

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

static bool is_doc(const char *path)
{
    static const char *const patterns[] = {"*.md",       "*.rst",    "*.adoc",
                                           "readme*",    "licen?e*", "copying*",
                                           "changelog*", "authors*", NULL};

    return matches(path, patterns);
}

static bool is_header(const char *path)
{
    static const char *const patterns[] = {"*.h",   "*.hh",  "*.hpp", "*.hxx", "*.h++",  "*.cuh",
                                           "*.inl", "*.ipp", "*.tpp", "*.inc", "*.h.in", NULL};

    return matches(path, patterns);
}

BtDiff bt_read_diff(const BtExplaining *self)
{
    const BtEvent *event = self->event;
    const BtTouchedFile *including = NULL, *header = NULL;
    BtDiff diff = {.only_docs = event->column == event->until};
    guint headers = 0, files = 0;

    for (guint column = event->previous + 1; column <= event->column; column++) {
        const GArray *touched = self->history->column[column].touched;
        diff.only_docs &= touched != NULL;
        for (guint i = 0; touched && i < touched->len; i++) {
            const BtTouchedFile *file = &g_array_index(touched, BtTouchedFile, i);
            files++;
            diff.only_docs &= is_doc(file->path);
            if (!is_header(file->path))
                continue;
            headers += !header || strcmp(header->path, file->path) != 0;
            header = file;
            /* One from outside the project is the likelier to be heavy. */
            if (file->added_include && (!including || *file->added_include == '<'))
                including = file;
        }
    }
    /* An empty commit is made to build again after something outside the repository has changed. */
    diff.only_docs &= files > 0;
    if (event->column == event->until)
        diff.header = including ? including : headers == 1 ? header : NULL;
    return diff;
}
