// Pages are coded with similar ones next to each other, and put back in order at the end. Page 0
// is whatever comes before the first "<page>".
#pragma once

#include "coder.h"
#include "token.h"

static inline bool starts_page(const Token *token) {
    return token->length == 6 && !__builtin_memcmp(token->text, "<page>", 6);
}

// Codes the place at which the input's next page was coded. The pages that were not moved take
// the first places, in order, so each of those costs one bit.
static inline size_t code_place(size_t place, size_t page_count) {
    static size_t unmoved;
    return code_number(place == unmoved, 1) ? unmoved++ : code_number(place, bit_length(page_count));
}
