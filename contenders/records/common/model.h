// The model predicts the input a bit at a time, high bit first. Both programs make the same
// calls in the same order, so they learn the same things and nothing learned is ever stored.
#pragma once

#include <stddef.h>
#include <stdint.h>

void model_init(size_t input_length);

// The chance that the next bit is a 1, out of 65536.
uint32_t model_predict(void);

// Learns from the bit that came. Follows each model_predict.
void model_update(int bit);
