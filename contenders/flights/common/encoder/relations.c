#include "relations.h"

enum { TERM_ROWS = 48, PAIR_REACH = 8, SOURCE_REACH = 20, KEY_SLOTS = 1 << 13, FEW_VALUES = 32 };

static const Field *field_at(const Sample *sample, uint32_t row) { return &sample->fields[sample->places[row]]; }

// Some rows of a column, less the terms chosen so far.
typedef struct {
    const Field *fields[TERM_ROWS];
    uint64_t rest[TERM_ROWS];
    unsigned count;
} Rows;

static unsigned bits_left(const Rows *rows, unsigned term, unsigned other_term, unsigned limit) {
    unsigned bits = 0;
    for (unsigned i = 0; i < rows->count && bits < limit; i++) {
        uint64_t rest = rows->rest[i];
        if (term) rest -= term_value(rows->fields[i], term);
        if (other_term) rest -= term_value(rows->fields[i], other_term);
        bits += bit_length(magnitude(rest)) + (rest != 0);
    }
    return bits;
}

static void subtract_term(Rows *rows, unsigned term) {
    for (unsigned i = 0; i < rows->count; i++) rows->rest[i] -= term_value(rows->fields[i], term);
}

// Lists the terms of one sort, nearest first, but none that is the same in all rows. Returns how many.
static unsigned list_terms(const Rows *rows, unsigned reach, unsigned sort, uint16_t *terms) {
    unsigned count = 0;
    for (unsigned term = 4 + sort; term / 4 <= reach; term += 4) {
        unsigned row = 1;
        while (row < rows->count && term_value(rows->fields[row], term) == term_value(rows->fields[0], term)) row++;
        if (row == rows->count) continue;
        terms[count++] = term;
        terms[count++] = term + TERM_SUBTRACTS;
    }
    return count;
}

bool find_terms(const Sample *sample, Plan *plan) {
    bool of_changes = plan->origin == FROM_LAST;
    unsigned sort = of_changes ? TERM_IS_CHANGE : 0;
    Rows rows = {.count = at_most(sample->count - 1, TERM_ROWS)};
    for (unsigned i = 0; i < rows.count; i++) {
        rows.fields[i] = field_at(sample, 1 + (uint64_t)i * (sample->count - 1) / rows.count);
        rows.rest[i] = of_changes ? (uint64_t)rows.fields[i]->change : rows.fields[i]->number;
    }
    memset(plan->terms, 0, sizeof plan->terms);
    uint16_t terms[2 * MAX_DISTANCE];
    unsigned term_count = list_terms(&rows, sample->reach, sort, terms);
    unsigned found = 0;
    while (found < TERMS) {
        unsigned margin = rows.count / 4 + 4;
        unsigned least = at_least(bits_left(&rows, 0, 0, UINT32_MAX), margin) - margin;
        unsigned best[2] = {0};
        for (unsigned n = 0; n < term_count; n++) {
            unsigned bits = bits_left(&rows, terms[n], 0, least);
            if (bits >= least) continue;
            least = bits;
            best[0] = terms[n];
        }
        // Neither half of a difference helps alone, so near fields are tried in pairs as well.
        unsigned pairs = found == 0 && rows.count == TERM_ROWS ? at_most(term_count, 2 * PAIR_REACH) : 0;
        least = at_least(least, margin) - margin;
        for (unsigned n = 0; n < pairs; n++)
            for (unsigned m = 0; m < n; m++) {
                unsigned bits = bits_left(&rows, terms[n], terms[m], least);
                if (bits >= least) continue;
                least = bits;
                best[0] = terms[n];
                best[1] = terms[m];
            }
        if (!best[0]) break;
        for (int i = 0; i < 2 && best[i]; i++) {
            plan->terms[found++] = best[i];
            subtract_term(&rows, best[i]);
        }
    }
    return found;
}

typedef struct {
    uint32_t hits;    // the value was that of the last row with the same key
    uint32_t repeats; // the key had come before
} KeyScore;

