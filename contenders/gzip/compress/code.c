#include "code.h"

#include "header.h"
#include "huffman.h"
#include "level.h"

#define MOST_TOLERANCE 5 /* tune 2..12 */

static size_t size_without_header(const Counts *counts, const Code *code) {
    uint32_t size = 3;
    for (int i = 0; i < SYMBOLS; i++) size += counts->of[i] * (code->bits[i] + extra_bits[i]);
    return size;
}

static Code fixed_code(const Counts *counts) {
    Code code = {.is_fixed = true};
    for (int i = 0; i < FIRST_SLOT + SLOTS; i++)
        code.bits[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < FIRST_SLOT ? 8 : 5;
    code.size = size_without_header(counts, &code);
    return code;
}

static Code own_code(const Counts *counts, const Counts *weights) {
    Code code = {};
    build_code(weights->of, MAIN_SYMBOLS, MAX_CODE_BITS, code.bits);
    build_code(weights->of + FIRST_SLOT, SLOTS, MAX_CODE_BITS, code.bits + FIRST_SLOT);
    code.size = size_without_header(counts, &code) + header_bits(code.bits);
    return code;
}

Code choose_code(const Counts *counts) {
    Code fixed = fixed_code(counts), own = own_code(counts, counts);
    return own.size < fixed.size ? own : fixed;
}

// Gives stretches of similar counts their mean, so that their code lengths form runs. A stretch grows while its
// next count is within the noise that `tolerance` allows. Counts are scaled up, so that a mean keeps its fraction.
static Counts even_out(const Counts *counts, float tolerance) {
    enum { SCALE = 8, LEAST_STRETCH = 4, LEAST_ZEROS = 3 };
    const uint32_t *count = counts->of;
    Counts even;
    for (int i = 0; i < SYMBOLS; i++) even.of[i] = count[i] * SCALE;
    for (int first = 0; first < SYMBOLS; first++) {
        if (count[first] == 0) continue;
        int end = first + 1, limit = first < FIRST_SLOT ? MAIN_SYMBOLS : FIRST_SLOT + SLOTS;
        float sum = count[first];
        for (; end < limit; sum += count[end++]) {
            float mean = sum / (end - first), off = count[end] - mean;
            bool starts_zeros = end + LEAST_ZEROS <= limit && count[end] + count[end + 1] + count[end + 2] == 0;
            if (starts_zeros || off * off > tolerance * (mean + count[end])) break;
        }
        if (end - first < LEAST_STRETCH) continue;
        for (int i = first; i < end; i++) even.of[i] = sum * SCALE / (end - first) + 1;
        first = end - 1;
    }
    return even;
}

Code choose_final_code(const Counts *counts) {
    Code best = choose_code(counts);
    for (int attempt = 1; attempt <= EVENINGS; attempt++) {
        Counts even = even_out(counts, MOST_TOLERANCE * attempt / (EVENINGS + 1.0f));
        Code code = own_code(counts, &even);
        if (code.size < best.size) best = code;
    }
    return best;
}
