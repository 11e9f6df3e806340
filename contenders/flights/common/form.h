// A field's value is a number. Its form says how that number is written.
#pragma once

#include "basics.h"

enum {
    NUMBER, // in units of its last decimal
    WORD,   // the index of a string
    TIME,   // in units of its last decimal, from 1970, as if every month had 31 days
    CLOCK,  // minutes, written as 517 for 5:17
};

// The bits of a time's layout.
enum { HAS_DATE = 1, HAS_TIME = 2, DATE_SLASHES = 4, T_BETWEEN = 8, DECIMAL_COMMA = 16 };

enum { FORM_BITS = 18, MAX_DIGITS = 18, MAX_WIDTH = 31, FIRST_YEAR = 1970 };

typedef union {
    struct {
        uint32_t kind : 2;
        uint32_t scale : 5;  // decimals in the number
        uint32_t kept : 5;   // zeros at the end are dropped, down to so many decimals
        uint32_t layout : 5; // a number's least digits before the point, or a time's layout
        uint32_t noisy : 1;  // a Noise follows the number
    };
    uint32_t all;
} Form;

// What binary floating point did to a decimal: 45.211999999999996 is 45.212 at 15 decimals, less 4.
typedef struct {
    int16_t error; // 0 if there is no noise
    uint16_t decimals;
} Noise;

typedef struct {
    Form form;
    Noise noise;
} Style;

// Any exponent below 32 is safe; those above 19 wrap.
static inline uint64_t power_of_ten(unsigned exponent) {
    static const uint64_t small[8] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    static const uint64_t large[4] = {1, 100000000, 10000000000000000, 10000000000000000u * 100000000};
    return small[exponent % 8] * large[exponent / 8];
}
