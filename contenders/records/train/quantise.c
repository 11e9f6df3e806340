// Rounds the network to fit its share of the model. The more the loss depends on a row, the finer its step.
#include "../common/network.h"
#include "../common/shipped.h"
#include "train.h"

enum { STEPS = 1 << STEP_BITS, MAX_WEIGHT_BITS = (1 << WEIGHT_WIDTH_BITS) - 1 };

typedef struct {
    unsigned step, bits;
    int weights[WIDTH];
} RoundedRow;

static RoundedRow round_row(int row, unsigned step) {
    RoundedRow rounded = {.step = step};
    for (int i = 0; i < WIDTH; i++) {
        int weight = __builtin_rintf(network[row][i / 8][i % 8] / step_size(step));
        unsigned bits = weight ? 32 - __builtin_clrsb(weight) : 0;
        if (bits > rounded.bits) rounded.bits = bits;
        rounded.weights[i] = weight;
    }
    return rounded;
}

// The finest step that takes no more bits than the step which `coarseness` asks for.
static RoundedRow choose_rounding(int row, float sensitivity, float coarseness) {
    unsigned step = 0;
    while (step + 1 < STEPS && step_size(step) * __builtin_sqrtf(sensitivity) < coarseness) step++;
    RoundedRow best = round_row(row, step);
    while (best.bits > MAX_WEIGHT_BITS) best = round_row(row, best.step + 1);
    while (best.bits > 0 && best.step > 0) {
        RoundedRow finer = round_row(row, best.step - 1);
        if (finer.bits > best.bits) break;
        best = finer;
    }
    return best;
}

static size_t network_bits(const float *sensitivities, float coarseness) {
    size_t total = 0;
    for (int row = 0; row < ROWS; row++) {
        unsigned bits = choose_rounding(row, sensitivities[row], coarseness).bits;
        total += WEIGHT_WIDTH_BITS + (bits ? STEP_BITS + bits * WIDTH : 0);
    }
    return total;
}

void write_network(const float *sensitivities, size_t room) {
    float too_fine = 0, fitting = 64;
    for (int i = 0; i < 16; i++) {
        float middle = (too_fine + fitting) / 2;
        if (network_bits(sensitivities, middle) <= room * 8)
            fitting = middle;
        else
            too_fine = middle;
    }
    for (int row = 0; row < ROWS; row++) {
        RoundedRow rounded = choose_rounding(row, sensitivities[row], fitting);
        write_field(rounded.bits, WEIGHT_WIDTH_BITS);
        if (rounded.bits == 0) continue;
        write_field(rounded.step, STEP_BITS);
        for (int i = 0; i < WIDTH; i++) write_field(rounded.weights[i] + (1 << (rounded.bits - 1)), rounded.bits);
    }
}
