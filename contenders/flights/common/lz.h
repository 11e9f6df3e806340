// The LZ format, for whole blocks that have no fields and for the new text of those that have.
// A step is a run of literals and then a copy from earlier in the window.
#pragma once

#include "coder.h"

enum {
    WINDOW_BYTES = 1 << 23,
    WINDOW_SLACK = 64, // copies move whole vectors, and so run over
    RECENT_DISTANCES = 3,
    MIN_COPY = 2,
};

// What the coder has learned. The model holds one of these to start from.
typedef struct {
    Nibble high[256];   // by the byte before
    Nibble low[16][16]; // by the high half, and a digest of the byte before
    Nibble run[4][3];
    Nibble distance_class[3][2];
    Nibble distance_top[16];
    Nibble length[16][3];
} LzChances;

typedef struct {
    LzChances *chances;
    size_t length; // of the window so far
    size_t room;
    uint32_t recent[RECENT_DISTANCES];
    unsigned last_run;
    bool last_was_recent;
} Lz;

typedef struct {
    uint32_t literals, length, distance;
} LzStep;

extern Lz lz;
// The dictionary, then the primer's text, then the block's.
extern uint8_t *window;

// With no chances given, all are even.
void lz_reset(Bytes dictionary, Bytes chances);

// Lets the window take `length` more bytes. That may move it.
void lz_make_room(size_t length);

// Codes a step of the window's bytes, which end at `end`. A step whose literals get there has no copy.
void lz_encode_step(LzStep step, size_t end);

// Adds `length` bytes to the window.
void lz_decode(size_t length);
