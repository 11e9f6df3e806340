#include "lines.h"

#include "history.h"
#include "output.h"
#include "pieces.h"

static History *history; // made when first needed, as it is large

void lines_reset(void) {
    shared = (Shared){0};
    lexicon = (Lexicon){0};
    learned = new_memory();
    path = allocate(1, sizeof *path);
    path->column = &path->start;
    history = NULL;
    columns_reset();
}

static void start_pass(void) {
    shared.pass++;
    if (!history) history = new_history();
    history->match = 0;
}

INLINE Token code_token(Token token, const Plan *plan) {
    const Field *match = &history->fields[history->match];
    uint32_t matched = history->match ? match->piece : NO_PIECE;
    unsigned trust = match_trust(history);
    token.piece = code_piece(token.piece, matched, trust);
    if (!path->walk.within_line) {
        history_add(history, (Field){path->last_shape, 0, token.piece}, false);
        return token;
    }

    Column *column = path->column;
    code_plan(column, plan);
    token.form = code_form(column, token.form);
    bool is_time = token.form.kind == TIME;
    bool has_match = matched == token.piece && !is_time;
    Setting setting = {&history->fields[history->count], has_match ? match : NULL, has_match ? trust : 0,
                       token.form.kind == WORD, lexicon.words_used};
    uint64_t last = column->values.last;
    token.number = code_value(&learned, &column->values, &setting, token.number);
    if (token.form.noisy) token.noise = code_noise(column, token.number, token.noise);
    lexicon.words_used += setting.is_word && token.number == lexicon.words_used;

    uint64_t change = token.number - last;
    history_add(history, (Field){token.number, (int32_t)change, token.piece}, is_time);
    path->clue = setting.is_word ? token.number : is_time ? (bit_length(change) + 1) / 4 : 0;
    return token;
}

void encode_lines(const Token *tokens, size_t count, const Plan *const *plans) {
    start_pass();
    for (size_t i = 0; i < count; i++) code_token(tokens[i], plans[tokens[i].column]);
}

uint8_t *decode_lines(size_t count, uint8_t *to) {
    start_pass();
    while (count--) {
        Token token = code_token((Token){0}, NULL);
        if (!to) continue;
        to = put_text(to, text_of(lexicon.pieces[token.piece].text));
        if (path->walk.within_line) to = put_value(to, (Style){token.form, token.noise}, token.number);
    }
    return to;
}
