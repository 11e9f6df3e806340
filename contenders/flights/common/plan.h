// A plan says how one column is predicted. The encoder searches for it, and the archive states it.
#pragma once

#include "basics.h"

// A source is something known before a field: nothing, its column's last value, or an earlier field.
// From FIELD_BEFORE on, each source lies one field further back.
enum { NO_SOURCE, OWN_LAST, FIELD_BEFORE };

// A term is 4 * its field's distance back, plus these. 0 is no term.
enum { TERM_SUBTRACTS = 1, TERM_IS_CHANGE = 2 };

enum { FROM_ZERO, FROM_LAST, FROM_MEAN, FROM_STEP, FROM_KEYED };
// A context is one of these, or BY_SOURCE plus a source.
enum { NO_CONTEXT, BY_LAST_MISS, BY_MEAN, BY_SOURCE = BY_MEAN };

enum { TERMS = 3, KEYS = 2, PLAN_SETTINGS = 8 + TERMS + 2 * KEYS, MAX_DISTANCE = 255 };

typedef union {
    struct {
        uint16_t origin; // the estimate is this origin plus the terms
        uint16_t terms[TERMS];
        uint16_t keys[KEYS][2];   // sources that, when they come again, tend to bring the same value
        uint16_t offers_estimate; // whether to ask if the estimate is exact, before coding the miss
        uint16_t recalls;         // whether to look among the recent dear numbers
        uint16_t unit;            // most misses are multiples of this; 0 if there is none
        uint16_t context;         // of the miss
        uint16_t stray_words;     // whether words, such as NA, are kept apart from the numbers
        uint16_t has_menu;        // whether to choose among a few usual values first, with one symbol
        uint16_t depth;           // see code_in_trees
    };
    uint16_t settings[PLAN_SETTINGS];
} Plan;

// For columns too short to pay for a plan of their own.
#define DEFAULT_PLAN \
    ((Plan){.origin = FROM_LAST, \
            .keys = {{FIELD_BEFORE, OWN_LAST}, {FIELD_BEFORE}}, \
            .offers_estimate = 1, \
            .recalls = 1, \
            .depth = 1})
