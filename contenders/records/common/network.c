#include "network.h"

#include <immintrin.h>

Row network[ROWS];

// Close to 1 / (1 + e^-x). Plain arithmetic gives the same result on every machine.
static float logistic(float x) {
    x = x < -16 ? -16 : x > 16 ? 16 : x;
    float small = x / 32;
    float odds = 1 + small * (1 + small / 2);
    for (int i = 0; i < 5; i++) odds *= odds;
    return odds / (1 + odds);
}

float evaluate(const Question *question, Row hidden) {
    Row sums = {};
    for (int input = 0; input < INPUTS; input++)
#pragma GCC unroll 16
        for (int i = 0; i < VECTORS; i++) sums[i] += network[question->rows[input]][i];

    Vector products = {};
    for (int i = 0; i < VECTORS; i++) {
        hidden[i] = _mm256_max_ps(sums[i], (Vector){});
        products += hidden[i] * (network[SHARED_OUTPUT_ROW][i] + network[OUTPUT_ROWS + question->topic][i]);
    }
    return logistic(sum_of(products));
}

uint32_t chance_of_yes(const Question *question) {
    Row hidden;
    return 1 + (uint32_t)(evaluate(question, hidden) * 65534);
}
