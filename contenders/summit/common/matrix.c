#include "matrix.h"

// A pair of products, at most 2 * 255 * 63, must fit in 16 bits.
enum { MAX_ENTRY = 127, OFFSET = 128, MAX_FACTOR = 63 };

SHARED static Floats largest_size(const Floats *values, int count, int stride) {
    Floats largest = splat(1e-20f);
    ROLLED for (int i = 0; i < count; i++) largest = _mm256_max_ps(largest, __builtin_elementwise_abs(values[i * stride]));
    return largest;
}

void matrix_pack(Matrix *matrix, const Floats *values, int rows, int vectors) {
    matrix->rows = rows;
    matrix->vectors = vectors;
    ROLLED for (int column = 0; column < vectors; column++, values++) {
        matrix->scales[column] = largest_size(values, rows, vectors) / (float)MAX_ENTRY;
        Floats units = 1 / matrix->scales[column];
        Ints *quad = &matrix->quads[column / BLOCK_VECTORS * BLOCK_VECTORS * rows / 4 + column % BLOCK_VECTORS];
        ROLLED for (int row = 0; row < rows; row += 4, quad += BLOCK_VECTORS) {
            Ints bytes = {};
            UNROLLED for (int i = 0; i < 4; i++)
                bytes |= (round_to_ints(values[(row + i) * vectors] * units) + OFFSET) << 8 * i;
            *quad = bytes;
        }
    }
}

void matrix_add_rows(const Matrix *matrix, const Floats *factors, Floats *sum) {
    int rows = matrix->rows;
    float scale = __builtin_reduce_max(largest_size(factors, rows / WIDTH, 1)) / MAX_FACTOR;
    int32_t fours[MAX_SIDE / 4];
    Floats total = {};
    ROLLED for (int i = 0; i < rows / WIDTH; i++) {
        Ints rounded = round_to_ints(factors[i] * (1 / scale));
        __m256i shorts = _mm256_packs_epi32((__m256i)rounded, (__m256i)rounded);
        Ints bytes = (Ints)_mm256_packs_epi16(shorts, shorts);
        fours[2 * i] = bytes[0];
        fours[2 * i + 1] = bytes[4];
        total += to_floats(rounded);
    }
    Ints start = (Ints){} - (int)sum_of(total) * OFFSET; // takes the entries' offset out again

    const Ints *quad = matrix->quads;
    ROLLED for (int column = 0; column < matrix->vectors; column += BLOCK_VECTORS) {
        Ints sums[BLOCK_VECTORS];
        UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) sums[i] = start;
        ROLLED for (int row = 0; row < rows / 4; row++)
            UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++) {
                __m256i pairs = _mm256_maddubs_epi16((__m256i)*quad++, _mm256_set1_epi32(fours[row]));
                sums[i] += (Ints)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
            }
        UNROLLED for (int i = 0; i < BLOCK_VECTORS; i++)
            sum[column + i] = multiply_add(to_floats(sums[i]), matrix->scales[column + i] * scale, sum[column + i]);
    }
}

void transpose(Floats *to, const Floats *from, int rows, int vectors) {
    ROLLED for (int row = 0; row < rows / WIDTH; row++, from += WIDTH * vectors)
        ROLLED for (int column = 0; column < vectors * WIDTH; column++) {
            Floats gathered;
            UNROLLED for (int i = 0; i < WIDTH; i++) gathered[i] = ((const float *)&from[i * vectors])[column];
            to[column * rows / WIDTH + row] = gathered;
        }
}
