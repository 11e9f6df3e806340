// Encodes blocks. This folder is under common/ because the trainer needs it too.
#pragma once

#include "../model.h"
#include "lexer.h"

// The input's first block, which ends at the end of a line if one is near.
Bytes first_block(Bytes input);

// Writes the block by the method that makes it smallest.
void write_block(Bytes block);

// Whether enough of a block repeats for fields to be worth trying.
bool suits_fields(const Lexed *lexed);

// Each returns what follows the method's byte, for the caller to free. Encoding spoils the tokens.
Bytes encode_as_lz(Bytes block);
Bytes encode_as_fields(Lexed *lexed, size_t block_length, unsigned method);

// Where a piece is marked in a primer's sketch.
static inline unsigned sketch_bit(Bytes piece) { return hash_bytes(piece) % (8 * SKETCH_BYTES); }
