// Cuts the input into blocks, and chooses the method for each.
#pragma once

#include "encode.h"

// The input's first block, which ends at the end of a line if one is near.
Bytes first_block(Bytes input);

// Writes the block by the method that looks best.
void write_block(Bytes block);

// Whether enough of a block repeats for fields to be worth trying.
bool suits_fields(const Lexed *lexed);

// Where a piece is marked in a primer's sketch.
static inline unsigned sketch_bit(Bytes piece) { return hash_bytes(piece) % (8 * SKETCH_BYTES); }
