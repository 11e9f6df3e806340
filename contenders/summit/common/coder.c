#include "coder.h"

COMPACT uint64_t code_number(uint64_t value, int bits) {
    uint64_t coded = 0;
    while (bits-- > 0) coded = coded * 2 + code_bit(0.5f, value >> bits & 1);
    return coded;
}

COMPACT uint64_t code_size(uint64_t value) { return code_number(value, code_number(bit_length(value), 6)); }
