#include "correction.h"

#include "coder.h"
#include "vector.h"

enum { CORRECTIONS = 3, CORRECTION_BITS = 22 };

typedef struct {
    float shift, stretch;
} Correction;

static Correction corrections[1 << CORRECTION_BITS], *chosen[CORRECTIONS];

void correction_request(const uint64_t *contexts, Path node) {
    ROLLED for (int i = 0; i < CORRECTIONS; i++)
        __builtin_prefetch(chosen[i] = &corrections[hash(contexts[i], node) >> (64 - CORRECTION_BITS)]);
}

int correction_code(float log_odds, int bit) {
    float corrected = log_odds;
    ROLLED for (int i = 0; i < CORRECTIONS; i++) corrected += chosen[i]->shift + chosen[i]->stretch * log_odds;
    float chance = squash(clamp(splat(corrected), 14))[0];
    bit = code_bit(chance, bit);
    ROLLED for (int i = 0; i < CORRECTIONS; i++) {
        chosen[i]->shift += (bit - chance) * 0.015f;
        chosen[i]->stretch += (bit - chance) * log_odds * 0.0015f;
    }
    return bit;
}
