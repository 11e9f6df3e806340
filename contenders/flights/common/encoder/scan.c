#include "scan.h"

// Reads exactly so many digits, if they make a number from `least` to `most`, and moves past them.
static bool take(const uint8_t **at, int digits, unsigned least, unsigned most, unsigned *number) {
    *number = 0;
    for (int i = 0; i < digits; i++) {
        if (!is_digit((*at)[i])) return false;
        *number = *number * 10 + (*at)[i] - '0';
    }
    *at += digits;
    return *number >= least && *number <= most;
}

static const uint8_t *scan_date(const uint8_t *at, Token *token) {
    enum { LAST_YEAR = 2199 }; // so that nanoseconds fit
    unsigned year, month, day;
    if (!take(&at, 4, FIRST_YEAR, LAST_YEAR, &year) || (*at != '-' && *at != '/')) return NULL;
    uint8_t separator = *at++;
    if (!take(&at, 2, 1, 12, &month) || *at++ != separator || !take(&at, 2, 1, 31, &day) || is_digit(*at)) return NULL;
    token->number = ((year - FIRST_YEAR) * 12 + month - 1) * 31 + day - 1;
    token->form.layout = HAS_DATE | (separator == '/' ? DATE_SLASHES : 0);
    return at;
}

// Adds a time of day to the date that the token has, if any.
static const uint8_t *scan_time_of_day(const uint8_t *at, Token *token) {
    unsigned hour, minute, second;
    if (!take(&at, 2, 0, 23, &hour) || *at++ != ':' || !take(&at, 2, 0, 59, &minute) || *at++ != ':' ||
        !take(&at, 2, 0, 59, &second) || is_digit(*at))
        return NULL;
    token->number = token->number * 86400 + hour * 3600 + minute * 60 + second;
    token->form.layout |= HAS_TIME;
    if (*at != '.' && *at != ',') return at;

    unsigned decimals = 0;
    while (is_digit(at[1 + decimals])) decimals++;
    bool is_fraction = *at == '.' ? decimals >= 1 && decimals <= 9 : decimals == 3 && (at[4] == ' ' || at[4] == ']');
    if (!is_fraction) return at;
    if (*at++ == ',') token->form.layout |= DECIMAL_COMMA;
    token->form.scale = decimals;
    while (decimals--) token->number = token->number * 10 + *at++ - '0';
    return at;
}

const uint8_t *scan_time(const uint8_t *at, Token *token) {
    *token = (Token){.form.kind = TIME};
    const uint8_t *date_end = scan_date(at, token);
    if (!date_end) return scan_time_of_day(at, token);
    if (*date_end != ' ' && *date_end != 'T') return date_end;
    const uint8_t *end = scan_time_of_day(date_end + 1, token);
    if (end && *date_end == 'T') token->form.layout |= T_BETWEEN;
    return end ? end : date_end;
}

// A long decimal that is very near a short one is that one, with noise.
static void separate_noise(Token *token) {
    enum { LEAST_NOISY_DIGITS = 15, LEAST_DROPPED = 5, MOST_ERROR = 99 };
    uint64_t exact = token->number;
    unsigned decimals = token->form.scale;
    if (exact < power_of_ten(LEAST_NOISY_DIGITS - 1)) return;
    for (unsigned dropped = LEAST_DROPPED; dropped <= at_most(decimals, MAX_DIGITS); dropped++) {
        uint64_t unit = power_of_ten(dropped);
        uint64_t rounded = (exact + unit / 2) / unit;
        uint64_t error = exact - rounded * unit;
        if (error == 0 || magnitude(error) > MOST_ERROR) return;
        token->number = rounded;
        token->form.scale = decimals - dropped;
        token->noise = (Noise){(int16_t)error, decimals};
    }
}

// Appends digits to the number, and returns their end, or NULL if it grows too long.
static const uint8_t *append_digits(const uint8_t *at, uint64_t *number) {
    for (; is_digit(*at); at++) {
        if (*number >= 100000000000000000) return NULL;
        *number = *number * 10 + *at - '0';
    }
    return at;
}

const uint8_t *scan_number(const uint8_t *at, Token *token) {
    *token = (Token){.form.kind = NUMBER};
    bool after_point = at[-1] == '.';
    bool negative = *at == '-';
    at += negative;
    const uint8_t *end = append_digits(at, &token->number);
    if (!end || end == at || end - at > MAX_WIDTH) return NULL;
    if (*at == '0' && end - at > 1) token->form.layout = end - at;

    // The points in an address or a version are not decimal points.
    if (*end == '.' && is_digit(end[1]) && !after_point) {
        uint64_t number = token->number;
        const uint8_t *last = append_digits(end + 1, &number);
        if (last && last - end <= MAX_DIGITS + 2 && !(*last == '.' && is_digit(last[1]))) {
            token->number = number;
            token->form.scale = last - end - 1;
            end = last;
            separate_noise(token);
        }
    }
    token->form.kept = token->form.scale;
    token->form.noisy = token->noise.error != 0;
    if (negative && token->number == 0) return NULL;
    if (negative) token->number = -token->number;
    return end;
}
