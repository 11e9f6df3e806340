// Codes the number of one field, as its column's plan says.
#pragma once

#include "form.h"
#include "memory.h"
#include "plan.h"

// What later fields can see of one. The end of a line is a field too, whose number is the line's shape.
typedef struct {
    uint64_t number;
    int32_t change; // since its column's last value, cut to 32 bits
    uint32_t piece;
} Field;

enum { OF_NUMBERS, OF_WORDS, OF_UNITS, OF_MENU, TREES };

// What a column knows of its values.
typedef struct {
    Plan plan;
    uint8_t last_miss;  // the bit length of the last difference from the estimate
    uint8_t outcomes;   // a bit for each of the last estimates: whether it was exact
    uint32_t run;       // how many values in a row were the same
    uint32_t family;    // names its guesses, which the columns of a list share
    uint32_t owner;     // names its distributions
    Node *trees[TREES]; // those distributions, once looked up
    uint64_t *menu;
    uint8_t menu_next;  // the place that the next newcomer takes
    uint32_t match_run; // how many values in a row the match model foresaw
    uint64_t last;
    uint64_t last_stray_word;
    uint64_t step; // from the one before to the last
    uint64_t mean; // times 16
    Flag flags[VALUE_FLAGS];
} Values;

// What is known from outside the column.
typedef struct {
    const Field *here;    // at least MAX_DISTANCE fields lie before it
    const Field *match;   // what came here when the last fields were last seen, or NULL
    unsigned match_trust; // 0 to 3
    bool is_word;
    uint64_t new_word; // the index that a word never seen would have
} Setting;

static inline uint64_t source_value(const Field *here, uint64_t own_last, unsigned source) {
    if (source == NO_SOURCE) return 0;
    return source == OWN_LAST ? own_last : here[FIELD_BEFORE - 1 - (int)source].number;
}

static inline uint64_t term_value(const Field *here, unsigned term) {
    const Field *field = here - term / 4;
    uint64_t value = term & TERM_IS_CHANGE ? (uint64_t)field->change : field->number;
    return term & TERM_SUBTRACTS ? -value : value;
}

// Gives a column a plan, and distributions to go with it.
void adopt_plan(Values *values, Plan plan, uint64_t column_key);

uint64_t code_value(Memory *memory, Values *values, const Setting *setting, uint64_t number);

// One column of some lines that all have the same pieces.
typedef struct {
    Field *first;
    uint32_t stride, count;
    const Style *styles; // for each field, or NULL if all have `form`
    Form form;
} Strip;

// Each takes the numbers from the strip's fields when encoding, and leaves them there.
void code_values(Memory *memory, Values *values, Strip strip, uint32_t *words_used);

// Whether every number is just what the plan estimates, and the way to get them if so.
bool are_estimates(const Values *values, Strip strip);
void take_estimates(Values *values, Strip strip);
