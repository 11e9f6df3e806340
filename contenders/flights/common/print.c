#include "print.h"

uint8_t *print_long(uint8_t *to, uint64_t number, unsigned width) {
    to = print_whole(to, number / 100000000, at_least(width, 8) - 8);
    store64(to, eight_digits(number % 100000000) | ZERO_DIGITS);
    return to + 8;
}

uint8_t *print_decimal(uint8_t *to, Style style, uint64_t size) {
    unsigned scale = style.form.scale, kept = style.form.kept;
    if (style.noise.error) {
        size = size * power_of_ten((style.noise.decimals - scale) & 31) + style.noise.error;
        scale = style.noise.decimals;
        kept = scale;
    }
    uint64_t unit = power_of_ten(scale);
    uint8_t *point = print_whole(to, size / unit, style.form.layout);
    if (!scale) return point;
    *point = '.';
    print_whole(point + 1, size % unit, scale);
    unsigned decimals = scale;
    while (decimals > kept && point[decimals] == '0') decimals--;
    return point + decimals + (decimals > 0);
}

// Three pairs of digits, with a separator between them.
static uint8_t *print_pairs(uint8_t *to, uint64_t first, uint64_t second, uint64_t third, uint64_t separator) {
    uint64_t pairs = first | second << 24 | third << 48;
    uint64_t tens = pairs * 103 >> 10 & 0x000F00000F00000F;
    store64(to, tens | (pairs - tens * 10) << 8 | 0x3030003030003030 | separator << 16 | separator << 40);
    return to + 8;
}

static uint8_t *print_date(uint8_t *to, uint32_t days, uint8_t separator) {
    uint32_t year = FIRST_YEAR + days / (12 * 31);
    to[0] = '0' + year / 1000;
    to[1] = '0' + year / 100 % 10;
    return print_pairs(to + 2, year % 100, days / 31 % 12 + 1, days % 31 + 1, separator);
}

uint8_t *print_time(uint8_t *to, Form form, uint64_t number) {
    uint8_t separator = form.layout & DATE_SLASHES ? '/' : '-';
    if (!(form.layout & HAS_TIME)) return print_date(to, number, separator);

    uint64_t seconds = form.scale ? number / power_of_ten(form.scale) : number;
    if (form.layout & HAS_DATE) {
        to = print_date(to, seconds / 86400, separator);
        *to++ = form.layout & T_BETWEEN ? 'T' : ' ';
    }
    uint32_t of_day = seconds % 86400;
    to = print_pairs(to, of_day / 3600, of_day / 60 % 60, of_day % 60, ':');
    if (!form.scale) return to;
    *to++ = form.layout & DECIMAL_COMMA ? ',' : '.';
    return print_whole(to, number - seconds * power_of_ten(form.scale), form.scale);
}
