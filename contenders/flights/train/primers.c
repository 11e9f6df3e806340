#include "primers.h"

#include "../common/block.h"
#include "../common/encoder/choice.h"
#include "../common/encoder/slots.h"

enum { MOST_FILES = 200, SKETCH_BITS = 8 * SKETCH_BYTES, LEAST_FIELDS = 1500 };

typedef struct {
    Bytes text;
    uint32_t fields;
    uint32_t shape; // a hash of its pieces
} Line;

typedef struct {
    Bytes bytes;
    Line *lines;
    size_t line_count;
    uint8_t weights[SKETCH_BITS]; // of its pieces, by their bits in a sketch
    uint32_t weight;
    bool grouped;
} File;

static void study(File *file, Bytes bytes) {
    size_t mark = arena_mark();
    Lexed lexed;
    require(lex(bytes, &lexed));
    file->bytes = bytes;
    uint32_t *hashes = allocate(lexed.pieces.count, sizeof *hashes);
    for (uint32_t i = 0; i < lexed.pieces.count; i++) {
        Bytes piece = lexed.pieces.items[i];
        hashes[i] = hash_bytes(piece);
        file->weights[sketch_bit(piece)] = at_most(piece.length, 40) + 4;
    }
    for (int bit = 0; bit < SKETCH_BITS; bit++) file->weight += file->weights[bit];

    const uint8_t *at = bytes.start, *end = bytes.start + bytes.length;
    Line line = {0};
    for (const Token *token = lexed.tokens; token < lexed.tokens + lexed.count; token++) {
        Bytes piece = lexed.pieces.items[token->piece];
        line.fields++;
        line.shape = hash(line.shape, hashes[token->piece]);
        if (!piece.length || piece.start[piece.length - 1] != '\n' || !memchr(at, '\n', end - at)) continue;
        line.text = first_line(at, end);
        at += line.text.length;
        APPEND(file->lines, file->line_count, line);
        line = (Line){0};
    }
    if (file->lines) file->lines = (Line *)keep((Bytes){(uint8_t *)file->lines, file->line_count * sizeof(Line)}).start;
    arena_release(mark);
}

// Whether two files have most of their pieces in common.
static bool are_alike(const File *a, const File *b) {
    uint32_t shared = 0;
    for (int bit = 0; bit < SKETCH_BITS; bit++) shared += at_most(a->weights[bit], b->weights[bit]);
    return shared * 100 >= at_least(a->weight, b->weight) * (uint64_t)GROUP_PERCENT;
}

// The group's lines in order, but at most `cap` of each shape, so that rare ones get room too. Stops at
// `most_fields`, and returns whether it got through. `text` may be NULL.
static bool pick_lines(File **group, size_t count, uint32_t cap, size_t most_fields, uint8_t *text, size_t *length) {
    static uint32_t taken[1 << 16];
    memset(taken, 0, sizeof taken);
    size_t fields = 0;
    *length = 0;
    for (size_t i = 0; i < count; i++)
        for (const Line *line = group[i]->lines; line < group[i]->lines + group[i]->line_count; line++) {
            if (taken[line->shape % COUNT_OF(taken)]++ >= cap) continue;
            fields += line->fields;
            if (fields > most_fields || *length + line->text.length > BLOCK_BYTES / 4) return false;
            if (text) memcpy(text + *length, line->text.start, line->text.length);
            *length += line->text.length;
        }
    return true;
}

// Returns the bytes that it adds to the model.
static size_t add_primer(File **group, size_t count, size_t room) {
    // Decoding a primer should take less time than decoding one of its files.
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) bytes += group[i]->bytes.length;
    size_t most_fields = at_most(at_least(bytes / count / BYTES_PER_PRIMER_FIELD, LEAST_FIELDS), PRIMER_FIELDS);

    static uint8_t text[BLOCK_BYTES / 4];
    size_t length;
    uint32_t cap = 1;
    while (cap < most_fields && pick_lines(group, count, cap + cap / 8 + 1, most_fields, NULL, &length))
        cap += cap / 8 + 1;
    pick_lines(group, count, cap, most_fields, text, &length);

    size_t mark = arena_mark();
    Lexed lexed;
    size_t size = 0;
    if (lex((Bytes){text, length}, &lexed)) {
        uint8_t *sketch = allocate(SKETCH_BYTES, 1);
        for (uint32_t i = 0; i < lexed.pieces.count; i++) {
            unsigned bit = sketch_bit(lexed.pieces.items[i]);
            sketch[bit / 8] |= 1 << bit % 8;
        }
        Primer primer = {keep((Bytes){sketch, SKETCH_BYTES}), keep(encode_as_fields(&lexed, length, FIELDS))};
        if (SKETCH_BYTES + primer.block.length <= room) {
            model.primers[model.primer_count++] = primer;
            size = SKETCH_BYTES + primer.block.length;
        }
    }
    arena_release(mark);
    return size;
}

// The ungrouped files that are like `centre`, itself first.
static size_t gather(File *files, size_t count, File *centre, File **group) {
    size_t size = 0;
    group[size++] = centre;
    for (File *file = files; file < files + count; file++)
        if (file != centre && !file->grouped && are_alike(centre, file)) group[size++] = file;
    return size;
}

void build_primers(Samples samples) {
    static File files[MOST_FILES];
    size_t count = at_most(samples.count, MOST_FILES);
    for (size_t i = 0; i < count; i++) study(&files[i], samples.items[i * samples.count / count]);

    size_t room = PRIMERS_BYTES;
    while (model.primer_count < MAX_PRIMERS) {
        File *group[MOST_FILES], *centre = NULL;
        size_t largest = 0;
        for (File *file = files; file < files + count; file++) {
            size_t size = file->grouped ? 0 : gather(files, count, file, group);
            if (size <= largest) continue;
            largest = size;
            centre = file;
        }
        if (!centre) return;
        gather(files, count, centre, group);
        for (size_t i = 0; i < largest; i++) group[i]->grouped = true;
        room -= add_primer(group, largest, room);
    }
}
