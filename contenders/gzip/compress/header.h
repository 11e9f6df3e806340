// The header of a block with its own code: the code's lengths, in runs, under a second Huffman code.
#pragma once

#include "format.h"

size_t header_bits(const uint8_t bits[SYMBOLS]);
void write_header(const uint8_t bits[SYMBOLS]);
