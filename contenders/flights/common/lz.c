#include "lz.h"

Lz lz;
uint8_t *window;

void lz_make_room(size_t length) {
    enum { SPARE = 16 << 10 }; // for the next text, if that is short
    require(length <= WINDOW_BYTES - lz.length);
    if (lz.length + length <= lz.room) return;
    lz.room = lz.length + length + SPARE;
    uint8_t *larger = allocate(lz.room + WINDOW_SLACK, 1);
    window = lz.length ? memcpy(larger, window, lz.length) : larger;
}

void lz_reset(Bytes dictionary, Bytes chances) {
    lz = (Lz){.chances = allocate(1, sizeof(LzChances))};
    if (chances.length) {
        memcpy(lz.chances, chances.start, sizeof(LzChances));
    } else {
        for (size_t i = 0; i < sizeof(LzChances) / sizeof(Nibble); i++) ((Nibble *)lz.chances)[i] = even_nibble(4);
    }
    // A zero comes first, so that every byte has one before it.
    lz_make_room(1 + dictionary.length);
    if (dictionary.length) memcpy(window + 1, dictionary.start, dictionary.length);
    lz.length = 1 + dictionary.length;
    for (int i = 0; i < RECENT_DISTANCES; i++) lz.recent[i] = 1;
}

// Most counts take one symbol. Larger ones go on with their bit length and their bits.
INLINE uint32_t code_count(Coder *coder, Nibble chances[3], uint32_t count) {
    unsigned small = code_nibble(coder, &chances[0], LZ_MEMORY, at_most(count, 15));
    if (small < 15) return small;
    uint32_t rest = count - 14;
    unsigned bits = code_nibble(coder, &chances[1], LZ_MEMORY, at_most(bit_length(rest | 1) - 1, 15));
    if (bits == 15) bits += code_nibble(coder, &chances[2], LZ_MEMORY, (bit_length(rest) - 16) & 15);
    return 14 + (1u << bits | code_bits(coder, bits, rest));
}

INLINE void code_literal(Coder *coder, uint8_t *at) {
    unsigned before = at[-1];
    unsigned byte = coder->decoding ? 0 : *at;
    unsigned high = code_nibble(coder, &lz.chances->high[before], LZ_MEMORY, byte >> 4);
    unsigned digest = before >> 4 == high ? before & 15 : before >> 4;
    unsigned low = code_nibble(coder, &lz.chances->low[high][digest], LZ_MEMORY, byte & 15);
    *at = high << 4 | low;
}

// The first classes are the recent distances. Each of the others covers two bit lengths.
INLINE unsigned class_of(uint32_t distance) {
    for (unsigned i = 0; i < RECENT_DISTANCES; i++)
        if (lz.recent[i] == distance) return i;
    return RECENT_DISTANCES + (bit_length(distance + 7) - 4) / 2;
}

INLINE uint32_t code_new_distance(Coder *coder, unsigned class, uint32_t distance) {
    uint32_t biased = distance + 7; // so that it has a leading one and three more bits
    unsigned spare = bit_length(biased | 8) - 4;
    unsigned top =
        code_nibble(coder, &lz.chances->distance_top[class], LZ_MEMORY, (spare & 1) << 3 | (biased >> spare & 7));
    spare = (class - RECENT_DISTANCES) * 2 + (top >> 3);
    return ((top | 8) << spare | code_bits(coder, spare, biased)) - 7;
}

INLINE LzStep code_step(Coder *coder, LzStep step, size_t end) {
    step.literals = code_count(coder, lz.chances->run[(lz.last_run > 0) * 2 + lz.last_was_recent], step.literals);
    require(step.literals <= end - lz.length);
    uint8_t *literals = window + lz.length;
    for (uint32_t i = 0; i < step.literals; i++) code_literal(coder, literals + i);
    lz.length += step.literals;
    if (lz.length == end) return (LzStep){step.literals, 0, 0};

    lz.last_run = at_most(step.literals, 2);
    unsigned class = coder->decoding ? 0 : class_of(step.distance);
    class = code_nibble(coder, &lz.chances->distance_class[lz.last_run][lz.last_was_recent], LZ_MEMORY, class);
    lz.last_was_recent = class < RECENT_DISTANCES;
    step.distance = lz.last_was_recent ? lz.recent[class] : code_new_distance(coder, class, step.distance);
    if (class >= 2) lz.recent[2] = lz.recent[1];
    if (class >= 1) lz.recent[1] = lz.recent[0];
    lz.recent[0] = step.distance;

    step.length = MIN_COPY + code_count(coder, lz.chances->length[class], step.length - MIN_COPY);
    require(step.distance <= lz.length && step.length <= end - lz.length);
    lz.length += step.length;
    return step;
}

void lz_encode_step(LzStep step, size_t end) { code_step(&stream, step, end); }

void lz_decode(size_t length) {
    lz_make_room(length);
    Coder coder = stream;
    coder.decoding = true;
    size_t end = lz.length + length;
    while (lz.length < end) {
        LzStep step = code_step(&coder, (LzStep){0}, end);
        uint8_t *to = window + lz.length - step.length;
        const uint8_t *from = to - step.distance;
        if (step.distance >= 32)
            for (uint32_t i = 0; i < step.length; i += 32) memcpy(to + i, from + i, 32);
        else
            for (uint32_t i = 0; i < step.length; i++) to[i] = from[i];
    }
    stream = coder;
}
