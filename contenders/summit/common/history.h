// A bit history is one byte that sums up the bits seen at one node in one context: about how many
// zeros and ones, and which came last. State 0 has seen nothing.
#pragma once

#include "basics.h"

enum { ONE_ZERO = 1, ONE_ONE }; // the states after one bit

typedef struct {
    uint8_t count[2], last;
} HistoryState;

extern HistoryState history_states[256];
extern int32_t history_next[2][256]; // by bit, then by state

void history_init(void);
