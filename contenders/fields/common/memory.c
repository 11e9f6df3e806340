#include "memory.h"

void memory_reset(Memory *memory) {
    map_reset(&memory->nibble_map);
    map_reset(&memory->guess_map);
    memset(memory->young, 0, sizeof memory->young);
    if (memory->recall_count) memset(memory->recall_place, 0, sizeof memory->recall_place);
    memory->recall_count = 0;
}

INLINE unsigned code_part(Memory *memory, uint64_t place, uint64_t context, unsigned bits, unsigned symbol) {
    Nibble *wide = nibble_for(memory, place, bits);
    if (!context) return code_nibble(wide, NIBBLE_MEMORY, symbol);
    return code_blended(wide, nibble_for(memory, place ^ context, bits), symbol);
}

uint64_t code_integer(Memory *memory, uint64_t owner, uint64_t context, unsigned depth, uint64_t number) {
    uint64_t size = magnitude(number);
    unsigned length = 0;
    for (unsigned step = 15; step == 15; length += step) {
        require(length <= 64);
        step = code_part(memory, hash(owner, length), context, 4, at_most(bit_length(size) - length, 15));
    }
    if (length == 0) return 0;
    require(length <= 64);

    // The leading bit is known to be 1, so the sign takes its place.
    uint64_t leading = 1ull << (length - 1);
    uint64_t bits = is_negative(number) ? size : size ^ leading;
    uint64_t known = 0;
    unsigned left = length;
    for (unsigned group = 1; left && group <= depth; group++) {
        unsigned step = at_most(left, 4);
        left -= step;
        uint64_t place = hash(owner, known << 12 | group << 8 | length);
        known = known << step | code_part(memory, place, context, step, bits >> left & ((1u << step) - 1));
    }
    known = known << left | code_bits(left, bits);
    return known & leading ? -known : known | leading;
}
