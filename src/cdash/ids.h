/* CDash gives every row an id, and we store none for most. These make ids from what we do store:
 * they are stable, grow in document order, and stay below 2^53, so JavaScript reads them exactly.
 */
#pragma once

#include <stdint.h>

enum { BT_CDASH_CHILD_SHIFT = 32, BT_CDASH_POSITION_BITS = 24 };

/* `number` counts a build's subprojects from 1; 0 gives the build's own id. */
static inline int64_t bt_cdash_build_id(int64_t stored_id, int64_t number)
{
    return number << BT_CDASH_CHILD_SHIFT | stored_id;
}

/* The store's id for the id of a build or of one of its children. */
static inline int64_t bt_cdash_stored_id(int64_t build_id)
{
    return build_id & ((INT64_C(1) << BT_CDASH_CHILD_SHIFT) - 1);
}

/* Of a target, command, test or diagnostic; each kind is numbered separately. */
static inline int64_t bt_cdash_step_id(int64_t stored_id, int64_t position)
{
    return stored_id << BT_CDASH_POSITION_BITS | position;
}

static inline int64_t bt_cdash_step_build(int64_t step_id)
{
    return step_id >> BT_CDASH_POSITION_BITS;
}

static inline int64_t bt_cdash_step_position(int64_t step_id)
{
    return step_id & ((INT64_C(1) << BT_CDASH_POSITION_BITS) - 1);
}
