#include "model/decision.h"

#include "base/each.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "model/part.h"

#include <string.h>

const char *const bt_decision_kind_names[] = {"accept", "rename", "merge", "retire", NULL};

BtDecision *bt_decision_copy(const BtDecision *decision)
{
    BtDecision it = *decision;
    const char **texts[] = {&it.project,    &it.site,     &it.name,     &it.commit,
                            &it.descendant, &it.new_site, &it.new_name, &it.note};
    size_t size = sizeof it;

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        size += strlen(bt_or(*texts[i], "")) + 1;
    BtDecision *copy = g_malloc(size);
    char *next = (char *)(copy + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        const char *text = next;

        next = g_stpcpy(next, bt_or(*texts[i], "")) + 1;
        *texts[i] = bt_nonempty(text);
    }
    *copy = it;
    return copy;
}

bool bt_decision_check(const BtDecision *it, GError **error)
{
    const char *names[] = {it->site,       it->name,     it->commit,
                           it->descendant, it->new_site, it->new_name};
    const char *kind = bt_decision_kind_names[it->kind];
    bool moves = it->kind == BT_DECISION_RENAME || it->kind == BT_DECISION_MERGE;
    size_t size = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        size = MAX(size, strlen(bt_or(names[i], "")));
        if (!g_utf8_validate(bt_or(names[i], ""), -1, NULL))
            return bt_fail(error, BT_ERROR_INPUT, "a name or commit is not UTF-8");
    }
    if (size > BT_MAX_NAME_BYTES)
        return bt_fail(error, BT_ERROR_LIMIT, "a name or commit is longer than %d bytes",
                       BT_MAX_NAME_BYTES);
    if (strlen(bt_or(it->note, "")) > BT_MAX_NOTE_BYTES)
        return bt_fail(error, BT_ERROR_LIMIT, "the note is longer than %d bytes",
                       BT_MAX_NOTE_BYTES);
    if (!g_utf8_validate(bt_or(it->note, ""), -1, NULL))
        return bt_fail(error, BT_ERROR_INPUT, "the note is not UTF-8");
    if (!bt_known(it->time_ms))
        return bt_fail(error, BT_ERROR_INPUT, "the decision to %s has no time", kind);
    if (!bt_nonempty(it->kind == BT_DECISION_ACCEPT ? it->commit : bt_or(it->name, it->site)))
        return bt_fail(error, BT_ERROR_INPUT, "the decision to %s names no %s", kind,
                       it->kind == BT_DECISION_ACCEPT ? "commit" : "job");
    return !moves || it->undo || bt_nonempty(bt_or(it->new_name, it->new_site)) ||
           bt_fail(error, BT_ERROR_INPUT, "the decision to %s has no new name", kind);
}

int bt_decision_compare(const BtDecision *a, const BtDecision *b)
{
    const char *left[] = {a->note, a->new_site, a->new_name,  a->site,
                          a->name, a->commit,   a->descendant};
    const char *right[] = {b->note, b->new_site, b->new_name,  b->site,
                           b->name, b->commit,   b->descendant};
    int order = BT_COMPARE(a->time_ms, b->time_ms);

    order = order ? order : a->undo - b->undo;
    for (size_t i = 0; !order && i < G_N_ELEMENTS(left); i++)
        order = strcmp(bt_or(left[i], ""), bt_or(right[i], ""));
    return order ? order : BT_COMPARE(a->kind, b->kind);
}

int bt_decisions_oldest_first(const void *a, const void *b)
{
    return bt_decision_compare(*(BtDecision *const *)a, *(BtDecision *const *)b);
}

int64_t bt_decision_next_ms(const GPtrArray *earlier)
{
    int64_t time_ms = bt_now_ms();

    BT_EACH_POINTER (const BtDecision, it, earlier)
        time_ms = MAX(time_ms, it->time_ms + 1);
    return MIN(time_ms, BT_MAX_TIME_MS);
}
