// Reads model.bin, which train/ writes. It is a stream of fields, low bits first:
//
//   phrases     for each: its length (8 bits), then its bytes
//   splits      for each symbol: its frequency (16 bits)
//   dictionary  for each code from SYMBOLS up: the two codes that it stands for;
//               then a count (24 bits), and that many codes
//   network     for each row: the bits in a weight (4 bits); unless that is 0, a step (6 bits) and the weights
#pragma once

#include "settings.h"

enum { CODES = 1 << CODE_BITS, WEIGHT_WIDTH_BITS = 4, STEP_BITS = 6 };

// Steps grow by about a quarter each, from 2^-13.
static inline float step_size(unsigned step) {
    return (float)((4 + step % 4) << step / 4) / (1 << 15);
}

// Fills the phrases, the splits, the dictionary and the network.
void load_shipped_model(void);
