#include "cli/memory.h"

#include "store/temporary.h"

typedef struct {
    BtHistory *history;
    const char *project;
    const GArray *jobs;
} Source;

static bool fill(void *context, BtSink *sink, GError **error)
{
    const Source *source = context;

    return bt_history_give(source->history, source->project, source->jobs, sink, error);
}

BtStore *bt_memory_store_of(BtHistory *history, const char *project, const GArray *jobs,
                            GError **error)
{
    return bt_store_new_temporary(fill, &(Source){history, project, jobs}, error);
}
