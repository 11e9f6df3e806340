// The strings of a block, which lie in the LZ window. A piece is the fixed text before a value, or up to
// the end of a line. A word is a value that is no number.
#pragma once

#include "arena.h"

enum { MAX_STRINGS = 1 << 20 };

typedef struct {
    uint32_t start, length;
} String;

typedef struct {
    String text;
    bool ends_line;    // and so has no value after it
    bool names_column; // it says enough to tell what the value after it is
    uint32_t follower; // the piece that came after it last
} Piece;

// Strings are listed in the order of their first use, so a first use needs no index.
typedef struct {
    uint32_t piece_count, pieces_used;
    uint32_t word_count, words_used;
    Piece *pieces;
    String *words;
} Lexicon;

extern Lexicon lexicon;

// Lists the strings in a stretch of the window. Each ends with a zero, and the pieces come first.
void lexicon_add(size_t start, size_t end, uint32_t piece_count);
