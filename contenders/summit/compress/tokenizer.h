// Splits any bytes into marks and words.
#pragma once

#include "../common/token.h"
#include "array.h"

typedef struct {
    LIST(Token) distinct; // the first two are the escapes of MARKS and WORDS
    Numbers counts;       // of each distinct token
    Numbers sequence;     // the text, as indexes into `distinct`
} Text;

Text tokenize(const uint8_t *input, size_t length);
