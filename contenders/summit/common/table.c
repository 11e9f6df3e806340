#include "table.h"

#include "history.h"
#include "system.h"
#include "vector.h"

enum { SLOTS_PER_LINE = 4, PLANTED_VOTE = 3, LOCAL_BYTES = (FAST ? 2 : 16) << 20, LOCAL_WALKS = 1 << 15 };

static struct {
    Slot (*lines)[SLOTS_PER_LINE];
    size_t line_count;
} tables[2];

// The walk in progress. The sets of contexts have a bit for each.
static const uint64_t *contexts;
static uint64_t keys[MAX_CONTEXTS], searching, stopped;
static Path requested;
static Slot blanks[MAX_CONTEXTS], *new_slots[MAX_CONTEXTS];
static int new_count;

// Notes that are to become slots once their lines have arrived.
static struct {
    uint64_t key;
    Path leaf;
} seeds[MAX_CONTEXTS];
static int seed_count, seed_depth;

#define FOR_EACH(i, set) ROLLED for (uint64_t rest = set, i; i = _tzcnt_u64(rest), rest; rest &= rest - 1)

COMPACT void table_init(size_t bytes) {
    for (int local = 0; local < 2; local++, bytes = LOCAL_BYTES) {
        tables[local].lines = allocate(bytes);
        tables[local].line_count = bytes / sizeof *tables->lines;
    }
}

static Slot *line_of(uint64_t key) { return tables[key & 1].lines[(key >> 32) * tables[key & 1].line_count >> 32]; }

static uint64_t fetch(uint64_t context, Path node) {
    uint64_t key = (context ^ node * 0x4A8BE9229ED9BA3A) * 0x9E3779B97F4A7C15; // as odd as the context
    __builtin_prefetch(line_of(key));
    return key;
}

// The key's slot. A new key takes the place of the least used one.
static Slot *slot_of(uint64_t key) {
    Slot *line = line_of(key);
    uint16_t check = key >> 16;
    __m256i wanted = _mm256_set1_epi16(check), *halves = (__m256i *)line;
    uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(halves[0], wanted));
    uint64_t high = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(halves[1], wanted));
    uint64_t found = (high << 32 | low) & 0x0001000100010001;
    if (found) return line + __builtin_ctzll(found) / sizeof(Slot);

    // States are numbered in the order in which they are reached, so a low one has seen little.
    unsigned least = ~0u, first = key >> 14;
    for (unsigned i = 0; i < SLOTS_PER_LINE; i++) {
        unsigned way = (first + i) % SLOTS_PER_LINE;
        unsigned rank = (line[way].cells[1].history + 1) / 2 * 16 + i * 4 + way;
        least = rank < least ? rank : least;
    }
    Slot *slot = line + least % SLOTS_PER_LINE;
    _mm_store_si128((__m128i *)slot, _mm_cvtsi32_si128(check));
    return slot;
}

// For a slot that has seen one walk: its first history is ONE_ZERO or ONE_ONE.
static Path *note_in(Slot *slot) { return &slot->notes[2 + (slot->cells[1].history == ONE_ZERO)]; }

static void plant_seeds(void) {
    ROLLED for (int i = 0; i < seed_count; i++) {
        Slot *slot = slot_of(seeds[i].key);
        if (slot->cells[1].history) continue;
        // The turns from the slot down, at the top of a word. Those past the leaf are never read.
        uint32_t turns = seeds[i].leaf << (32 - path_depth(seeds[i].leaf) + seed_depth), cell = 1;
        UNROLLED for (int level = 0; level < LEVELS_PER_SLOT; level++, turns *= 2) {
            int bit = turns >> 31;
            slot->cells[cell] = (Cell){ONE_ZERO + bit, (2 * bit - 1) * PLANTED_VOTE};
            cell = cell * 2 + bit;
        }
        *note_in(slot) = seeds[i].leaf;
    }
    seed_count = 0;
}

void table_start(const uint64_t *hashes, int count, uint64_t page) {
    static uint64_t walks, last_page;
    if (++walks > (page != last_page ? LOCAL_WALKS : 16 * LOCAL_WALKS)) {
        __builtin_memset(tables[1].lines, 0, LOCAL_BYTES);
        walks = 0;
    }
    last_page = page;
    contexts = hashes;
    searching = (1ull << count) - 1;
    stopped = 0;
    table_request(ROOT_PATH);
}

void table_request(Path node) {
    requested = node;
    FOR_EACH(i, searching) keys[i] = fetch(contexts[i], node);
}

void table_find(Slot **slots) {
    plant_seeds();
    FOR_EACH(i, stopped) *(slots[i] = &blanks[i]) = (Slot){};
    uint64_t fresh = 0, noted = 0;
    FOR_EACH(i, searching) {
        uint8_t history = (slots[i] = slot_of(keys[i]))->cells[1].history;
        fresh |= (uint64_t)(history == 0) << i;
        noted |= (uint64_t)(history <= ONE_ONE) << i;
    }
    FOR_EACH(i, fresh) new_slots[new_count++] = slots[i];
    searching ^= fresh;
    stopped |= fresh;

    seed_depth = path_depth(requested) + LEVELS_PER_SLOT;
    FOR_EACH(i, noted ^ fresh) {
        Path *note = note_in(slots[i]), leaf = *note;
        *note = 0;
        seeds[seed_count].key = fetch(contexts[i], path_prefix(leaf, seed_depth));
        seeds[seed_count].leaf = leaf;
        seed_count += path_depth(leaf) > seed_depth;
    }
}

void table_finish(Path leaf) {
    ROLLED while (new_count) *note_in(new_slots[--new_count]) = leaf;
}
