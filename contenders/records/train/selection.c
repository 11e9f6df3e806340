// Chooses the dictionary's values. A value is worth its grams (short runs of symbols) that many records
// have and no chosen value has yet.
#include <string.h>

#include "../common/evidence.h"
#include "../common/system.h"
#include "train.h"

#define GRAM 6           /* tune 4..8 */
#define LONE_WORTH 2     /* tune 0..10 */
#define VALUE_COST 24    /* tune 0..100 */
#define COVERED_COST 2   /* tune 1..8 */

enum { GRAM_BITS = 22, NEW_COST = 8, SHARED_WORTH = 10, MAX_VALUE = 400 };

typedef struct {
    uint32_t records, last_record; // how many records have it, and the last of those, counted from 1
    bool covered;
} Gram;

// A value with the phrases on both sides of it, or a piece of a long one.
typedef struct {
    Bytes text;
    uint32_t origin;
    bool chosen;
    float merit; // as last worked out; it falls as others are chosen
} Value;

static Gram *grams;

static Gram *gram_at(const uint8_t *text) {
    uint64_t symbols = 0;
    memcpy(&symbols, text, GRAM);
    return &grams[symbols * 0x9E3779B97F4A7C15 >> (64 - GRAM_BITS)];
}

static void count_grams(Bytes text, uint32_t number) {
    for (size_t at = 0; at + GRAM <= text.length; at++) {
        Gram *gram = gram_at(text.data + at);
        gram->records += gram->last_record != number;
        gram->last_record = number;
    }
}

static size_t split_values(Bytes text, uint32_t origin, Value *values) {
    size_t count = 0, start = 0;
    for (size_t at = 1; at < text.length; at++) {
        bool ends_value = is_phrase(text.data[at]);
        if (at + 1 - start < GRAM || (!ends_value && at - start < MAX_VALUE)) continue;
        values[count++] = (Value){{text.data + start, at + 1 - start}, origin, false, 1e9f};
        start = at;
    }
    return count;
}

static bool has_digit(const uint8_t *gram) {
    for (int i = 0; i < GRAM; i++)
        if (gram[i] >= '0' && gram[i] <= '9') return true;
    return false;
}

// Worth over cost. Text that the dictionary has already packs well, so it costs less.
static float merit_of(Bytes text) {
    float worth = 0, cost = VALUE_COST;
    for (size_t at = 0; at + GRAM <= text.length; at++) {
        const Gram *gram = gram_at(text.data + at);
        cost += gram->covered ? COVERED_COST : NEW_COST;
        if (gram->covered) continue;
        if (gram->records > 1)
            worth += SHARED_WORTH * __builtin_sqrtf(gram->records - 1);
        else if (!has_digit(text.data + at)) // a word may come again, but a serial number will not
            worth += LONE_WORTH;
    }
    return worth / cost;
}

size_t select_values(Records records, size_t room, uint32_t *origins) {
    grams = allocate(sizeof *grams << GRAM_BITS);
    size_t total = 0, count = 0;
    for (size_t i = 0; i < records.count; i++) total += records.items[i].length;
    Value *values = allocate((total / (GRAM - 1) + 1) * sizeof *values);
    for (size_t i = 0; i < records.count; i++) {
        count_grams(records.items[i], i + 1);
        count += split_values(records.items[i], i, values + count);
    }

    // Each pass takes what clears a lower bar, and fills the dictionary from its end.
    size_t start = room;
    for (float bar = 100; bar > 0.01f; bar *= 0.93f) {
        for (Value *value = values; value < values + count; value++) {
            Bytes text = value->text;
            if (value->chosen || value->merit < bar || text.length > start) continue;
            value->merit = merit_of(text);
            if (value->merit < bar) continue;
            value->chosen = true;
            start -= text.length;
            memcpy(dictionary + start, text.data, text.length);
            for (size_t at = 0; at < text.length; at++) origins[start + at] = value->origin;
            for (size_t at = 0; at + GRAM <= text.length; at++) gram_at(text.data + at)->covered = true;
        }
    }
    memmove(dictionary, dictionary + start, room - start);
    memmove(origins, origins + start, (room - start) * sizeof *origins);
    return room - start;
}
