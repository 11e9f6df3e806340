// Gathers a block's lines, and writes them to descriptor 1. Callers carry the place to write at.
#pragma once

#include "lexicon.h"
#include "lz.h"
#include "print.h"

typedef struct {
    uint8_t *start;
    uint8_t *limit; // one more value fits after it
    size_t written;
} Output;

extern Output output;

uint8_t *start_output(void);
void finish_output(uint8_t *to, bool drops_last_byte);
uint8_t *put_beyond_limit(uint8_t *to, Bytes text);

// Moves whole vectors, so the text must have WINDOW_SLACK bytes after it.
INLINE uint8_t *put_text(uint8_t *to, Bytes text) {
    if (output.limit - to < (ptrdiff_t)text.length) return put_beyond_limit(to, text);
    memcpy(to, text.start, 32);
    for (size_t i = 32; i < text.length; i += 32) memcpy(to + i, text.start + i, 32);
    return to + text.length;
}

INLINE Bytes text_of(String string) { return (Bytes){window + string.start, string.length}; }

INLINE Bytes word_text(uint64_t number) {
    require(number < lexicon.word_count);
    return text_of(lexicon.words[number]);
}

// Only after a put_text, which leaves room for it.
INLINE uint8_t *put_value(uint8_t *to, Style style, uint64_t number) {
    return style.form.kind == WORD ? put_text(to, word_text(number)) : print_value(to, style, number);
}
