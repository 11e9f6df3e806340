// What the model looks at, declared as tables.
#pragma once

#include "facts.h"
#include "vector.h"

enum {
    MATCHES = FAST ? 1 : 6,
    OTHER_LANES = MATCHES + 1, // beside the contexts: the matches, and the ages of a node's turns
    MIXERS = FAST ? 1 : WIDTH,
    VOTES = !FAST,
    INPUTS_PER_LANE = 2 + VOTES,
};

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

// What the network is told: at the start of a walk in each alphabet, and then of each word,
// with the word itself last.
enum { FEATURES = 6 };
extern const Context neural_features[ALPHABETS + 1][FEATURES];

// Each match looks up the last place where its context was the same.
extern const Context match_keys[];
