#include "analysis/explain/diff.h"

#include "analysis/file_kinds.h"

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
            diff.only_docs &= bt_is_doc_file(file->path);
            if (!bt_is_header_file(file->path))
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
