// Two layers of logistic mixing. Each first-layer mixer weighs all the inputs with a set of
// weights that a small context chose; the second layer weighs the mixers. The fast setting has
// one mixer, and so one layer.
#pragma once

#include "contexts.h"
#include "vector.h"

typedef struct {
    int input_vectors;
    uint32_t set_mask;
    Floats *sets;     // each is a vector whose first float counts its uses, then the weights
    Floats *chosen[MIXERS];
    Floats outputs;   // of the first layer
    Floats final_sets[MAX_DEPTH], *final;
    float chance;
} Mixer;

void mixer_init(Mixer *mixer, int input_vectors, size_t input_length);

// Returns the log-odds of a 1, and sets `chance`. `keys` choose the weight sets.
float mixer_predict(Mixer *mixer, const Floats *inputs, const uint32_t keys[MIXERS], int depth);
void mixer_update(Mixer *mixer, const Floats *inputs, int bit);
