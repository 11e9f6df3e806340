#include "choice.h"

#include "../block.h"
#include "slots.h"

// A block above LARGE_BLOCK is judged by a sample, as coding it both ways would halve the speed.
enum { LARGE_BLOCK = 96 << 10, SAMPLE_PART = 12, LARGEST_SAMPLE = 96 << 10 };

typedef struct {
    uint8_t method;
    Bytes bytes;
} Coded;

Bytes first_block(Bytes input) {
    if (input.length <= BLOCK_BYTES) return input;
    for (size_t length = BLOCK_BYTES; length > BLOCK_BYTES / 2; length--)
        if (input.start[length - 1] == '\n') return (Bytes){input.start, length};
    return (Bytes){input.start, BLOCK_BYTES};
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

static size_t text_percent(const Lexed *lexed) {
    return (lexed->pieces.bytes + lexed->words.bytes) * 100 / lexed->lines.length;
}

bool suits_fields(const Lexed *lexed) { return text_percent(lexed) <= PROSE_PERCENT; }

static void write_stored(Bytes block) {
    uint32_t header = STORED | block.length << 8;
    write_output(&header, 1 + STORED_LENGTH_BYTES);
    write_output(block.start, block.length);
}

// Whether most lines came before, after the same line. Only LZ is sure to find those, however far back.
static bool repeats_itself(Bytes lines) {
    size_t mark = arena_mark();
    unsigned bits = bit_length(lines.length / 32 | 256);
    uint32_t *seen = allocate(1 << bits, sizeof *seen);
    size_t repeated = 0;
    uint64_t last = 0;
    for (const uint8_t *at = lines.start, *end = at + lines.length; at < end;) {
        Bytes line = first_line(at, end);
        uint64_t own = hash_bytes(line);
        uint64_t pair = hash(last, own);
        uint32_t *slot = &seen[pair >> (64 - bits)];
        repeated += *slot == (uint32_t)pair ? line.length : 0;
        *slot = pair;
        last = own;
        at += line.length;
    }
    arena_release(mark);
    return repeated * 100 > lines.length * REPEATED_PERCENT;
}

// A sample has more new text than its block, which counts against fields. They must win all the same.
static bool sample_prefers_lz(Bytes block) {
    size_t mark = arena_mark();
    const uint8_t *start = block.start + block.length / 2;
    size_t length = at_most(block.length / SAMPLE_PART, LARGEST_SAMPLE);
    const uint8_t *newline = memchr(start, '\n', length);
    Bytes sample = {newline ? newline + 1 : start, length};
    Lexed lexed;
    bool prefers_lz = !lex(sample, &lexed);
    if (!prefers_lz && text_percent(&lexed) > LZ_TOO_PERCENT) {
        size_t as_fields = encode_as_fields(&lexed, sample.length, choose_method(&lexed)).length;
        prefers_lz = encode_as_lz(sample).length * 100 < as_fields * (100 + FIELDS_LEAD_PERCENT);
    }
    arena_release(mark);
    return prefers_lz;
}

static Coded code_block(Bytes block) {
    bool is_large = block.length > LARGE_BLOCK;
    Lexed lexed;
    bool has_fields = !(is_large && sample_prefers_lz(block)) && lex(block, &lexed);
    if (!has_fields) return (Coded){LZ, encode_as_lz(block)};

    bool tries_lz =
        (!is_large && text_percent(&lexed) > LZ_TOO_PERCENT) || !suits_fields(&lexed) || repeats_itself(lexed.lines);
    Coded coded = {.method = choose_method(&lexed)};
    coded.bytes = encode_as_fields(&lexed, block.length, coded.method);
    if (!tries_lz) return coded;
    Bytes as_lz = encode_as_lz(block);
    return as_lz.length <= coded.bytes.length ? (Coded){LZ, as_lz} : coded;
}

void write_block(Bytes block) {
    size_t mark = arena_mark();
    Coded coded = code_block(block);
    // A gain of under 2% is not worth decoding every byte as a literal.
    if (coded.bytes.length >= block.length - block.length / 50 + STORED_LENGTH_BYTES) {
        write_stored(block);
    } else {
        write_output(&coded.method, 1);
        write_output(coded.bytes.start, coded.bytes.length);
    }
    arena_release(mark);
}
