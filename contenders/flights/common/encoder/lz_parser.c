// A lazy parser: it takes the copy that saves most bits, unless the next byte has a better one.
#include "lz_parser.h"

enum { ROW = 16, POSITION_BITS = 23, POSITION_MASK = (1 << POSITION_BITS) - 1, HASHED_BYTES = 5, MAX_ROW_BITS = 17 };
enum { LONG_ENOUGH = 96, MISSES_PER_STRIDE = 128 };

// The latest positions with one hash, newest first, in one cache line. Their spare bits hold more of the
// hash, so that most false leads are dropped without a look at the window.
typedef struct {
    uint32_t entries[ROW];
} Row;

typedef struct {
    Row *rows;
    unsigned row_bits;
    size_t indexed; // all positions before this one are in the rows
    size_t end;
} Finder;

typedef struct {
    uint32_t length, distance;
    int gain; // in bits
} Copy;

static uint64_t hash_at(size_t position) {
    return (load64(window + position) << (64 - 8 * HASHED_BYTES)) * 0x9F3B61C5A8D74E2B;
}
static Row *row_of(const Finder *finder, uint64_t hashed) { return &finder->rows[hashed >> (64 - finder->row_bits)]; }
static uint32_t tag_of(uint64_t hashed) { return (uint32_t)(hashed >> 36) << POSITION_BITS; }

static void index_up_to(Finder *finder, size_t position) {
    for (; finder->indexed < position; finder->indexed++) {
        __builtin_prefetch(row_of(finder, hash_at(finder->indexed + 8)));
        uint64_t hashed = hash_at(finder->indexed);
        Row *row = row_of(finder, hashed);
        Row old = *row;
        memcpy(row->entries + 1, old.entries, (ROW - 1) * sizeof *old.entries);
        row->entries[0] = tag_of(hashed) | finder->indexed;
    }
}

static void consider(Copy *best, size_t position, size_t end, uint32_t distance, int distance_bits) {
    const uint8_t *here = window + position, *there = here - distance;
    size_t length = 0, most = end - position;
    uint64_t difference = 0;
    while (length < most && !(difference = load64(here + length) ^ load64(there + length))) length += 8;
    if (difference) length += __builtin_ctzll(difference) / 8;
    length = at_most(length, most);
    int gain = (int)length * LZ_LITERAL_BITS - distance_bits - LZ_COPY_BITS;
    if (length >= MIN_COPY && gain > best->gain) *best = (Copy){length, distance, gain};
}

static Copy best_copy(Finder *finder, size_t position) {
    index_up_to(finder, position);
    Copy best = {0};
    for (int i = 0; i < RECENT_DISTANCES; i++) consider(&best, position, finder->end, lz.recent[i], i);
    uint64_t hashed = hash_at(position);
    const Row *row = row_of(finder, hashed);
    unsigned leads = 0;
    for (int i = 0; i < ROW; i++) leads |= (unsigned)((row->entries[i] ^ tag_of(hashed)) <= POSITION_MASK) << i;
    for (; leads && best.length < LONG_ENOUGH; leads &= leads - 1) {
        uint32_t distance = position - (row->entries[__builtin_ctz(leads)] & POSITION_MASK);
        // A farther copy must be longer to be better.
        if (window[position + best.length] != window[position + best.length - distance]) continue;
        consider(&best, position, finder->end, distance, bit_length(distance) + 1);
    }
    return best;
}

void lz_encode(size_t length) {
    if (!length) return;
    Finder finder = {.indexed = 1, .end = lz.length + length};
    finder.row_bits = at_most(bit_length(finder.end / ROW | 15), MAX_ROW_BITS);
    size_t mark = arena_mark();
    allocate(-mark % sizeof(Row), 1); // aligns the rows
    finder.rows = allocate(1 << finder.row_bits, sizeof(Row));
    for (size_t position = lz.length; position < finder.end;) {
        Copy copy = best_copy(&finder, position);
        if (!copy.length) {
            position += 1 + (position - lz.length) / MISSES_PER_STRIDE; // hurries through noise
            continue;
        }
        while (copy.length < LONG_ENOUGH && position + 1 < finder.end) {
            Copy later = best_copy(&finder, position + 1);
            if (later.gain <= copy.gain) break;
            copy = later;
            position++;
        }
        for (; position > lz.length && position > copy.distance; position--, copy.length++)
            if (window[position - 1] != window[position - 1 - copy.distance]) break;
        lz_encode_step((LzStep){position - lz.length, copy.length, copy.distance}, finder.end);
        position = at_least(lz.length, finder.indexed);
    }
    if (lz.length < finder.end) lz_encode_step((LzStep){finder.end - lz.length, 0, 0}, finder.end);
    arena_release(mark);
}
