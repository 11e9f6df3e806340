// The network's one dense layer, which steps once a word. From the word and its memory of the
// words before, it makes an output and a new memory, in which gates choose what to keep.
#pragma once

#include "vector.h"

enum {
    UNIT_VECTORS = 128 / WIDTH, // the length of a word's input, of the memory and of the output
    CHUNK = 32,                 // errors are traced back through this many words
};

typedef struct {
    Floats word[UNIT_VECTORS], memory[UNIT_VECTORS];
} StepInput;

typedef struct {
    Floats gates[UNIT_VECTORS], proposal[UNIT_VECTORS], output[UNIT_VECTORS];
} StepResult;

// Errors point the way in which a value should have moved.
typedef struct {
    StepInput inputs[CHUNK + 1], input_errors[CHUNK];
    StepResult results[CHUNK], errors[CHUNK];
} Chunk;

void recurrence_init(void);

// Takes the step whose `word` is set, and clears its errors.
void recurrence_step(Chunk *chunk, int step);

// Traces the errors of a full chunk's outputs back to its words and to the weights, then carries
// the memory over to the next chunk.
void recurrence_trace(Chunk *chunk);

// Moves the weights as the chunks traced since the last call ask.
void recurrence_learn(void);

// The same numbers on both sides.
uint32_t next_random(void);
void randomize(Floats *values, int vectors, float limit);
