// What the model looks at, declared as tables.
#pragma once

#include "facts.h"

enum { MATCHES = FAST ? 1 : 6, MIXERS = FAST ? 4 : 12, MAX_CONTEXTS = 58 };

// Chooses a mixer's weights: a fact about the decision at hand, and a context.
typedef struct {
    Fact decision;
    Context context;
} Selector;

typedef struct {
    const Context *contexts;
    const Selector *selectors; // at least MIXERS
    int context_count;
} Recipe;

extern const Recipe recipes[ALPHABETS];

// Each match looks up the last place where its context was the same.
extern const Context match_keys[];
