#include "mixer.h"

#include "system.h"

COMPACT void mixer_init(Mixer *mixer, int input_vectors, size_t input_length) {
    mixer->input_vectors = input_vectors;
    mixer->set_mask = (1 << index_bits(input_length / 256, 13)) - 1;
    mixer->sets = allocate((size_t)MIXERS * (mixer->set_mask + 1) * (input_vectors + 1) * sizeof(Floats));
    for (int i = 0; i < MIXERS; i++) mixer->chosen[i] = mixer->sets;
    for (int i = 1; i <= input_vectors; i++) mixer->sets[i] = splat(0.1f / input_vectors);
}

float mixer_predict(Mixer *mixer, const Floats *inputs, const uint32_t keys[MIXERS], int depth) {
    int vectors = mixer->input_vectors;
    ROLLED for (int i = 0; i < MIXERS; i++) {
        Floats *set = mixer->sets + ((keys[i] & mixer->set_mask) * MIXERS + i) * (vectors + 1);
        // A new set starts from the last one used, which is far better than from nothing.
        if (set[0][0] == 0) ROLLED for (int j = 1; j <= vectors; j++) set[j] = mixer->chosen[i][j];
        mixer->chosen[i] = set;
    }
    ROLLED for (int i = 0; i < MIXERS; i += 4) {
        Floats sums[4] = {};
        ROLLED for (int j = 0; j < vectors; j++)
            UNROLLED for (int k = 0; k < 4; k++) sums[k] = multiply_add(mixer->chosen[i + k][j + 1], inputs[j], sums[k]);
        ((__m128 *)mixer->outputs)[i / 4] = sums_of_four(sums);
    }
    // The second layer learns only how it differs from a plain average.
    mixer->final = mixer->final_sets[depth];
    Floats sum = {};
    for (int i = 0; i < MIXER_VECTORS; i++) {
        mixer->outputs[i] = clamp(mixer->outputs[i], 14);
        sum = multiply_add(mixer->outputs[i], mixer->final[i] + 1.0f / MIXERS, sum);
    }
    return mixer->chance = squash(clamp(splat(sum_of(sum)), 14))[0];
}

void mixer_update(Mixer *mixer, const Floats *inputs, int bit) {
    float error = bit - mixer->chance;
    if (__builtin_fabsf(error) < 0.001f) return;
    Floats errors[MIXER_VECTORS];
    for (int i = 0; i < MIXER_VECTORS; i++) {
        errors[i] = (float)bit - squash(mixer->outputs[i]);
        mixer->final[i] += mixer->outputs[i] * (error * 0.002f);
    }
    int vectors = mixer->input_vectors;
    ROLLED for (int i = 0; i < MIXERS; i++) {
        Floats *set = mixer->chosen[i];
        float uses = set[0][0] += 1;
        Floats step = splat(((float *)errors)[i] * (0.001f + 0.1f / __builtin_sqrtf(uses + 300)));
        ROLLED for (int j = 0; j < vectors; j++) set[j + 1] = multiply_add(inputs[j], step, set[j + 1]);
    }
}
