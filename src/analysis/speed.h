/* How long each build's steps of one kind took against their usual times. It is a median, so that
 * a few steps that really changed do not move it. */
#pragma once

#include "analysis/comparable.h"

typedef struct {
    double *factors; /* for each column; NAN where too few ran */
    double *usual;   /* for each row; NAN for one that is not used */
    double total;    /* of those */
} BtSpeed;

BtSpeed bt_measure_speed(const BtComparable *comparable, BtStepKind kind);
void bt_speed_clear(BtSpeed *speed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtSpeed, bt_speed_clear)

/* Whether a step that takes this long is used to measure speed: a nested or very short section is
 * not. */
bool bt_shows_speed(const BtJobHistory *history, BtStepKind kind, guint row, double seconds,
                    double build_seconds);
