#include "lexer.h"

#include "scan.h"
#include "slots.h"

typedef struct {
    Lexed *lexed;
    const uint8_t *piece_start; // where the last value ended
} Lexer;

static void emit(Lexer *lexer, const uint8_t *start, const uint8_t *end, Token token) {
    Lexed *lexed = lexer->lexed;
    token.piece = intern(&lexed->pieces, (Bytes){lexer->piece_start, start - lexer->piece_start});
    APPEND(lexed->tokens, lexed->count, token);
    lexer->piece_start = end;
}

static void emit_word(Lexer *lexer, const uint8_t *start, const uint8_t *end) {
    uint32_t word = intern(&lexer->lexed->words, (Bytes){start, end - start});
    emit(lexer, start, end, (Token){.number = word, .form.kind = WORD});
}

static bool is_alphanumeric(uint8_t byte) { return is_digit(byte) || is_letter(byte); }
static bool is_hex_letter(uint8_t byte) { return (byte | 32u) - 'a' < 6; }

// The end of a hash or an address that starts here, or NULL. Its digits are no numbers.
static const uint8_t *scan_hex(const uint8_t *start) {
    enum { SHORTEST = 7 };
    bool prefixed = start[0] == '0' && start[1] == 'x';
    const uint8_t *at = start + 2 * prefixed;
    size_t digits = 0, letters = 0;
    for (; is_digit(*at) || is_hex_letter(*at); at++) {
        digits += is_digit(*at);
        letters += !is_digit(*at);
    }
    if (is_letter(*at)) return NULL;
    return prefixed || (digits && letters && digits + letters >= SHORTEST) ? at : NULL;
}

// Finds the values in the fixed text before `end`.
static void lex_text(Lexer *lexer, const uint8_t *end) {
    for (const uint8_t *at = lexer->piece_start; at < end;) {
        bool begins = !is_alphanumeric(at[-1]);
        const uint8_t *after = begins && (is_digit(*at) || is_hex_letter(*at)) ? scan_hex(at) : NULL;
        if (after && after <= end) {
            emit_word(lexer, at, after);
            at = after;
            continue;
        }
        bool is_sign = *at == '-' && begins && at[-1] != '-' && is_digit(at[1]);
        if (!is_digit(*at) && !is_sign) {
            at++;
            continue;
        }
        Token token;
        after = scan_time(at, &token);
        if (!after || after > end) after = scan_number(at, &token);
        if (after && after <= end) {
            emit(lexer, at, after, token);
        } else if (is_sign) {
            after = at + 1;
        } else {
            for (after = at; after < end && is_digit(*after);) after++;
            emit_word(lexer, at, after);
        }
        at = after;
    }
}

static bool has_digit(Bytes text) {
    for (size_t i = 0; i < text.length; i++)
        if (is_digit(text.start[i])) return true;
    return false;
}

static void lex_slot(Lexer *lexer, const Survey *survey, const Slot *slot) {
    const uint8_t *start = slot->text.start, *end = start + slot->text.length;
    if (!survey->delimiter && !slot->is_one_value) return;
    Token token;
    bool is_whole = scan_number(start, &token) == end;
    if (!is_whole) {
        const uint8_t *time_end = scan_time(start, &token);
        is_whole = time_end == end;
        if (!is_whole && (time_end || (has_digit(slot->text) && !slot->is_one_value))) return;
    }
    lex_text(lexer, start);
    if (is_whole)
        emit(lexer, start, end, token);
    else
        emit_word(lexer, start, end);
}

static void lex_line(Lexer *lexer, const Survey *survey, Bytes line) {
    const uint8_t *end = line.start + line.length;
    SlotReader reader = read_slots(line);
    for (Slot slot; next_slot(&reader, survey, &slot);) lex_slot(lexer, survey, &slot);
    lex_text(lexer, end - 1);
    emit(lexer, end, end, (Token){0});
}

bool lex(Bytes block, Lexed *lexed) {
    *lexed = (Lexed){0};
    if (!block.length || memchr(block.start, 0, block.length)) return false; // a zero ends a string

    // With a newline on both sides, the scanners need no bounds.
    uint8_t *copy = allocate(block.length + 2, 1);
    copy[0] = '\n';
    memcpy(copy + 1, block.start, block.length);
    copy[block.length + 1] = '\n';
    lexed->lines = (Bytes){copy + 1, block.length + (block.start[block.length - 1] != '\n')};

    Survey survey = survey_lines(lexed->lines);
    Lexer lexer = {lexed, lexed->lines.start};
    const uint8_t *end = lexed->lines.start + lexed->lines.length;
    while (lexer.piece_start < end) lex_line(&lexer, &survey, first_line(lexer.piece_start, end));
    // The other half is the primer's.
    return lexed->pieces.count + lexed->words.count < MAX_STRINGS / 2;
}
