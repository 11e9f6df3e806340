// A context mixer. Each of seven contexts remembers how often a 1 followed it, and a small
// neural network, the mixer, learns how far to trust each of them.
#include "model.h"

#include <string.h>

#include "system.h"

// Settings to play with: arh try -D LEARNING_RATE=0.01
#ifndef LEARNING_RATE
#define LEARNING_RATE 0.005 // of the mixer
#endif
#ifndef TABLE_BITS
#define TABLE_BITS 24 // at most 2^TABLE_BITS slots of 32 bytes
#endif
#ifndef COUNT_LIMIT
#define COUNT_LIMIT 15 // 1 to 15; a lower limit forgets faster
#endif

enum { CONTEXTS = 7, INPUTS = CONTEXTS + 1, WEIGHT_SETS = 256 * 8 };

// `arh tune` searches each constant that has a range, on its own line or by its name.
// tune LEARNING_RATE 0.0005..0.05
// tune COUNT_LIMIT 1..15
#define FIRST_WEIGHT 0.3f // the mixer's trust in an input, at first; tune 0.05..0.6
#define BIAS 0.3f         // the mixer's constant input; tune 0.0..1.0
#define CAUTION 1.5       // more makes a new counter move less; tune 1.1..3.0

// A 12-bit chance of a 1, above a 4-bit count of the bits seen.
typedef uint16_t Counter;
enum { FRESH_COUNTER = 2048 << 4 };

// One context's counters for half a byte, so that four bits cost one cache miss.
typedef struct {
    uint16_t check; // tells apart the contexts that hash to this place
    Counter counters[15];
} Slot;

typedef float Vector __attribute__((vector_size(INPUTS * sizeof(float)))); // one AVX2 register

static Slot *table;
static size_t slot_count;
static Slot *slots[CONTEXTS];
static uint64_t contexts[CONTEXTS];

static uint64_t history;   // the last eight bytes, newest lowest
static uint64_t word;      // a hash of the letters of the current word
static unsigned partial;   // a 1, then the bits of this byte so far
static unsigned node;      // a 1, then the bits of this half byte so far
static unsigned bit_index; // 0 to 7

static Vector weight_sets[WEIGHT_SETS], *weights, inputs;
static float prediction;

// The mixer works on log-odds: stretch(p) = ln(p / (1 - p)), and squash is its inverse.
enum { SQUASH_STEPS = 4096, STEPS_PER_UNIT = 192 };
static float stretch_table[4096], squash_table[SQUASH_STEPS];

// Plain arithmetic, because libm's exp and log would make the decompressor larger.
static void init_logistic_tables(void) {
    const double growth = 1 + 1.0 / (STEPS_PER_UNIT - 0.5); // e^(1 / STEPS_PER_UNIT)
    double odds = 1;
    int filled = 0;
    for (int i = 0; i < SQUASH_STEPS / 2; i++) odds /= growth;
    for (int i = 0; i < SQUASH_STEPS; i++, odds *= growth) {
        squash_table[i] = odds / (1 + odds);
        while (filled + 0.5f <= squash_table[i] * 4096)
            stretch_table[filled++] = (float)(i - SQUASH_STEPS / 2) / STEPS_PER_UNIT;
    }
}

static float squash(float log_odds) {
    int step = (int)(log_odds * STEPS_PER_UNIT + SQUASH_STEPS / 2);
    return squash_table[step < 0 ? 0 : step >= SQUASH_STEPS ? SQUASH_STEPS - 1 : step];
}

static uint64_t hash(uint64_t a, uint64_t b) {
    uint64_t mixed = (a * 0x9E3779B97F4A7C15 + b + 1) * 0xD1342543DE82EF95;
    return mixed ^ mixed >> 32;
}

static unsigned count_of(Counter counter) { return counter & 15; }

// Moves toward the bit by 1 / (count + CAUTION): quickly at first, then steadily.
static int step_table[16];

static Counter counter_update(Counter counter, int bit) {
    int count = count_of(counter), chance = counter >> 4;
    chance += ((bit * 4095 - chance) * step_table[count] + 32768) >> 16;
    return chance << 4 | (count + (count < COUNT_LIMIT));
}

// A context may live in either slot of a cache line. A new one evicts the less used.
static Slot *find_slot(uint64_t key) {
    size_t index = key & (slot_count - 1);
    Slot *first = &table[index], *second = &table[index ^ 1];
    uint16_t check = key >> 48 | 1; // 0 marks an empty slot
    Slot *slot = first->check == check ? first : second;
    if (slot->check == check) return slot;
    slot = count_of(first->counters[0]) <= count_of(second->counters[0]) ? first : second;
    slot->check = check;
    for (int i = 0; i < 15; i++) slot->counters[i] = FRESH_COUNTER;
    return slot;
}

static void start_half_byte(void) {
    uint64_t keys[CONTEXTS];
    // Ask for every line before using any, so that the cache misses overlap.
    for (int i = 0; i < CONTEXTS; i++) {
        keys[i] = hash(contexts[i], partial * CONTEXTS + i);
        __builtin_prefetch(&table[keys[i] & (slot_count - 1)]);
    }
    for (int i = 0; i < CONTEXTS; i++) slots[i] = find_slot(keys[i]);
    node = 1;
}

static uint64_t last_bytes(int order) { return history & ((1ull << 8 * order) - 1); }

static void start_byte(uint8_t previous) {
    uint8_t lower = previous | 32;
    history = history << 8 | previous;
    word = lower >= 'a' && lower <= 'z' ? hash(word, lower) : 0;
    const uint64_t next[CONTEXTS] = {
        last_bytes(0), last_bytes(1), last_bytes(2), last_bytes(3), last_bytes(4), last_bytes(6), word,
    };
    memcpy(contexts, next, sizeof contexts);
    partial = 1;
    bit_index = 0;
}

void model_init(size_t input_length) {
    // A small input gets a small table, which is quicker to set up.
    slot_count = 2;
    while (slot_count < (size_t)1 << TABLE_BITS && slot_count / 2 < input_length) slot_count *= 2;
    table = allocate(slot_count * sizeof(Slot));
    init_logistic_tables();
    for (int count = 0; count < 16; count++) step_table[count] = 65536 / (count + CAUTION);
    for (int i = 0; i < WEIGHT_SETS; i++) weight_sets[i] += FIRST_WEIGHT;
    start_byte(0);
    start_half_byte();
}

uint32_t model_predict(void) {
    Vector stretched = (Vector){} + BIAS; // the last input stays constant
    for (int i = 0; i < CONTEXTS; i++) stretched[i] = stretch_table[slots[i]->counters[node - 1] >> 4];
    inputs = stretched;
    weights = &weight_sets[last_bytes(1) * 8 + bit_index];
    Vector v = *weights * inputs;
    prediction = squash(((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7])));
    return (uint32_t)(prediction * 65536);
}

void model_update(int bit) {
    *weights += inputs * ((bit - prediction) * (float)LEARNING_RATE);
    for (int i = 0; i < CONTEXTS; i++) {
        Counter *counter = &slots[i]->counters[node - 1];
        *counter = counter_update(*counter, bit);
    }
    partial = partial * 2 + bit;
    node = node * 2 + bit;
    if (++bit_index == 8) start_byte(partial & 255);
    if (bit_index % 4 == 0) start_half_byte();
}
