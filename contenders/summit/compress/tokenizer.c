#include "tokenizer.h"

#include <string.h>

// Finds a distinct token by its id, with open addressing. 0 is a free place.
static uint32_t *index_of, index_mask;

static uint32_t *place_of(const Text *text, const Token *token) {
    for (uint32_t at = token->id;; at++) {
        uint32_t *place = &index_of[at & index_mask];
        if (!*place || !memcmp(&text->distinct.items[*place], token, sizeof *token)) return place;
    }
}

static void grow_index(const Text *text) {
    free(index_of);
    index_mask = index_mask * 4 + 3;
    index_of = NEW_ARRAY(uint32_t, index_mask);
    for (size_t i = WORDS + 1; i < text->distinct.count; i++) *place_of(text, &text->distinct.items[i]) = i;
}

static void add_token(Text *text, Alphabet alphabet, WordCase announces, const uint8_t *bytes, int length) {
    Token token = {.alphabet = alphabet, .announces = announces, .length = length};
    for (int i = 0; i < length; i++) token.text[i] = alphabet == WORDS && is_upper(bytes[i]) ? bytes[i] + 32 : bytes[i];
    token.id = token_id(&token);
    if (text->distinct.count * 2 > index_mask) grow_index(text);
    uint32_t *place = place_of(text, &token);
    if (!*place) {
        *place = text->distinct.count;
        APPEND(text->distinct, token);
        APPEND(text->counts, 0);
    }
    text->counts.items[*place]++;
    APPEND(text->sequence, *place);
}

// The functions below measure what starts at `at`, within `room` bytes. 0 means no such thing.

static int utf8_length(const uint8_t *at, int room) {
    int length = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : at[0] >= 0xC2 ? 2 : 0;
    if (length > room) return 0;
    for (int i = 1; i < length; i++)
        if ((at[i] & 0xC0) != 0x80) return 0;
    return length;
}

// Lower-case ASCII, and the alphabets from U+00C0 to U+1FFF whatever their case.
static int letters_length(const uint8_t *at, int room) {
    int length = 0;
    while (length < room) {
        uint8_t byte = at[length];
        int letter = is_lower(byte) ? 1 : byte >= 0xC3 && byte <= 0xE1 ? utf8_length(at + length, room - length) : 0;
        if (!letter) break;
        length += letter;
    }
    return length;
}

// A change of case ends a word: "McCoy" is two words, and so is "XMLFile".
static int word_length(const uint8_t *at, int room, WordCase *word_case) {
    int capitals = 0;
    while (capitals < room && is_upper(at[capitals])) capitals++;
    if (capitals > 1) {
        *word_case = UPPER_CASE;
        return capitals > 2 && letters_length(at + capitals, room - capitals) > 1 ? capitals - 1 : capitals;
    }
    *word_case = capitals ? CAPITALIZED : LOWER_CASE;
    // Scripts from U+3000 on leave no spaces, so each character is a word.
    if (room > 0 && at[0] >= 0xE3) return utf8_length(at, room);
    return capitals + letters_length(at + capitals, room - capitals);
}

// "&quot;", and the doubly escaped "&amp;nbsp;".
static int entity_length(const uint8_t *at, int room) {
    int start = room > 5 && !memcmp(at, "&amp;", 5) ? 5 : 1, end = start;
    while (end < room && (is_lower(at[end] | 32) || (end > start && is_digit(at[end])))) end++;
    return end > start && end < room && at[end] == ';' ? end + 1 : start;
}

static int tag_length(const uint8_t *at, int room) {
    for (int end = 1; end < room && at[end] != '<' && at[end] != '\n' && !is_digit(at[end]); end++)
        if (at[end] == '>') return end + 1;
    return 1;
}

static int mark_length(const uint8_t *at, int room) {
    if (at[0] == '&') return entity_length(at, room);
    if (at[0] == '<') return tag_length(at, room);
    if (is_digit(at[0]) || at[0] == '\n' || at[0] == '(' || at[0] == ')') return 1;
    int length = utf8_length(at, room);
    if (length) return length;
    if (room > 2 && memchr("[]{}", at[0], 4)) room = 2; // nested brackets open and close in pairs
    while (length < room && at[length] == at[0]) length++;
    return length;
}

Text tokenize(const uint8_t *input, size_t length) {
    Text text = {};
    for (Alphabet alphabet = MARKS; alphabet <= WORDS; alphabet++) {
        APPEND(text.distinct, (Token){.alphabet = alphabet});
        APPEND(text.counts, 0);
    }
    index_mask = 0;
    for (const uint8_t *at = input, *end = input + length; at < end;) {
        WordCase word_case;
        int space = at[0] == ' ';
        int word = word_length(at + space, at_most(end - at - space, MAX_TOKEN_BYTES), &word_case);
        int mark = word ? space : mark_length(at, at_most(end - at, MAX_TOKEN_BYTES));
        add_token(&text, MARKS, word ? word_case : NO_WORD, at, mark);
        if (word) add_token(&text, WORDS, NO_WORD, at + mark, word);
        at += mark + word;
    }
    free(index_of);
    index_of = nullptr;
    return text;
}
