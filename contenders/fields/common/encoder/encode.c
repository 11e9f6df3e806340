#include "encode.h"

#include "../block.h"
#include "lz_parser.h"
#include "planner.h"

Bytes first_block(Bytes input) {
    if (input.length <= BLOCK_BYTES) return input;
    for (size_t length = BLOCK_BYTES; length > BLOCK_BYTES / 2; length--)
        if (input.start[length - 1] == '\n') return (Bytes){input.start, length};
    return (Bytes){input.start, BLOCK_BYTES};
}

Bytes encode_as_lz(Bytes block) {
    prepare_for(LZ);
    start_encoding();
    code_size(block.length);
    memcpy(window + lz.length, block.start, block.length);
    lz_encode(block.length);
    return finish_encoding();
}

static Bytes bytes_of(String string) { return (Bytes){window + string.start, string.length}; }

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
    Strings pieces = {0}, words = {0};
    for (uint32_t i = 0; i < lexicon.piece_count; i++) intern(&pieces, bytes_of(lexicon.pieces[i].text));
    for (uint32_t i = 0; i < lexicon.word_count; i++) intern(&words, bytes_of(lexicon.words[i]));
    size_t end = lz.length;
    uint32_t *piece_numbers = number_strings(&lexed->pieces, &pieces, &end);
    uint32_t *word_numbers = number_strings(&lexed->words, &words, &end);
    for (Token *token = lexed->tokens; token < lexed->tokens + lexed->count; token++) {
        token->piece = piece_numbers[token->piece];
        if (token->form.kind == WORD) token->number = word_numbers[token->number];
    }
    FieldsHeader header = {.text_length = end - lz.length, .piece_count = pieces.count - lexicon.piece_count};
    lexicon_add(lz.length, end, header.piece_count);
    free(piece_numbers);
    free(word_numbers);
    strings_free(&pieces);
    strings_free(&words);
    return header;
}

Bytes encode_as_fields(Lexed *lexed, size_t block_length, unsigned method) {
    prepare_for(method);
    FieldsHeader header = extend_lexicon(lexed);
    header.length = lexed->lines.length;
    header.end_was_added = lexed->lines.length > block_length;

    SeriesList list = sort_into_series(lexed->tokens, lexed->count);
    for (uint32_t i = 0; i < list.count; i++) unify_forms(lexed->tokens, &list.items[i]);
    Plan *storage = allocate(list.count, sizeof *storage);
    const Plan **plans = allocate(list.count, sizeof *plans);
    choose_plans(lexed, &list, storage, plans);

    start_encoding();
    code_fields_header(header);
    lz_encode(header.text_length);
    encode_lines(lexed->tokens, lexed->count, plans, !lexed->is_table);
    free(plans);
    free(storage);
    series_free(&list);
    return finish_encoding();
}

// The method whose primer has most of the block's text, less a little for the time that its size takes.
static unsigned choose_method(const Lexed *lexed) {
    int64_t scores[MAX_PRIMERS] = {0};
    for (uint32_t i = 0; i < lexed->pieces.count; i++) {
        Bytes piece = lexed->pieces.items[i];
        unsigned bit = sketch_bit(piece);
        for (unsigned p = 0; p < model.primer_count; p++)
            if (model.primers[p].sketch.start[bit / 8] >> bit % 8 & 1) scores[p] += at_most(piece.length, 40) + 4;
    }
    unsigned method = FIELDS;
    int64_t best = 0;
    for (unsigned p = 0; p < model.primer_count; p++) {
        int64_t score = scores[p] * 1024 - (int64_t)model.primers[p].block.length;
        if (score <= best) continue;
        best = score;
        method = FIELDS + 1 + p;
    }
    return method;
}

static size_t text_percent(const Lexed *lexed) { return (lexed->pieces.bytes + lexed->words.bytes) * 100 / lexed->lines.length; }

bool suits_fields(const Lexed *lexed) { return text_percent(lexed) <= LZ_ONLY_PERCENT; }

static void write_stored(Bytes block) {
    uint32_t header = STORED | block.length << 8;
    write_output(&header, 1 + STORED_LENGTH_BYTES);
    write_output(block.start, block.length);
}

void write_block(Bytes block) {
    enum { SMALL_BLOCK = 16 << 10 }; // here both are quick, and a primer may know the text
    Lexed lexed;
    Bytes best = {0};
    uint8_t method = LZ;
    bool tries_lz = true;
    if (lex(block, &lexed) && (suits_fields(&lexed) || block.length < SMALL_BLOCK)) {
        method = choose_method(&lexed);
        best = encode_as_fields(&lexed, block.length, method);
        tries_lz = text_percent(&lexed) > LZ_TOO_PERCENT;
    }
    lexed_free(&lexed);
    if (tries_lz) {
        Bytes coded = encode_as_lz(block);
        bool wins = !best.start || coded.length <= best.length;
        free((void *)(wins ? best.start : coded.start));
        if (wins) {
            best = coded;
            method = LZ;
        }
    }
    // A gain of under 2% is not worth decoding every byte as a literal.
    if (best.length >= block.length - block.length / 50 + STORED_LENGTH_BYTES) {
        write_stored(block);
    } else {
        write_output(&method, 1);
        write_output(best.start, best.length);
    }
    free((void *)best.start);
}
