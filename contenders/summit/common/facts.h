// What is known about the text so far. Each fact is a number or a hash; contexts.c combines them.
#pragma once

#include "token.h"

enum { LONGEST_ORDER = 20 };

typedef enum : uint8_t {
    NOTHING,

    // The last n tokens. A word and the mark that announces it are two.
    ORDER1, ORDER2, ORDER3, ORDER4, ORDER5, ORDER6, ORDER7, ORDER8,
    ORDER20 = ORDER1 + LONGEST_ORDER - 1,

    // Earlier words, 1 being the latest, and coarser views of them.
    WORD1, WORD2, WORD3,
    BROAD1, BROAD2, BROAD3,         // one of about 30 classes
    CLASS1, CLASS2,                 // one of about 200
    NARROW1, NARROW2,               // one of about 1,500
    EXACT1,                         // the word itself, or a rare word's ending
    TOPIC1, TOPIC2, TOPIC3, TOPIC4, // the stems of uncommon words
    GLUE1, GLUE2,                   // common words
    SHOWN1, SHOWN2,                 // words as a reader meets them: no link targets, no asides
    ENDING,                         // the last three letters of WORD1
    NEXT_WORDS1, NEXT_WORDS2,       // the words that followed WORD1 the last two times
    NEXT_TOKENS1, NEXT_TOKENS2,     // the tokens that followed ORDER1 the last two times
    PAIR_NEXT1, PAIR_NEXT2,         // the same for ORDER3
    WORD_GAP,                       // the marks that followed WORD1 the last time
    WORD_LEAD,                      // the marks that came before WORD1 the last time

    // Marks.
    GAP1, GAP2, GAP3,               // those since WORD1, those before it, those before WORD2
    CASE,                           // of the word announced last
    SHAPE1, SHAPE2, SHAPE3, SHAPE4, SHAPE5, SHAPE6, // the last n, with all digits alike and no words
    PUNCTUATION1, PUNCTUATION2, PUNCTUATION3,       // the last n but spaces, words and digits
    RUN,                            // words since then
    NUMBER, DIGITS,                 // the number being read, and its length
    NUMBER1, NUMBER2,               // earlier numbers
    YEAR,                           // the last number of four digits

    // Where we are.
    PAGE, SECTION, LINE, SENTENCE,  // serial numbers
    HEADING, TAG,
    SENTENCE_START, SENTENCE_WORDS,
    LINE_START, LINE_WORD, LINE_LENGTH, LINE_SHAPE,
    LAST_LINE_START, LAST_LINE_WORD,
    BRACKET,                        // the innermost open one; the rest of this group belongs to it
    BRACKET_NAME,                   // its first word
    BRACKET_TEXT,                   // all of its present field
    BRACKET_WORDS,
    FIELD_INDEX, FIELD_NAME, LAST_FIELD_NAME,
    OUTER1, OUTER2,                 // SHOWN1 and SHOWN2 as it opened
    QUOTES,                         // which kinds are open

    // From the matches: the token or letter that each expects.
    GUESS1, GUESS2, GUESS3, GUESS4, GUESS5, GUESS6,

    // The token being spelled.
    SPELLING,                       // why: its alphabet, and whether it is rare or new
    LEAF,                           // a class of its leaf
    PREFIX, POSITION,
    LETTERS1, LETTERS2, LETTERS3, LETTERS4, LETTERS5, // the last n
    VOWELS,                         // which of the last letters were vowels
    RECALLED, RECALLED_AGE,         // the next letter of the last word with this prefix

    // The decision at hand. These can choose a mixer, but are no part of a context.
    NODE, DEPTH, VISITS, SEEN, HINTED,

    FACT_COUNT
} Fact;

extern uint64_t facts[FACT_COUNT];

// A combination of facts, padded with NOTHING.
typedef Fact Context[4];
uint64_t context_hash(const Context context, uint64_t seed);

// Whether a context holds a serial number, which by convention comes first.
static inline bool is_local(const Context context) { return context[0] >= PAGE && context[0] <= SENTENCE; }

void facts_init(size_t input_length);
void facts_add_token(const Token *token);

// Makes `value` the newest of the facts `first` to `last`, and drops the oldest.
void facts_push(Fact first, Fact last, uint64_t value);

// Adds `value` to `first` to `last`, which hash the last one, two, three... values.
void facts_extend(Fact first, Fact last, uint64_t value);
