#include "form.h"

uint64_t power_of_ten(unsigned exponent) {
    static uint64_t powers[32];
    if (!powers[0]) {
        powers[0] = 1;
        for (int i = 1; i < 32; i++) powers[i] = powers[i - 1] * 10;
    }
    return powers[exponent];
}

static uint8_t *print_exactly(uint8_t *to, uint64_t number, unsigned digits) {
    for (unsigned i = digits; i--; number /= 10) to[i] = '0' + number % 10;
    return to + digits;
}

static uint8_t *print_pair(uint8_t *to, unsigned number) {
    to[0] = '0' + number / 10;
    to[1] = '0' + number % 10;
    return to + 2;
}

static uint8_t *print_whole(uint8_t *to, uint64_t number, unsigned width) {
    // Most numbers are short, and of no steady length, so these take no branch.
    if (number < 10000 && width <= 1) {
        uint32_t small = number;
        uint32_t text = small / 1000 | small / 100 % 10 << 8 | small / 10 % 10 << 16 | small % 10 << 24;
        unsigned zeros = __builtin_ctz(text | 1 << 24) / 8;
        text = (text | 0x30303030) >> 8 * zeros;
        memcpy(to, &text, 4);
        return to + 4 - zeros;
    }
    unsigned digits = bit_length(number) * 1233 >> 12; // 1233 / 4096 is log10(2)
    digits += number >= power_of_ten(digits);
    return print_exactly(to, number, at_least(at_least(digits, 1), width));
}

static uint8_t *print_number(uint8_t *to, Form form, uint64_t number, Noise noise) {
    *to = '-';
    to += is_negative(number);
    number = magnitude(number);
    if (noise.error) {
        number = number * power_of_ten((noise.decimals - form.scale) & 31) + noise.error;
        form.scale = noise.decimals;
        form.kept = noise.decimals;
    }
    if (!form.scale) return print_whole(to, number, form.layout);

    uint64_t unit = power_of_ten(form.scale);
    uint8_t *point = print_whole(to, number / unit, form.layout);
    *point = '.';
    to = print_exactly(point + 1, number % unit, form.scale);
    while (to > point + 1 + form.kept && to[-1] == '0') to--;
    return to == point + 1 ? point : to;
}

static uint8_t *print_date(uint8_t *to, uint32_t days, uint8_t separator) {
    uint32_t year = FIRST_YEAR + days / (12 * 31);
    to = print_pair(print_pair(to, year / 100), year % 100);
    *to++ = separator;
    to = print_pair(to, days / 31 % 12 + 1);
    *to++ = separator;
    return print_pair(to, days % 31 + 1);
}

static uint8_t *print_time(uint8_t *to, Form form, uint64_t number) {
    uint8_t separator = form.layout & DATE_SLASHES ? '/' : '-';
    if (!(form.layout & HAS_TIME)) return print_date(to, number, separator);

    uint64_t seconds = form.scale ? number / power_of_ten(form.scale) : number;
    if (form.layout & HAS_DATE) {
        to = print_date(to, seconds / 86400, separator);
        *to++ = form.layout & T_BETWEEN ? 'T' : ' ';
    }
    uint32_t of_day = seconds % 86400;
    to = print_pair(to, of_day / 3600);
    *to++ = ':';
    to = print_pair(to, of_day / 60 % 60);
    *to++ = ':';
    to = print_pair(to, of_day % 60);
    if (!form.scale) return to;
    *to++ = form.layout & DECIMAL_COMMA ? ',' : '.';
    return print_exactly(to, number, form.scale);
}

uint8_t *print_value(uint8_t *to, Form form, uint64_t number, Noise noise) {
    if (form.kind == TIME) return print_time(to, form, number);
    if (form.kind == CLOCK) number = number / 60 * 100 + number % 60;
    return print_number(to, form, number, noise);
}
