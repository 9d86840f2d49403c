/* The part of a search that deals with everything moving together. */
#pragma once

#include "views/changes/shift.h"

/* On a busy machine, noise can hide from the commands' pace that a header made them all slower.
 * Most headers cost what they did, so against their pace it shows. Gives the build's BtShift for
 * each such change, which it takes out of `pace`. */
GArray *bt_find_heavy_headers(const BtSearch *search, double *pace);
/* Adds those that the build's own series, which is all that was searched so far, did not show. */
void bt_add_hidden_shifts(const BtSearch *search, GArray *hidden);
/* Notes where the pace changed. A change that the code made stays in the steps' own series. */
void bt_find_moves(const BtSearch *search, BtStepKind kind, double *pace);
/* Of hundreds of steps that one commit slowed alike, noise puts a few at the commit beside it. */
bool bt_is_misplaced_in_wave(const BtSearch *search, const BtShift *shift);
/* A pace that is flat but for the moves. */
double *bt_pace_of_moves(const BtSearch *search);
/* A move is told once, by the build's own row. */
void bt_fold_into_moves(const BtSearch *search);
