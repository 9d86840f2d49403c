#include "analysis/timeline.h"

#include "base/number.h"

#include <stdbool.h>

typedef struct {
    int64_t time;
    guint span;
    int order; /* at one time: ends, then starts, then the ends of spans of no length */
} Event;

enum { ENDS, STARTS, ENDS_AT_ONCE };

static int by_time(const void *a, const void *b)
{
    const Event *left = a, *right = b;

    return left->time != right->time ? (left->time < right->time ? -1 : 1)
                                     : left->order - right->order;
}

static GArray *list_events(const BtSpan *spans, guint count)
{
    GArray *events = g_array_sized_new(false, false, sizeof(Event), 2 * count);

    for (guint i = 0; i < count; i++) {
        Event both[] = {{spans[i].start, i, STARTS},
                        {spans[i].end, i, spans[i].end > spans[i].start ? ENDS : ENDS_AT_ONCE}};
        g_array_append_vals(events, both, 2);
    }
    g_array_sort(events, by_time);
    return events;
}

GArray *bt_slice_timeline(const BtSpan *spans, guint count, double *weights)
{
    g_autoptr(GArray) events = list_events(spans, count);
    GArray *slices = g_array_new(false, false, sizeof(BtSlice));
    BtSlice slice = {0};
    double share = 0; /* what one that had run from the very start would have got so far */

    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        bool starts = event->order == STARTS;

        slice.end = event->time;
        if (i > 0 && slice.end > slice.start) {
            g_array_append_val(slices, slice);
            share += slice.running ? (double)(slice.end - slice.start) / slice.running : 0;
        }
        slice.start = event->time;
        slice.running += starts ? 1 : -1;
        slice.memory += (starts ? 1 : -1) * spans[event->span].memory;
        weights[event->span] = starts ? share : share - weights[event->span];
    }
    return slices;
}

static GArray *reversed(GArray *indices)
{
    guint *at = (guint *)(void *)indices->data;

    for (guint i = 0, j = indices->len; i + 1 < j; i++, j--) {
        guint first = at[i];
        at[i] = at[j - 1];
        at[j - 1] = first;
    }
    return indices;
}

GArray *bt_estimate_chain(const BtSpan *spans, guint count)
{
    g_autoptr(GArray) events = list_events(spans, count);
    GArray *chain = g_array_new(false, false, sizeof(guint));
    int64_t limit = INT64_MAX;

    for (guint i = events->len; i-- > 0;) {
        const Event *event = &g_array_index(events, Event, i);
        if (event->order == ENDS && event->time <= limit) {
            g_array_append_val(chain, event->span);
            limit = spans[event->span].start;
        }
    }
    return reversed(chain);
}

static int ascending(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return BT_COMPARE(a, b);
}

guint *bt_assign_lanes(const BtSpan *spans, guint count)
{
    g_autoptr(GArray) events = list_events(spans, count);
    g_autoptr(GSequence) free_lanes = g_sequence_new(NULL);
    guint *lanes = g_new0(guint, count), used = 0;

    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        GSequenceIter *first = g_sequence_get_begin_iter(free_lanes);

        if (event->order != STARTS) {
            g_sequence_insert_sorted(free_lanes, GUINT_TO_POINTER(lanes[event->span]), ascending,
                                     NULL);
        } else if (g_sequence_iter_is_end(first)) {
            lanes[event->span] = used++;
        } else {
            lanes[event->span] = GPOINTER_TO_UINT(g_sequence_get(first));
            g_sequence_remove(first);
        }
    }
    return lanes;
}
