// Trains the network on the questions that coding the records would ask, by gradient descent with AdaGrad's rates.
#include <string.h>

#include "../common/network.h"
#include "../common/system.h"
#include "train.h"

#define EPOCHS 3            /* tune 1..8 */
#define INPUT_RATE 100      /* tune 20..300 */
#define OUTPUT_RATE 100     /* tune 20..300 */
#define DAMPING 10          /* tune 1..300 */

// Rates are in thousandths. An answer whose error is under SMALL_ERROR teaches only now and then, but more.
static const float SMALL_ERROR = 0.02f;
enum { MAX_EXAMPLES = 12 << 20, PREFETCH = 8 };

typedef struct {
    Question question;
    bool truth;
} Example;

static Example *examples;
static size_t example_count;
static float squared_gradients[ROWS];

static uint32_t random_number(void) {
    static uint64_t state;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

// From 0 to 1.
static float random_fraction(void) {
    return random_number() * 0x1p-32f;
}

static bool note_example(const Question *question, bool truth) {
    if (example_count < MAX_EXAMPLES) examples[example_count++] = (Example){*question, truth};
    return truth;
}

// A record is coded without its own part of the dictionary, as a new record would be.
static void collect_examples(Records records, const uint32_t *origins, size_t dictionary_length) {
    examples = allocate(MAX_EXAMPLES * sizeof *examples);
    index_dictionary(dictionary_length);
    dictionary_origins = origins;
    for (size_t i = 0; i < records.count; i++) {
        hidden_origin = i;
        memcpy(record, records.items[i].data, records.items[i].length);
        for (size_t at = 0; at < records.items[i].length; at++) code_symbol(at, note_example);
    }
}

// Most rows start at zero, so those that are never used cost almost nothing to ship.
static void seed_network(void) {
    for (int i = 0; i < WIDTH; i++) {
        network[SHARED_OUTPUT_ROW][i / 8][i % 8] = i % 2 ? 0.2f : -0.2f;
        for (int row = LANE_ROWS; row < RECENT_ROWS; row++)
            network[row][i / 8][i % 8] = (random_fraction() - 0.45f) / 10;
    }
}

static float mean_square(const Row row) {
    Vector squares = {};
    for (int i = 0; i < VECTORS; i++) squares += row[i] * row[i];
    return sum_of(squares) / WIDTH;
}

static inline void descend(int row, const Row gradient, float square, float rate) {
    squared_gradients[row] += square;
    float step = rate / __builtin_sqrtf(squared_gradients[row] + DAMPING / 100.0f);
#pragma GCC unroll 16
    for (int i = 0; i < VECTORS; i++) network[row][i] += step * gradient[i];
}

static void learn(const Example *example, float pace) {
    const Question *question = &example->question;
    Row hidden, to_inputs, to_outputs;
    float error = example->truth - evaluate(question, hidden);
    if (__builtin_fabsf(error) < SMALL_ERROR) {
        if (random_fraction() * SMALL_ERROR >= __builtin_fabsf(error)) return;
        error = __builtin_copysignf(SMALL_ERROR, error);
    }

    int output_row = OUTPUT_ROWS + question->topic;
    for (int i = 0; i < VECTORS; i++) {
        Vector is_active = -__builtin_convertvector(hidden[i] > 0, Vector);
        to_inputs[i] = error * is_active * (network[SHARED_OUTPUT_ROW][i] + network[output_row][i]);
        to_outputs[i] = error * hidden[i];
    }
    float square = mean_square(to_outputs);
    descend(SHARED_OUTPUT_ROW, to_outputs, square, pace * OUTPUT_RATE / 1000);
    descend(output_row, to_outputs, square, pace * OUTPUT_RATE / 1000);
    square = mean_square(to_inputs);
    for (int input = 0; input < INPUTS; input++)
        descend(question->rows[input], to_inputs, square, pace * INPUT_RATE / 1000);
}

const float *fit_network(Records records, const uint32_t *origins, size_t dictionary_length) {
    collect_examples(records, origins, dictionary_length);
    seed_network();
    // A large prime stride visits every example once in each epoch, far from its neighbours.
    const size_t stride = 2654435761 % (example_count + !example_count), steps = EPOCHS * example_count;
    for (size_t step = 0; step < steps; step++) {
        const Example *upcoming = &examples[(step + PREFETCH) * stride % example_count];
        __builtin_prefetch(upcoming);
        __builtin_prefetch(&upcoming->truth);
        learn(&examples[step * stride % example_count], 1 - (float)step / steps);
    }
    return squared_gradients;
}
