#include "history/records.h"

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "formats/timings_file.h"
#include "history/other_runs.h"
#include "model/legs.h"

#include <string.h>

typedef struct Entry {
    BtSpooled *spooled;
    BtOrigin origin;
    struct Entry *next; /* another leg of the same sha, machine and job */
} Entry;

static void free_entries(void *first)
{
    for (Entry *entry = first, *next; entry; entry = next) {
        next = entry->next;
        g_free(entry->spooled);
        g_free(entry);
    }
}

static const BtTimings *timings_of(const void *entry)
{
    return &((const Entry *)entry)->spooled->timings;
}

static bool is_newer_schema(const BtTimings *timings)
{
    return timings->schema > BT_TIMINGS_SCHEMA;
}

static const char *recorded_name(const BtTimings *timings)
{
    return bt_or(timings->leg_of, bt_or(timings->part.name, "default"));
}

static guint hash_key(const void *entry)
{
    const BtTimings *it = timings_of(entry);

    if (is_newer_schema(it))
        return bt_digest_hash(&it->part.digest);
    return (bt_text_hash(bt_or(it->part.revision.sha, it->part.stamp)) * 31 +
            g_direct_hash(it->part.site)) *
               31 +
           bt_text_hash(recorded_name(it));
}

static gboolean equal_keys(const void *a, const void *b)
{
    const BtTimings *left = timings_of(a), *right = timings_of(b);
    const BtPart *x = &left->part, *y = &right->part;

    if (is_newer_schema(left) || is_newer_schema(right))
        return bt_digest_equal(&x->digest, &y->digest);
    return x->revision.sha == y->revision.sha && x->site == y->site &&
           bt_equal(recorded_name(left), recorded_name(right)) &&
           (x->revision.sha || bt_equal(x->stamp, y->stamp));
}

void bt_records_init(BtRecords *records)
{
    *records = (BtRecords){bt_record_spool_new(),
                           g_hash_table_new_full(hash_key, equal_keys, free_entries, NULL),
                           g_hash_table_new(bt_digest_hash, bt_digest_equal)};
}

void bt_records_clear(BtRecords *records)
{
    g_hash_table_unref(records->lines);
    g_hash_table_unref(records->entries);
    bt_record_spool_free(records->record_spool);
}

BtSpooled *bt_records_spool(BtRecords *records, const json_t *record, GError **error)
{
    g_autoptr(BtTimings) timings = bt_timings_from_json(record, error);

    if (!timings || !(timings->text = bt_timings_line(record, error)))
        return NULL;
    bt_timings_mask(&timings);
    return bt_record_spool_add(records->record_spool, g_steal_pointer(&timings));
}

json_t *bt_records_read(BtRecords *records, const BtSpooled *spooled)
{
    g_autoptr(GString) line = g_string_new(NULL);

    bt_spooled_append_line(records->record_spool, spooled, line);
    return bt_json_parse_own(line->str);
}

static int64_t first_seen_ms(const BtSpooled *spooled)
{
    const BtPart *part = &spooled->timings.part;

    return bt_min_known(part->revision.first_seen_ms, part->start_ms);
}

/* The record, with `first_ms` as its first_ts if that differs. */
static json_t *record_of(BtRecords *records, const BtSpooled *spooled, int64_t first_ms)
{
    json_t *record = bt_records_read(records, spooled);

    if (first_ms < first_seen_ms(spooled))
        json_object_set_new(record, "first_ts", json_real(bt_ms_to_seconds(first_ms)));
    return record;
}

static void replace(BtRecords *records, Entry *entry, BtSpooled *spooled)
{
    g_hash_table_remove(records->lines, &entry->spooled->line);
    g_free(entry->spooled);
    entry->spooled = spooled;
    g_hash_table_add(records->lines, &spooled->line);
    records->changed = true;
}

