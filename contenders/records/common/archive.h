// An archive is one run of arithmetic-coded bits, less its last zero bytes. Its first bit says which model follows:
//
//   1  the trained one: symbols, up to END
//   0  the general one in model.c, for input that is no record: the length, then the bytes
#pragma once

enum { CHANCE_OF_RECORD = 65536 - 64, EVEN_CHANCE = 32768, LENGTH_WIDTH_BITS = 6 };
