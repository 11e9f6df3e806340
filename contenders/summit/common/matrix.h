// Products of a vector and a matrix in 8-bit integers. One AVX2 instruction multiplies 32 pairs,
// and the weights take a quarter of the cache that floats would.
#pragma once

#include "vector.h"

// Columns come in blocks, whose sums stay in registers. Rows come in multiples of WIDTH.
enum { BLOCK_VECTORS = 8, MAX_SIDE = 384 };

typedef struct {
    int rows, vectors;               // a row is `vectors` vectors long
    Floats scales[MAX_SIDE / WIDTH]; // by column: the worth of one unit
    Ints quads[MAX_SIDE * MAX_SIDE / 4 / WIDTH]; // in each lane, four rows of one column, plus 128
} Matrix;

// Rounds `values`, given row after row, to 8 bits.
void matrix_pack(Matrix *matrix, const Floats *values, int rows, int vectors);

// Adds the matrix's rows to `sum`, each times its factor. The factors are rounded to 7 bits.
void matrix_add_rows(const Matrix *matrix, const Floats *factors, Floats *sum);

// `from` has `rows` rows of `vectors` vectors.
void transpose(Floats *to, const Floats *from, int rows, int vectors);