/* A record that would grow past a limit stays as it is. */
static void rewrite(BtRecords *records, Entry *entry, const json_t *record)
{
    g_autoptr(GError) error = NULL;
    BtSpooled *spooled = bt_records_spool(records, record, &error);

    if (spooled)
        replace(records, entry, spooled);
    else
        bt_warn("the record %s is left unchanged: %s", timings_of(entry)->part.stamp,
                error->message);
}

static bool same_content(BtRecords *records, const BtSpooled *held, const BtSpooled *incoming,
                         int64_t first_ms)
{
    if (bt_digest_equal(&held->line, &incoming->line))
        return true;
    g_autoptr(json_t) left = record_of(records, held, first_ms);
    g_autoptr(json_t) right = record_of(records, incoming, first_ms);
    json_object_del(left, "other_runs");
    json_object_del(right, "other_runs");
    if (held->timings.leg_of) {
        json_object_set(right, "job", json_object_get(left, "job"));
        json_object_set(right, "leg_of", json_object_get(left, "leg_of"));
    }
    g_autofree char *left_text = bt_json_dump(left), *right_text = bt_json_dump(right);
    return bt_equal(left_text, right_text);
}

static BtLeg leg_of(const BtTimings *timings)
{
    return (BtLeg){&timings->part, timings->recorder, timings->leg_of != NULL};
}

/* The entry of which `incoming` is another attempt or state, if any. */
static Entry *find_same_leg(Entry *first, const BtTimings *incoming)
{
    Entry *best = NULL;

    for (Entry *it = first; it; it = it->next) {
        const BtPart *part = &it->spooled->timings.part;

        if (it->spooled->timings.source == incoming->source &&
            bt_legs_differ(leg_of(&it->spooled->timings), leg_of(incoming)))
            continue;
        if (!best || bt_leg_rank(part, &incoming->part) >
                         bt_leg_rank(&best->spooled->timings.part, &incoming->part))
            best = it;
    }
    return best;
}

static bool stays(BtRecords *records, const Entry *entry, Entry incoming, int64_t first_ms)
{
    const BtTimings *held = timings_of(entry), *given = timings_of(&incoming);

    if (held->source != given->source)
        return given->source > held->source;
    if (held->part.start_ms != given->part.start_ms)
        return held->part.start_ms > given->part.start_ms;
    /* `collect` may have learnt how it ended. */
    return incoming.origin < entry->origin ||
           (held->part.finishes && !given->part.finishes && !given->part.failed) ||
           same_content(records, entry->spooled, incoming.spooled, first_ms);
}

/* `first` is of the same key, or NULL. */
static void add_entry(BtRecords *records, Entry *first, Entry added)
{
    Entry *entry = g_new(Entry, 1);

    *entry = added;
    if (first) {
        entry->next = first->next;
        first->next = entry;
        records->has_legs = true;
    } else {
        g_hash_table_add(records->entries, entry);
    }
    g_hash_table_add(records->lines, &entry->spooled->line);
    records->changed |= added.origin != BT_FROM_OWN_FILE;
}

void bt_records_merge(BtRecords *records, BtSpooled *incoming, BtOrigin origin)
{
    Entry given = {incoming, origin};
    Entry *first = g_hash_table_lookup(records->entries, &given);
    Entry *entry = find_same_leg(first, &incoming->timings);

    records->has_legs |= incoming->timings.leg_of != NULL;
    if (!entry) {
        add_entry(records, first, given);
        return;
    }
    int64_t first_ms = timings_of(entry)->source == incoming->timings.source
                           ? MIN(first_seen_ms(entry->spooled), first_seen_ms(incoming))
                           : INT64_MAX;
    bool held_stays = stays(records, entry, given, first_ms);
    bool differs = !bt_digest_equal(&entry->spooled->line, &incoming->line) &&
                   !is_newer_schema(&incoming->timings);
    g_autoptr(json_t) loser =
        differs ? bt_records_read(records, held_stays ? incoming : entry->spooled) : NULL;

    if (held_stays) {
        records->changed |= origin == BT_FROM_OWN_FILE; /* the file has a redundant line */
        g_free(incoming);
    } else {
        replace(records, entry, incoming);
        entry->origin = origin;
    }
    g_autoptr(json_t) record = loser ? record_of(records, entry->spooled, first_ms) : NULL;
    if (record && (bt_other_runs_merge(record, loser) || first_ms < first_seen_ms(entry->spooled)))
        rewrite(records, entry, record);
}

