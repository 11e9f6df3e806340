#include "markup.h"

#include "facts.h"

enum { MAX_NESTING = 16, BRACKET_FACTS = OUTER2 - BRACKET + 1 };
enum { ROUND = 1, ANGLE, SQUARE, LINK, TABLE, TEMPLATE };

// The facts of the brackets around the innermost.
static uint64_t outer[MAX_NESTING][BRACKET_FACTS];
static int nesting;

COMPACT static void open_bracket(int kind) {
    if (nesting == MAX_NESTING) return;
    for (int i = 0; i < BRACKET_FACTS; i++) {
        outer[nesting][i] = facts[BRACKET + i];
        facts[BRACKET + i] = 0;
    }
    nesting++;
    facts[BRACKET] = kind;
    facts[OUTER1] = facts[SHOWN1];
    facts[OUTER2] = facts[SHOWN2];
}

// The sentence goes on from where the bracket interrupted it.
COMPACT static void resume_sentence(void) {
    facts[SHOWN1] = facts[OUTER1];
    facts[SHOWN2] = facts[OUTER2];
}

COMPACT static void close_bracket(void) {
    if (facts[BRACKET] != LINK) resume_sentence();
    nesting--;
    for (int i = 0; i < BRACKET_FACTS; i++) facts[BRACKET + i] = outer[nesting][i];
}

// Closes the innermost bracket if it is of a kind from `first` to `last`.
COMPACT static bool close_if(uint64_t first, uint64_t last) {
    bool closes = facts[BRACKET] >= first && facts[BRACKET] <= last;
    if (closes) close_bracket();
    return closes;
}

COMPACT static void start_field(void) {
    if (facts[BRACKET] == LINK) resume_sentence();
    if (facts[FIELD_NAME]) facts[LAST_FIELD_NAME] = facts[FIELD_NAME];
    facts[FIELD_NAME] = facts[BRACKET_TEXT] = facts[BRACKET_WORDS] = 0;
    facts[FIELD_INDEX]++;
}

COMPACT static void start_line(void) {
    while (close_if(ROUND, LINK)) {}
    if (facts[LINE_START] >> 8 == ('=' | 1 << 8)) facts[SECTION]++;
    facts[LAST_LINE_START] = facts[LINE_START];
    if (facts[LINE_WORD]) facts[LAST_LINE_WORD] = facts[LINE_WORD];
    facts[LINE_START] = facts[LINE_WORD] = facts[LINE_LENGTH] = facts[LINE_SHAPE] = facts[QUOTES] = 0;
    if (!nesting) facts[BRACKET_TEXT] = facts[BRACKET_WORDS] = facts[FIELD_NAME] = facts[FIELD_INDEX] = 0;
    facts[LINE]++;
}

COMPACT static void add_tag(const Token *tag) {
    while (close_if(ROUND, TEMPLATE)) {}
    facts[TAG] = tag->text[1] | tag->text[2] << 8 | tag->text[3] << 16;
    if (facts[TAG] == ('t' | 'i' << 8 | 't' << 16)) {
        facts[PAGE]++;
        facts[SECTION]++;
        facts[HEADING] = 0;
    }
}

COMPACT static void add_word(const Token *word) {
    if (!facts[LINE_WORD]) facts[LINE_WORD] = word->id;
    if (!facts[BRACKET_NAME] && nesting) facts[BRACKET_NAME] = word->id;
    if (facts[LINE_START] >> 8 == ('=' | 1 << 8)) facts[HEADING] = facts[LINE_WORD];
    facts[BRACKET_WORDS] = at_most(facts[BRACKET_WORDS] + 1, 7);
}

COMPACT void markup_add_token(const Token *token) {
    const uint8_t *text = token->text;
    bool doubled = token->length > 1;
    if (!facts[LINE_START]) facts[LINE_START] = (text[0] | 1 << 8) << 8 | token->length;
    facts[LINE_LENGTH] += token->length;
    facts[BRACKET_TEXT] = hash(facts[BRACKET_TEXT], token->id);
    if (token->alphabet == WORDS) return add_word(token);

    switch (text[0]) {
    case '\n': start_line(); break;
    case '<': if (doubled) add_tag(token); break;
    case '(': open_bracket(ROUND); break;
    case '[': open_bracket(SQUARE + doubled); break;
    case '{': open_bracket(TABLE + doubled); break;
    case ')': close_if(ROUND, ROUND); break;
    case ']': close_if(ROUND, ANGLE), close_if(SQUARE, LINK); break;
    case '}': close_if(ROUND, ANGLE), close_if(TABLE, TEMPLATE); break;
    case '|': start_field(); break;
    case '=': facts[FIELD_NAME] = facts[WORD1], facts[BRACKET_TEXT] = 0; break;
    case '-': if (facts[BRACKET] == TABLE && facts[LINE_LENGTH] <= 2) facts[FIELD_INDEX] = 0; break; // a new row
    case '\'': if (doubled) facts[QUOTES] ^= token->length == 5 ? 3 : token->length - 1; break;
    case '&':
        if (text[1] == 'q') facts[QUOTES] ^= 4;
        if (text[1] == 'l') open_bracket(ANGLE);
        if (text[1] == 'g') close_if(ANGLE, ANGLE);
        break;
    }
}
