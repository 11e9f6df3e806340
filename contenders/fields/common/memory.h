// What the field coder has learned under hashed contexts. The planner's trials use a memory of their own.
#pragma once

#include "coder.h"
#include "map.h"

enum { MAX_NIBBLES = 1 << 18, MAX_GUESSES = 1 << 19, RECALL_SIZE = 1 << 11, VALUE_FLAGS = 96 };

// The last two different values that came in some context.
typedef struct {
    uint64_t newest, older;
    uint8_t count; // how many of those there are
    uint8_t hits;  // how often in a row the newest came again, up to 3
} Guess;

typedef struct {
    Map nibble_map, guess_map;
    Flag young[VALUE_FLAGS];     // what the columns' own flags start from
    uint32_t recall_count;       // numbers that were dear often come again, in any column
    uint64_t recall[RECALL_SIZE];
    uint16_t recall_place[2 * RECALL_SIZE]; // by a number's hash
    Nibble nibbles[MAX_NIBBLES];
    Guess guesses[MAX_GUESSES];
} Memory;

void memory_reset(Memory *memory);

// The distribution of a symbol of so many bits. A full table starts again, which bounds the memory.
INLINE Nibble *nibble_for(Memory *memory, uint64_t context, unsigned bits) {
    const MapSlot *slot = map_slot(&memory->nibble_map, context);
    if (slot->key) return &memory->nibbles[slot->index];
    if (memory->nibble_map.count == MAX_NIBBLES) map_reset(&memory->nibble_map);
    Nibble *nibble = &memory->nibbles[map_add(&memory->nibble_map, context)];
    *nibble = even_nibble(bits);
    return nibble;
}

INLINE Guess *guess_for(Memory *memory, uint64_t context) {
    const MapSlot *slot = map_slot(&memory->guess_map, context);
    if (slot->key) return &memory->guesses[slot->index];
    if (memory->guess_map.count == MAX_GUESSES) map_reset(&memory->guess_map);
    Guess *guess = &memory->guesses[map_add(&memory->guess_map, context)];
    *guess = (Guess){0};
    return guess;
}

INLINE void learn_guess(Guess *guess, uint64_t value) {
    if (guess->count && guess->newest == value)
        guess->hits += guess->hits < 3;
    else
        *guess = (Guess){value, guess->newest, at_most(guess->count + 1, 2), 0};
}

// Codes a signed number as its bit length, then its sign and bits from the top, four at a time. The first
// `depth` of those groups are modelled, so a deep model learns single values and a shallow one a shape.
// `owner` names the distribution; a `context` other than 0 narrows it.
uint64_t code_integer(Memory *memory, uint64_t owner, uint64_t context, unsigned depth, uint64_t number);
