#include "shipped.h"

#include <string.h>

#include "evidence.h"
#include "network.h"
#include "questions.h"
#include "symbols.h"
#include "system.h"

// The zeros let the last field be read as a whole word.
static const uint8_t shipped[] = {
#embed "model.bin" suffix(, )
    0, 0, 0, 0};

static size_t bits_read;
static uint16_t pairs[CODES][2];

static unsigned read_field(unsigned bits) {
    uint32_t word;
    memcpy(&word, shipped + bits_read / 8, sizeof word);
    word >>= bits_read % 8;
    bits_read += bits;
    return word & ((1u << bits) - 1);
}

static void load_phrases(void) {
    for (int i = 0; i < PHRASES; i++) {
        size_t length = read_field(8);
        phrases[i] = (Bytes){shipped + bits_read / 8, length};
        bits_read += 8 * length;
    }
}

static void load_splits(void) {
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        frequency_below[symbol + 1] = frequency_below[symbol] + read_field(16);
}

// Appends what a code stands for. Only its first use goes through its pair; the later ones copy that.
static uint8_t *expand(unsigned code, uint8_t *to) {
    static Bytes first_use[CODES];
    if (code < SYMBOLS) {
        *to = code;
        return to + 1;
    }
    Bytes known = first_use[code];
    if (known.length) {
        for (size_t i = 0; i < known.length; i++) to[i] = known.data[i];
        return to + known.length;
    }
    uint8_t *end = expand(pairs[code][1], expand(pairs[code][0], to));
    first_use[code] = (Bytes){to, end - to};
    return end;
}

static void load_dictionary(void) {
    for (int code = SYMBOLS; code < CODES; code++)
        for (int half = 0; half < 2; half++) pairs[code][half] = read_field(CODE_BITS);
    uint8_t *end = dictionary;
    for (unsigned left = read_field(24); left > 0; left--) end = expand(read_field(CODE_BITS), end);
    index_dictionary(end - dictionary);
}

static void load_network(void) {
    for (int row = 0; row < ROWS; row++) {
        unsigned bits = read_field(WEIGHT_WIDTH_BITS);
        if (bits == 0) continue;
        float step = step_size(read_field(STEP_BITS));
        for (int i = 0; i < WIDTH; i++) network[row][i / 8][i % 8] = step * ((int)read_field(bits) - (1 << (bits - 1)));
    }
}

void load_shipped_model(void) {
    load_phrases();
    load_splits();
    load_dictionary();
    load_network();
}
