#include "symbols.h"

#include <string.h>

Bytes phrases[PHRASES];

// The longest phrase that the text starts with, or -1.
static int find_phrase(const uint8_t *text, size_t length) {
    for (int i = 0; i < PHRASES && phrases[i].length; i++) {
        Bytes phrase = phrases[i];
        if (phrase.data[0] != text[0] || phrase.length > length) continue;
        if (memcmp(phrase.data, text, phrase.length) == 0) return i;
    }
    return -1;
}

size_t to_symbols(Bytes input, uint8_t *symbols) {
    bool starts_phrase[256] = {};
    for (int i = 0; i < PHRASES && phrases[i].length; i++) starts_phrase[phrases[i].data[0]] = true;

    size_t count = 0;
    for (size_t at = 0; at < input.length;) {
        uint8_t byte = input.data[at];
        int phrase = starts_phrase[byte] ? find_phrase(input.data + at, input.length - at) : -1;
        if (phrase >= 0) {
            symbols[count++] = FIRST_PHRASE + phrase;
            at += phrases[phrase].length;
            continue;
        }
        if (byte >= 128) symbols[count++] = ESCAPE;
        symbols[count++] = byte & 127;
        at++;
    }
    symbols[count++] = END;
    return count;
}
