#include "recurrence.h"

#include "matrix.h"

enum {
    INPUT_VECTORS = sizeof(StepInput) / sizeof(Floats),
    RESULT_VECTORS = sizeof(StepResult) / sizeof(Floats),
    INPUTS = INPUT_VECTORS * WIDTH,
    RESULTS = RESULT_VECTORS * WIDTH,
    WEIGHT_VECTORS = INPUTS * RESULT_VECTORS,
};

// The weights are learned as floats, a row for each input, and used as 8-bit copies.
static Floats weights[WEIGHT_VECTORS], gradients[WEIGHT_VECTORS], mean_squares[WEIGHT_VECTORS];
static Floats transposed[WEIGHT_VECTORS];
static Matrix forward, backward;

uint32_t next_random(void) {
    static uint64_t count;
    return hash(hash(count++, 0), 0) >> 32;
}

COMPACT SHARED void randomize(Floats *values, int vectors, float limit) {
    for (int i = 0; i < vectors * WIDTH; i++) ((float *)values)[i] = (int32_t)next_random() * 0x1p-31f * limit;
}

COMPACT void recurrence_init(void) {
    randomize(weights, WEIGHT_VECTORS, 0.1f);
    recurrence_learn();
}

SHARED void recurrence_step(Chunk *chunk, int step) {
    StepResult *result = &chunk->results[step];
    const Floats *memory = chunk->inputs[step].memory;
    *result = chunk->errors[step] = (StepResult){};
    matrix_add_rows(&forward, (Floats *)&chunk->inputs[step], (Floats *)result);
    ROLLED for (int i = 0; i < UNIT_VECTORS; i++) {
        // Each unit leans to a span of its own, from two words to a few hundred.
        Floats gate = result->gates[i] = squash(clamp(result->gates[i] - i * (6.0f / UNIT_VECTORS), 20));
        Floats proposal = result->proposal[i] = squash(clamp(result->proposal[i] * 2, 20)) * 2 - 1;
        chunk->inputs[step + 1].memory[i] = multiply_add(gate, proposal - memory[i], memory[i]);
        result->output[i] += chunk->inputs[step].word[i];
    }
}

void recurrence_trace(Chunk *chunk) {
    static const StepInput none;
    ROLLED for (int step = CHUNK - 1; step >= 0; step--) {
        const StepResult *result = &chunk->results[step];
        const Floats *later = step + 1 < CHUNK ? chunk->input_errors[step + 1].memory : none.memory;
        StepResult *error = &chunk->errors[step];
        StepInput *input_error = &chunk->input_errors[step];
        ROLLED for (int i = 0; i < UNIT_VECTORS; i++) {
            Floats gate = result->gates[i], proposal = result->proposal[i], taken = later[i] * gate;
            error->gates[i] = taken * (1 - gate) * (proposal - chunk->inputs[step].memory[i]);
            error->proposal[i] = taken * (1 - proposal * proposal);
            input_error->memory[i] = later[i] - taken;
            input_error->word[i] = error->output[i];
        }
        matrix_add_rows(&backward, (Floats *)error, (Floats *)input_error);
    }

    static Matrix errors;
    matrix_pack(&errors, (Floats *)chunk->errors, CHUNK, RESULT_VECTORS);
    transpose(transposed, (Floats *)chunk->inputs, CHUNK, INPUT_VECTORS);
    ROLLED for (int i = 0; i < INPUTS; i++)
        matrix_add_rows(&errors, &transposed[i * CHUNK / WIDTH], &gradients[i * RESULT_VECTORS]);
    chunk->inputs[0] = chunk->inputs[CHUNK];
}

// Each weight moves by its gradient over the gradient's usual size, less and less as time goes by.
SHARED void recurrence_learn(void) {
    static float rounds;
    float rate = 0.004f / __builtin_sqrtf(++rounds * 0.001f + 1), forgetting = 0.005f + 0.995f / rounds;
    ROLLED for (int i = 0; i < WEIGHT_VECTORS; i++) {
        Floats gradient = gradients[i];
        mean_squares[i] += (gradient * gradient + 1e-10f - mean_squares[i]) * forgetting;
        weights[i] = weights[i] * (1 - rate * 0.05f) + gradient * rate / _mm256_sqrt_ps(mean_squares[i]);
        gradients[i] = (Floats){};
    }
    matrix_pack(&forward, weights, INPUTS, RESULT_VECTORS);
    transpose(transposed, weights, INPUTS, RESULT_VECTORS);
    matrix_pack(&backward, transposed, RESULTS, INPUT_VECTORS);
}