static KeyScore score_key(const Sample *sample, unsigned first, unsigned second) {
    static struct {
        uint16_t key, value;
    } seen[KEY_SLOTS];
    uint32_t mask = at_most(KEY_SLOTS, 2u << bit_length(sample->count)) - 1;
    memset(seen, 0, (mask + 1) * sizeof *seen);
    KeyScore score = {0};
    uint64_t last = 0;
    for (uint32_t row = 0; row < sample->count; row++) {
        const Field *here = field_at(sample, row);
        uint64_t key = hash(source_value(here, last, first), source_value(here, last, second));
        uint16_t value = hash(0, here->number);
        bool repeats = seen[key & mask].key == (uint16_t)(key >> 48);
        score.repeats += repeats;
        score.hits += repeats && seen[key & mask].value == value;
        seen[key & mask].key = key >> 48;
        seen[key & mask].value = value;
        last = here->number;
    }
    return score;
}

// Moves the sources with the highest scores into `best`.
static void pick_best(uint32_t *scores, unsigned end, uint16_t best[SOURCE_CHOICES]) {
    for (int choice = 0; choice < SOURCE_CHOICES; choice++) {
        for (unsigned source = OWN_LAST; source < end; source++)
            if (scores[source] > scores[best[choice]]) best[choice] = source;
        scores[best[choice]] = 0;
    }
}

Sources find_sources(const Sample *sample) {
    unsigned end = FIELD_BEFORE + at_most(sample->reach, SOURCE_REACH);
    uint32_t hits[FIELD_BEFORE + SOURCE_REACH] = {0}, coarse_hits[FIELD_BEFORE + SOURCE_REACH] = {0};
    bool varies[FIELD_BEFORE + SOURCE_REACH] = {0};
    bool few_values = false;
    for (unsigned source = OWN_LAST; source < end; source++) {
        KeyScore score = score_key(sample, source, NO_SOURCE);
        uint32_t values = sample->count - score.repeats;
        if (source == OWN_LAST) few_values = values <= FEW_VALUES;
        varies[source] = values > 1;
        if (!varies[source]) continue;
        hits[source] = score.hits + 1;
        if (values * 12 < sample->count) coarse_hits[source] = score.hits + 1;
    }
    Sources sources = {.has_few_values = few_values};
    pick_best(hits, end, sources.best);
    pick_best(coarse_hits, end, sources.coarse);

    uint32_t most = 0;
    for (unsigned source = OWN_LAST; source < end; source++) {
        if (!varies[source] || source == sources.best[0]) continue;
        // A pair that is seldom wrong is a good first guess, even if it is often silent.
        KeyScore score = score_key(sample, sources.best[0], source);
        uint32_t worth = (uint64_t)score.hits * score.hits / (score.repeats + 1);
        if (worth <= most) continue;
        most = worth;
        sources.partner = source;
    }
    return sources;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

uint16_t find_unit(const Sample *sample) {
    enum { MOST_CHANGES = 96, GROUP = 6 };
    uint64_t changes[MOST_CHANGES];
    unsigned count = 0;
    for (uint32_t row = 1; row < sample->count && count < MOST_CHANGES; row++) {
        uint64_t change = magnitude(field_at(sample, row)->number - field_at(sample, row - 1)->number);
        if (change) changes[count++] = change;
    }
    // Each group suggests a unit, so that a few exceptions do not spoil it.
    uint64_t best = 0;
    for (unsigned start = 0; start + GROUP <= count; start += GROUP) {
        uint64_t unit = 0;
        for (unsigned i = start; i < start + GROUP; i++) unit = common_divisor(changes[i], unit);
        if (unit <= at_least(best, 1) || unit > UINT16_MAX) continue;
        unsigned multiples = 0;
        for (unsigned i = 0; i < count; i++) multiples += changes[i] % unit == 0;
        if (multiples * 4 >= count * 3) best = unit;
    }
    return best;
}
