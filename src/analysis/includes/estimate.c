#include "analysis/includes/estimate.h"

#include "base/each.h"
#include "base/text.h"

#define MB 1e6
#define QUICKEST_SHARE 0.1    /* of the compiles, by their headers' bytes, lie below the fit */
#define START_SECONDS 0.01    /* of the driver, the compiler and the assembler */
#define MIN_RATE (0.008 / MB) /* half that of C on a fast machine, and twice that of ccache */
#define MIN_SOURCE_RATE (0.5 / MB)
#define ALIKE_SHARE 0.7 /* the least of the readers' extra times, over their mean */
enum { SOURCE_RATES = 7, MIN_READERS = 3 };

typedef struct {
    guint item;
    const char *language;
    double seconds; /* NAN if it is not known */
    double header_bytes, source_bytes;
    double ratio; /* for the source rate that is being tried */
    double fitted;
} Compile;

const char *bt_language_of(const BtWorkItem *item)
{
    static const char *const fortran[] = {"f", "for", "f77", "f90", "f95", "f03", "f08", NULL};
    g_auto(GStrv) words = NULL;

    if (item->language)
        return bt_equal(item->language, "CXX") ? "C++" : item->language;
    words = g_strsplit(bt_or(item->source, item->key), ".", -1);
    guint count = g_strv_length(words), last = item->source ? 1 : 2;
    const char *extension = count > last ? words[count - last] : "";
    return bt_equal(extension, "c")                 ? "C"
           : bt_word_index(fortran, extension) >= 0 ? "Fortran"
                                                    : "C++";
}

bool bt_was_cached(const BtWorkItem *item)
{
    const BtCommandEvidence *evidence = item->evidence;

    if (!evidence || evidence->cache != BT_CACHE_UNKNOWN)
        return evidence && evidence->cache == BT_CACHE_HIT;
    return bt_work_cpu_seconds(item) < MIN_RATE * (double)evidence->input_bytes;
}

static double size_of(const BtWork *work, guint file)
{
    return (double)MAX(bt_input_file(work->evidence, file)->size, 0);
}

static Compile measure(const BtWork *work, BtUnit *unit, const GArray *files, guint item)
{
    Compile compile = {item, bt_language_of(&work->items[item])};
    guint source = bt_unit_source_file(unit);

    BT_EACH (const guint, file, files)
        *(*file == source ? &compile.source_bytes : &compile.header_bytes) += size_of(work, *file);
    if (bt_unit_uses_precompiled(unit) && bt_unit_load(unit, &work->items[item])) {
        for (guint i = 1; i < unit->precompiled; i++)
            compile.header_bytes -= size_of(work, unit->nodes[i].file);
    }
    return compile;
}

static int by_language(const void *a, const void *b)
{
    return strcmp(((const Compile *)a)->language, ((const Compile *)b)->language);
}

static int by_ratio(const void *a, const void *b)
{
    return BT_COMPARE(((const Compile *)a)->ratio, ((const Compile *)b)->ratio);
}

/* Quantile regression: the best rate for headers, given that for sources, and how badly it fits. */
static double fit_rate(GArray *timed, double source_rate, double *loss)
{
    double bytes = 0, rate = NAN;

    BT_EACH (Compile, it, timed) {
        it->ratio =
            (it->seconds - START_SECONDS - source_rate * it->source_bytes) / it->header_bytes;
        bytes += it->header_bytes;
    }
    g_array_sort(timed, by_ratio);
    bytes *= QUICKEST_SHARE;
    BT_EACH (const Compile, it, timed) {
        if (bytes > 0)
            rate = fmax(it->ratio, MIN_RATE);
        bytes -= it->header_bytes;
    }
    *loss = 0;
    BT_EACH (const Compile, it, timed) {
        double above = (it->ratio - rate) * it->header_bytes;
        *loss += above * (above < 0 ? QUICKEST_SHARE - 1 : QUICKEST_SHARE);
    }
    return rate;
}

