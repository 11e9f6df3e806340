// What the field coder has learned under hashed contexts. The planner's trials use a memory of their own.
#pragma once

#include "integer.h"

enum { RECALL_SIZE = 1 << 11, VALUE_FLAGS = 100 };

// The last two different values that came in some context.
typedef struct {
    uint64_t newest;
    int32_t to_older; // the other, less the newest
    uint16_t check;   // more of the context's hash
    uint8_t count;    // how many of the two there are
    uint8_t hits;     // how often in a row the newest came again, up to 3
} Guess;

// Numbers that were dear often come again, in any column.
typedef struct {
    uint64_t numbers[RECALL_SIZE];
    uint16_t places[2 * RECALL_SIZE]; // by a number's hash
} Recall;

typedef struct {
    Forest forest;
    Guess *guesses;
    Recall *recall;
    uint32_t recall_count;
    Flag young[VALUE_FLAGS]; // what the columns' own flags start from
} Memory;

static inline Memory new_memory(void) {
    return (Memory){.forest = new_forest(),
                    .guesses = allocate(1 << GUESS_BITS, sizeof(Guess)),
                    .recall = allocate(1, sizeof(Recall))};
}

INLINE Guess *guess_slot(const Memory *memory, uint64_t context) {
    return &memory->guesses[context >> (64 - GUESS_BITS)];
}

// A new context takes over the slot.
INLINE Guess *guess_for(Memory *memory, uint64_t context) {
    Guess *guess = guess_slot(memory, context);
    guess->count *= guess->check == (uint16_t)context;
    guess->check = context;
    return guess;
}

INLINE void learn_guess(Guess *guess, uint64_t value) {
    bool again = (guess->count != 0) & (guess->newest == value);
    guess->hits = again ? guess->hits + (guess->hits < 3) : 0;
    guess->to_older = again ? guess->to_older : (int32_t)(guess->newest - value);
    guess->count += !again & (guess->count < 2);
    guess->newest = value;
}
