#include "mixer.h"

#include "system.h"

COMPACT void mixer_init(Mixer *mixer, int input_vectors, size_t input_length) {
    mixer->input_vectors = input_vectors;
    mixer->set_mask = (1 << index_bits(input_length / 256, 13)) - 1;
    mixer->sets = allocate((size_t)MIXERS * (mixer->set_mask + 1) * (input_vectors + 1) * sizeof(Floats));
    for (int i = 0; i < MIXERS; i++) mixer->chosen[i] = mixer->sets;
    for (int i = 1; i <= input_vectors; i++) mixer->sets[i] = splat(0.1f / input_vectors);
}

// The fast setting's length is a constant, so that its loops are unrolled.
static int length_of(const Mixer *mixer) { return FAST ? 1 + INPUTS_PER_LANE : mixer->input_vectors; }

float mixer_predict(Mixer *mixer, const Floats *inputs, const uint32_t keys[MIXERS], int depth) {
    int vectors = length_of(mixer);
    ROLLED for (int i = 0; i < MIXERS; i++) {
        Floats *set = mixer->sets + ((keys[i] & mixer->set_mask) * MIXERS + i) * (vectors + 1);
        // A new set starts from the last one used, which is far better than from nothing.
        if (set[0][0] == 0) ROLLED for (int j = 1; j <= vectors; j++) set[j] = mixer->chosen[i][j];
        mixer->chosen[i] = set;
    }
    Floats sums[MIXERS] = {};
    ROLLED for (int j = 0; j < vectors; j++)
        UNROLLED for (int i = 0; i < MIXERS; i++) sums[i] = multiply_add(mixer->chosen[i][j + 1], inputs[j], sums[i]);

    Floats sum = sums[0];
    if (MIXERS > 1) {
        mixer->outputs = clamp(_mm256_set_m128(sums_of_four(&sums[MIXERS / 2]), sums_of_four(sums)), 14);
        // The second layer learns only how it differs from a plain average.
        mixer->final = &mixer->final_sets[depth];
        sum = mixer->outputs * (*mixer->final + 1.0f / MIXERS);
    }
    Floats log_odds = clamp(splat(sum_of(sum)), 14);
    mixer->chance = squash(log_odds)[0];
    return log_odds[0];
}

void mixer_update(Mixer *mixer, const Floats *inputs, int bit) {
    float error = bit - mixer->chance;
    if (__builtin_fabsf(error) < 0.001f) return;
    Floats errors = {error};
    if (MIXERS > 1) {
        errors = (float)bit - squash(mixer->outputs);
        *mixer->final += mixer->outputs * (error * 0.0007f);
    }
    int vectors = length_of(mixer);
    ROLLED for (int i = 0; i < MIXERS; i++) {
        Floats *set = mixer->chosen[i];
        float uses = set[0][0] += 1;
        Floats step = splat(errors[i] * ((FAST ? 0.004f : 0.0018f) + 0.3f / __builtin_sqrtf(uses + 300)));
        ROLLED for (int j = 1; j < vectors; j += INPUTS_PER_LANE)
            UNROLLED for (int k = j; k < j + INPUTS_PER_LANE; k++) set[k + 1] = multiply_add(inputs[k], step, set[k + 1]);
        set[1] = multiply_add(inputs[0], step, set[1]);
    }
}
