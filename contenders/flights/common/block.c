#include "block.h"

#include "lines.h"
#include "lz.h"
#include "model.h"
#include "output.h"
#include "runs.h"

FieldsHeader code_fields_header(FieldsHeader header) {
    header.token_count = code_size(header.token_count);
    header.in_runs = code_bits(&stream, 1, header.in_runs);
    header.end_was_added = code_bits(&stream, 1, header.end_was_added);
    header.text_length = code_size(header.text_length);
    header.piece_count = code_bits(&stream, bit_length(header.text_length), header.piece_count);
    return header;
}

static Bytes decode_fields(Bytes coded, bool write) {
    start_decoding(coded);
    FieldsHeader header = code_fields_header((FieldsHeader){0});
    require(header.token_count <= BLOCK_BYTES + 1);
    size_t start = lz.length;
    lz_decode(header.text_length);
    lexicon_add(start, lz.length, header.piece_count);
    uint8_t *to = write ? start_output() : NULL;
    to = header.in_runs ? decode_runs(header.token_count, to) : decode_lines(header.token_count, to);
    if (write) finish_output(to, header.end_was_added);
    return finish_decoding();
}

static Bytes decode_lz(Bytes coded) {
    start_decoding(coded);
    size_t start = lz.length;
    lz_decode(code_size(0));
    write_output(window + start, lz.length - start);
    return finish_decoding();
}

static Bytes copy_stored(Bytes stored) {
    uint32_t length = 0;
    require(stored.length >= STORED_LENGTH_BYTES);
    memcpy(&length, stored.start, STORED_LENGTH_BYTES);
    size_t end = STORED_LENGTH_BYTES + length;
    require(end <= stored.length);
    write_output(stored.start + STORED_LENGTH_BYTES, length);
    return (Bytes){stored.start + end, stored.length - end};
}

void prepare_for(unsigned method) {
    require(method <= FIELDS + model.primer_count);
    lz_reset(model.dictionary, model.lz_chances);
    if (method >= FIELDS) lines_reset();
    if (method > FIELDS) decode_fields(model.primers[method - FIELDS - 1].block, false);
}

Bytes decode_block(Bytes archive) {
    unsigned method = archive.start[0];
    Bytes rest = {archive.start + 1, archive.length - 1};
    if (method == STORED) return copy_stored(rest);
    size_t mark = arena_mark();
    prepare_for(method);
    rest = method == LZ ? decode_lz(rest) : decode_fields(rest, true);
    arena_release(mark);
    return rest;
}
