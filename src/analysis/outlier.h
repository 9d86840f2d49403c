/* Whether the last value of a series is further from its level than noise would put it. One build
 * is one sample, so this asks for more than the detector does.
 *
 * The level is the median of up to 15 values since the last change, or the fork point's own value
 * if that has just moved. The threshold is at least 5 %. It grows with the noise, the number of
 * series and the shortness of the history, and lies above any spike that has occurred twice. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* With fewer earlier values, a series' noise is not known. */
enum { BT_MIN_POINTS_FOR_NOISE = 5 };

typedef struct {
    const double *values; /* NAN for a gap; the last is judged */
    guint count;
    guint first_ancestor; /* as in BtJobHistory */
    double least;         /* the smallest difference that matters */
} BtLastValue;

/* What the series that are judged together tell of each one's noise. */
typedef struct BtNoisePool BtNoisePool;

BtNoisePool *bt_noise_pool_new(guint count);
void bt_noise_pool_free(BtNoisePool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtNoisePool, bt_noise_pool_free)

/* Every series goes through the first, then every one through the second, before any is judged. */
void bt_noise_pool_add_noise(BtNoisePool *pool, const BtLastValue *sample);
void bt_noise_pool_add_spikes(BtNoisePool *pool, const BtLastValue *sample);

typedef struct {
    double level;    /* NAN if there is none to compare with */
    bool stands_out; /* up or down */
    bool uncertain;  /* it has too few values, so a usual noise was assumed */
} BtOutlier;

BtOutlier bt_test_last_value(BtNoisePool *pool, const BtLastValue *sample);