static int compare_entries(const void *a, const void *b)
{
    const BtSpooled *left = (*(Entry *const *)a)->spooled, *right = (*(Entry *const *)b)->spooled;
    const BtPart *x = &left->timings.part, *y = &right->timings.part;
    int order = is_newer_schema(&left->timings) - is_newer_schema(&right->timings);

    order = order ? order : BT_COMPARE(x->start_ms, y->start_ms);
    order = order ? order : g_strcmp0(x->site, y->site);
    order = order ? order : g_strcmp0(x->name, y->name);
    order = order ? order : g_strcmp0(x->stamp, y->stamp);
    return order ? order : memcmp(&left->line, &right->line, sizeof left->line);
}

static GPtrArray *sorted_entries(const BtRecords *records)
{
    g_autoptr(GList) values = g_hash_table_get_values(records->entries);
    GPtrArray *entries = g_ptr_array_new();

    for (const GList *at = values; at; at = at->next) {
        for (Entry *entry = at->data; entry; entry = entry->next)
            g_ptr_array_add(entries, entry);
    }
    g_ptr_array_sort(entries, compare_entries);
    return entries;
}

static void name_leg(BtRecords *records, Entry *entry, const Entry *first)
{
    const BtPart *part = &timings_of(entry)->part;
    g_autoptr(json_t) record = bt_records_read(records, entry->spooled);
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (const Entry *it = first; it; it = it->next) {
        if (it != entry)
            g_ptr_array_add(others, &it->spooled->timings.part);
    }
    g_autofree char *name = bt_leg_name(part, others);
    json_object_set_new(record, "leg_of", json_string(bt_or(part->name, "default")));
    json_object_set_new(record, "job", json_string(name));
    rewrite(records, entry, record);
}

/* A new record with the `spec` of an earlier leg is a leg too, though the others did not run. */
static void name_legs(BtRecords *records)
{
    g_autoptr(GPtrArray) entries = sorted_entries(records);
    g_autoptr(GHashTable) specs = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        const BtTimings *it = timings_of(entry);
        const Entry *first = g_hash_table_lookup(records->entries, entry);
        g_autofree char *spec =
            g_strjoin("\n", recorded_name(it), bt_or(it->part.site, ""), it->part.spec, NULL);
        bool is_leg = it->leg_of || first->next ||
                      (entry->origin == BT_FROM_INPUT && g_hash_table_contains(specs, spec));

        if (is_leg && it->part.spec)
            g_hash_table_add(specs, g_steal_pointer(&spec));
        if (is_leg && !it->leg_of)
            name_leg(records, entry, first);
    }
}

GPtrArray *bt_records_decisions(const BtRecords *records)
{
    GPtrArray *decisions = g_ptr_array_new();
    GHashTableIter iter;
    void *entry;

    g_hash_table_iter_init(&iter, records->entries);
    while (g_hash_table_iter_next(&iter, &entry, NULL)) {
        if (timings_of(entry)->decision)
            g_ptr_array_add(decisions, timings_of(entry)->decision);
    }
    g_ptr_array_sort(decisions, bt_decisions_oldest_first);
    return decisions;
}

GPtrArray *bt_records_sorted(BtRecords *records)
{
    if (records->has_legs)
        name_legs(records);
    GPtrArray *sorted = sorted_entries(records);
    for (guint i = 0; i < sorted->len; i++)
        sorted->pdata[i] = ((Entry *)sorted->pdata[i])->spooled;
    return sorted;
}
