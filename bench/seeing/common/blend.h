// A small, fast codec to be tuned: it blends what a short and a long context have seen.
// Whoever includes it defines the constants of settings.h, as macros or as variables.
#pragma once

enum { MAX_BYTES = 1 << 16, SLOTS = 1 << 16, EVEN = 1 << 15 };

typedef struct {
    short lean; // the chance of a 1, out of 65536, less a half
    short seen;
} Slot;

typedef struct {
    Slot near[SLOTS], far[SLOTS];
    unsigned long history;
    unsigned low, width, code;
    unsigned char *archive;
} State;

static State state;

static inline Slot *slot_of(Slot *table, int order, unsigned partial) {
    unsigned long context = state.history & ((1ul << 8 * order) - 1);
    return &table[(context << 8 | partial) * 0x9E3779B97F4A7C15 >> 48];
}

static inline void learn(Slot *slot, int bit, int rate) {
    slot->lean += ((bit ? EVEN - 64 : 64 - EVEN) - slot->lean) >> rate;
    slot->seen += slot->seen < 100;
}

// Codes `byte`, or if it is negative, decodes one.
static inline int code_byte(int byte) {
    unsigned partial = 1;
    for (int shift = 7; shift >= 0; shift--) {
        Slot *near = slot_of(state.near, SHORT_ORDER, partial), *far = slot_of(state.far, LONG_ORDER, partial);
        int share = far->seen > TRUST_AFTER ? LONG_SHARE : 0;
        unsigned chance = EVEN + (near->lean * (5 - share) + far->lean * share) / 5;
        unsigned ones = (unsigned long)state.width * chance >> 16;
        int bit = byte < 0 ? state.code - state.low <= ones : byte >> shift & 1;
        state.low += bit ? 0 : ones + 1;
        state.width = bit ? ones : state.width - ones - 1;
        while (state.low >> 24 == (state.low + state.width) >> 24) {
            if (byte < 0) state.code = state.code << 8 | *state.archive++;
            else *state.archive++ = state.low >> 24;
            state.low <<= 8;
            state.width = state.width << 8 | 255;
        }
        learn(near, bit, SHORT_RATE);
        learn(far, bit, LONG_RATE);
        partial = partial * 2 + bit;
    }
    state.history = state.history << 8 | (partial & 255);
    return partial & 255;
}

static inline void start(unsigned char *archive) {
    __builtin_memset(&state, 0, sizeof state);
    state.width = -1;
    state.archive = archive;
}

// An archive is the length in two bytes, and then the code. Gives its size.
static inline long encode(const unsigned char *input, long length, unsigned char *archive) {
    archive[0] = length >> 8;
    archive[1] = length;
    start(archive + 2);
    for (long i = 0; i < length; i++) code_byte(input[i]);
    for (int shift = 24; shift >= 0; shift -= 8) *state.archive++ = state.low >> shift;
    return state.archive - archive;
}

static inline long decode(unsigned char *archive, unsigned char *output) {
    long length = archive[0] << 8 | archive[1];
    start(archive + 2);
    for (int i = 0; i < 4; i++) state.code = state.code << 8 | *state.archive++;
    for (long i = 0; i < length; i++) output[i] = code_byte(-1);
    return length;
}
