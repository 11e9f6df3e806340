#include "vocabulary.h"

#include "../common/dictionary.h"
#include "cluster.h"

enum { MIN_MARK_COUNT = 3, PASSAGE = 512 };

// A token's symbol is its number in the dictionary. Rare tokens share their escape's.
static const Text *text;
static uint32_t *symbol_of, symbol_count;
static Numbers spelled; // every letter that will be coded, in order

static bool is_rare(const Text *source, size_t index, uint32_t strictness) {
    const Token *token = &source->distinct.items[index];
    uint32_t least = token->alphabet == WORDS ? MIN_WORD_COUNT : MIN_MARK_COUNT;
    return !token->announces && source->counts.items[index] < least + strictness;
}

static void choose_tokens(Text *source) {
    for (uint32_t strictness = 0;; strictness += 1 + strictness / 4) {
        symbol_count = WORDS + 1;
        for (size_t i = 0; i < source->distinct.count; i++) {
            Token *token = &source->distinct.items[i];
            token->rare = is_rare(source, i, strictness);
            symbol_of[i] = token->rare ? token->alphabet : symbol_count++;
        }
        if (symbol_count + LETTER_COUNT <= MAX_LEAVES) return;
    }
}

static const Token *token_at(size_t position) { return &text->distinct.items[text->sequence.items[position]]; }

// Before the start and past the end lies the escape.
static uint32_t symbol_at(size_t position) {
    return position < text->sequence.count ? symbol_of[text->sequence.items[position]] : 0;
}

static int describe_mark(size_t position, uint32_t traits[MAX_TRAITS]) {
    traits[0] = symbol_at(position - 1);
    return 1;
}

// A word is known by the two tokens before it, by what follows and by where in the text it is.
static int describe_word(size_t position, uint32_t traits[MAX_TRAITS]) {
    bool word_follows = position + 1 < text->sequence.count && token_at(position + 1)->announces;
    traits[0] = symbol_at(position - 2);
    traits[1] = symbol_at(position - 1) + symbol_count;
    traits[2] = symbol_at(position + 1 + word_follows) + 2 * symbol_count;
    traits[3] = position / PASSAGE + 3 * symbol_count;
    return 4;
}

static int describe_letter(size_t position, uint32_t traits[MAX_TRAITS]) {
    traits[0] = position ? spelled.items[position - 1] : END_OF_SPELLING;
    return 1;
}

static void plan_tree(Alphabet alphabet, Path *paths) {
    size_t length = text->sequence.count;
    uint32_t *symbols = NEW_ARRAY(uint32_t, length);
    for (size_t i = 0; i < length; i++) symbols[i] = token_at(i)->alphabet == alphabet ? symbol_at(i) : NO_SYMBOL;
    Usage usage = {symbols, length, symbol_count, 3 * symbol_count + length / PASSAGE + 1, 1.2, describe_mark};
    if (alphabet == WORDS) usage.balance = FAST ? 1.1 : 0.98, usage.describe = describe_word;
    cluster(&usage, paths);
    free(symbols);
}

static void plan_letters(Path paths[LETTER_COUNT]) {
    for (size_t i = 0; i < text->distinct.count; i++) {
        const Token *token = &text->distinct.items[i];
        for (int j = 0; j < token->length; j++) APPEND(spelled, token->text[j]);
        APPEND(spelled, END_OF_SPELLING);
    }
    cluster(&(Usage){spelled.items, spelled.count, LETTER_COUNT, LETTER_COUNT, 1.1, describe_letter}, paths);
    free(spelled.items);
}

void plan_dictionary(Text *source, Path letters[LETTER_COUNT]) {
    text = source;
    symbol_of = NEW_ARRAY(uint32_t, text->distinct.count);
    choose_tokens(source);
    Path *paths = NEW_ARRAY(Path, symbol_count);
    plan_tree(MARKS, paths);
    plan_tree(WORDS, paths);
    for (size_t i = 0; i < text->distinct.count; i++) source->distinct.items[i].path = paths[symbol_of[i]];
    plan_letters(letters);
    free(paths);
    free(symbol_of);
}
