#include "encode.h"

#include "../block.h"
#include "../lines.h"
#include "../output.h"
#include "lz_parser.h"
#include "planner.h"
#include "run_finder.h"

Bytes encode_as_lz(Bytes block) {
    prepare_for(LZ);
    start_encoding();
    code_size(block.length);
    lz_make_room(block.length);
    memcpy(window + lz.length, block.start, block.length);
    lz_encode(block.length);
    return finish_encoding();
}

// Gives the block's strings their numbers in the lexicon, and appends those that are new to the window.
static uint32_t *number_strings(const Strings *own, Strings *known, size_t *end) {
    uint32_t *numbers = allocate(own->count, sizeof *numbers);
    for (uint32_t i = 0; i < own->count; i++) {
        uint32_t count = known->count;
        Bytes string = own->items[i];
        numbers[i] = intern(known, string);
        if (numbers[i] < count) continue;
        memcpy(window + *end, string.start, string.length);
        *end += string.length;
        window[(*end)++] = 0;
    }
    return numbers;
}

// Adds the block's strings to those of the primer.
static FieldsHeader extend_lexicon(Lexed *lexed) {
    lz_make_room(lexed->pieces.bytes + lexed->words.bytes);
    Strings pieces = {0}, words = {0};
    for (uint32_t i = 0; i < lexicon.piece_count; i++) intern(&pieces, text_of(lexicon.pieces[i].text));
    for (uint32_t i = 0; i < lexicon.word_count; i++) intern(&words, text_of(lexicon.words[i]));
    size_t end = lz.length;
    uint32_t *piece_numbers = number_strings(&lexed->pieces, &pieces, &end);
    uint32_t *word_numbers = number_strings(&lexed->words, &words, &end);
    for (Token *token = lexed->tokens; token < lexed->tokens + lexed->count; token++) {
        token->piece = piece_numbers[token->piece];
        if (token->form.kind == WORD) token->number = word_numbers[token->number];
    }
    FieldsHeader header = {.text_length = end - lz.length, .piece_count = pieces.count - lexicon.piece_count};
    lexicon_add(lz.length, end, header.piece_count);
    return header;
}

Bytes encode_as_fields(Lexed *lexed, size_t block_length, unsigned method) {
    prepare_for(method);
    Runs runs = find_runs(lexed);
    FieldsHeader header = extend_lexicon(lexed);
    header.token_count = lexed->count;
    header.in_runs = runs.count > 0;
    header.end_was_added = lexed->lines.length > block_length;

    SeriesList list = sort_into_series(lexed->tokens, lexed->count);
    for (uint32_t i = 0; i < list.count; i++) unify_forms(lexed->tokens, &list.items[i]);
    const Plan **plans = choose_plans(lexed, &list, header.in_runs);

    start_encoding();
    code_fields_header(header);
    lz_encode(header.text_length);
    if (header.in_runs)
        encode_runs(lexed->tokens, runs.items, runs.count, plans);
    else
        encode_lines(lexed->tokens, lexed->count, plans);
    return finish_encoding();
}