static void fit_language(Compile *compiles, guint count, BtEstimate *estimate)
{
    g_autoptr(GArray) timed = g_array_new(false, false, sizeof(Compile));
    double least_loss, source_rate = 0, taken = 0, fitted = 0;

    for (const Compile *it = compiles; it < compiles + count; it++) {
        if (!isnan(it->seconds) && it->header_bytes > 0)
            g_array_append_vals(timed, it, 1);
    }
    double rate = fit_rate(timed, 0, &least_loss);
    for (int i = 0; timed->len >= MIN_READERS && i < SOURCE_RATES; i++) {
        double loss, tried = ldexp(MIN_SOURCE_RATE, i), found = fit_rate(timed, tried, &loss);
        /* Sources of one size fit any rate alike, so one must fit clearly better. */
        if (loss < (1 - QUICKEST_SHARE / 2) * least_loss) {
            least_loss = loss;
            rate = found;
            source_rate = tried;
        }
    }
    for (Compile *it = compiles; it < compiles + count; it++) {
        it->fitted = START_SECONDS + rate * it->header_bytes + source_rate * it->source_bytes;
        taken += isnan(it->seconds) ? 0 : it->seconds;
        fitted += isnan(it->seconds) ? 0 : it->fitted;
    }
    for (const Compile *it = compiles; it < compiles + count; it++) {
        /* The size of a module says nothing of the time that it takes. */
        estimate->rates[it->item] = bt_equal(it->language, "Fortran") ? NAN : rate;
        if (isnan(it->seconds) && fitted > 0)
            estimate->seconds[it->item] = it->fitted * taken / fitted;
    }
}

typedef struct {
    guint count;
    uint64_t which;            /* the same for files with the same readers */
    double least, sum, fitted; /* of the readers' time beyond the fit, and of the fit */
} Readers;

static bool has_extra(const Readers *it)
{
    return it->count >= MIN_READERS && it->least > it->fitted / it->count &&
           it->least >= ALIKE_SHARE * it->sum / it->count;
}

static Readers *find_readers(const BtWork *work, BtUnit *unit, const GArray *compiles)
{
    Readers *readers = g_new0(Readers, work->evidence->files->len);

    BT_EACH (const Compile, it, compiles) {
        const GArray *files = bt_unit_list_files(unit, &work->items[it->item]);
        double beyond = it->seconds - it->fitted;

        BT_EACH (const guint, file, files) {
            Readers *of = &readers[*file];
            if (isnan(beyond) || *file == bt_unit_source_file(unit))
                continue;
            *of = (Readers){of->count + 1, (of->which ^ (it->item + 1)) * 0x100000001B3,
                            of->count ? MIN(of->least, beyond) : beyond, of->sum + beyond,
                            of->fitted + it->fitted};
        }
    }
    return readers;
}

/* A compile's extra time goes to the files with the most readers, by their sizes. */
static void find_extra(const BtWork *work, BtUnit *unit, const GArray *compiles, double *extra)
{
    g_autofree Readers *readers = find_readers(work, unit, compiles);
    bool any = false;

    for (guint file = 0; file < work->evidence->files->len; file++)
        any |= has_extra(&readers[file]);
    for (guint i = 0; any && i < compiles->len; i++) {
        const GArray *files =
            bt_unit_list_files(unit, &work->items[g_array_index(compiles, Compile, i).item]);
        const Readers *most = NULL;
        double bytes = 0;

        BT_EACH (const guint, file, files) {
            if (has_extra(&readers[*file]) && (!most || readers[*file].count > most->count))
                most = &readers[*file];
        }
        BT_EACH (const guint, file, files)
            bytes += most && readers[*file].which == most->which ? size_of(work, *file) : 0;
        BT_EACH (const guint, file, files) {
            if (bytes > 0 && readers[*file].which == most->which)
                extra[*file] = most->least * size_of(work, *file) / bytes;
        }
    }
}

BtEstimate bt_estimate_headers(const BtWork *work, BtUnit *unit, const double *seconds)
{
    BtEstimate estimate = {g_new(double, work->count), g_new(double, work->count),
                           g_new0(double, work->evidence->files->len)};
    g_autoptr(GArray) compiles = g_array_new(false, false, sizeof(Compile));

    for (guint i = 0; i < work->count; i++) {
        const GArray *files = bt_unit_list_files(unit, &work->items[i]);

        estimate.seconds[i] = seconds[i];
        estimate.rates[i] = NAN;
        if (!files)
            continue;
        Compile compile = measure(work, unit, files, i);
        compile.seconds = seconds[i];
        g_array_append_val(compiles, compile);
    }
    g_array_sort(compiles, by_language);
    Compile *all = (Compile *)(void *)compiles->data;
    for (guint first = 0, end = 0; first < compiles->len; first = end) {
        while (end < compiles->len && by_language(&all[first], &all[end]) == 0)
            end++;
        fit_language(&all[first], end - first, &estimate);
    }
    find_extra(work, unit, compiles, estimate.extra);
    return estimate;
}

void bt_estimate_clear(BtEstimate *estimate)
{
    g_clear_pointer(&estimate->seconds, g_free);
    g_clear_pointer(&estimate->rates, g_free);
    g_clear_pointer(&estimate->extra, g_free);
}
