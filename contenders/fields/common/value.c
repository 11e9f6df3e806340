// A value is first compared with a few candidates, each at the price of a flag. If it is none of them, it
// is a new word, or a number recalled from nearby, or else its difference from the estimate is coded.
#include "value.h"

// Where each question's flags begin in Values.flags. A candidate has 16.
enum {
    ASK_MATCH = 0,
    ASK_KEY = 16,
    ASK_ESTIMATE = 48,
    ASK_OLDER = 64,
    ASK_STEADY = 80,
    ASK_NEW_WORD = 88,
    ASK_RECALL = 90,
    ASK_UNIT = 92,
};

typedef struct {
    Memory *memory;
    Values *values;
    uint64_t number;
    uint64_t refused[6];
    unsigned refused_count;
} Inquiry;

void adopt_plan(Values *values, Plan plan, uint64_t column_key) {
    values->plan = plan;
    values->owner = hash(column_key, plan.origin | plan.terms[0] << 2 | (uint64_t)plan.unit << 32);
}

INLINE bool ask(Inquiry *inquiry, unsigned flag, bool yes) {
    return code_young_flag(&inquiry->values->flags[flag], &inquiry->memory->young[flag], yes);
}

// Asks whether the number is this candidate, unless that is known already.
INLINE bool offer(Inquiry *inquiry, unsigned flag, uint64_t candidate) {
    for (unsigned i = 0; i < inquiry->refused_count; i++)
        if (inquiry->refused[i] == candidate) return false;
    if (ask(inquiry, flag, inquiry->number == candidate)) {
        inquiry->number = candidate;
        return true;
    }
    inquiry->refused[inquiry->refused_count++] = candidate;
    return false;
}

INLINE bool agrees(const Guess *guess, uint64_t number) { return guess && guess->count && guess->newest == number; }

// The flags depend on how well a candidate has done, and on which others agree with it.
INLINE bool offer_candidates(Inquiry *inquiry, const Setting *setting, Guess *guesses[KEYS], uint64_t estimate) {
    if (setting->match) {
        uint64_t candidate = setting->match->number;
        unsigned support = (candidate == estimate) * 2 + agrees(guesses[0], candidate);
        if (offer(inquiry, ASK_MATCH + setting->match_trust * 4 + support, candidate)) return true;
    }
    for (int key = 0; key < KEYS; key++) {
        const Guess *guess = guesses[key];
        if (!guess || !guess->count) continue;
        bool backed = key == 0 ? agrees(guesses[1], guess->newest) : inquiry->refused_count > 0;
        unsigned support = (guess->newest == estimate) * 2 + backed;
        unsigned trust = guess->count == 1 ? 2 + (guess->hits > 0) : guess->hits > 0;
        if (offer(inquiry, ASK_KEY + key * 16 + trust * 4 + support, guess->newest)) return true;
    }
    if (inquiry->values->plan.offers_estimate) {
        unsigned state = (inquiry->values->outcomes & 7) * 2 + (inquiry->refused_count > 0);
        if (offer(inquiry, ASK_ESTIMATE + state, estimate)) return true;
    }
    for (int key = 0; key < KEYS; key++) {
        const Guess *guess = guesses[key];
        if (guess && guess->count == 2 && offer(inquiry, ASK_OLDER + key * 4 + guess->hits, guess->older)) return true;
    }
    return false;
}

INLINE uint64_t mean_of(const Values *values) { return (int64_t)(values->mean + 8) >> 4; }

INLINE uint64_t estimate_of(const Values *values, const Field *here, const Guess *keyed) {
    const Plan *plan = &values->plan;
    uint64_t estimate = plan->origin == FROM_ZERO ? 0 : values->last;
    if (plan->origin == FROM_KEYED && keyed && keyed->count) estimate = keyed->newest;
    if (plan->origin == FROM_MEAN) {
        estimate = mean_of(values);
        if (plan->unit) estimate -= (int64_t)estimate % plan->unit;
    }
    for (int i = 0; i < TERMS && plan->terms[i]; i++) estimate += term_value(here, plan->terms[i]);
    return estimate;
}

static uint64_t context_of(const Values *values, const Field *here) {
    unsigned context = values->plan.context;
    if (context == NO_CONTEXT) return 0;
    if (context == BY_LAST_MISS) return hash(context, values->last_miss);
    if (context != BY_MEAN) return hash(context, source_value(here, values->last, context - BY_SOURCE));
    // Two steps for each doubling.
    uint64_t size = magnitude(values->mean) | 2;
    return hash(context, bit_length(size) * 4 + (size >> (bit_length(size) - 2)));
}

static uint16_t *recall_place(Memory *memory, uint64_t number) {
    return &memory->recall_place[hash(0, number) % COUNT_OF(memory->recall_place)];
}

static void keep_for_recall(Memory *memory, uint64_t number) {
    *recall_place(memory, number) = memory->recall_count;
    memory->recall[memory->recall_count++ % RECALL_SIZE] = number;
}

// How far back the number was kept, or 0 if it was not, or if its miss looks cheaper.
static uint32_t recall_distance(Memory *memory, uint64_t number, uint64_t miss) {
    uint32_t distance = (memory->recall_count - *recall_place(memory, number)) % RECALL_SIZE;
    if (distance > memory->recall_count || bit_length(distance) + RECALL_MARGIN > bit_length(magnitude(miss))) return 0;
    return memory->recall[(memory->recall_count - distance) % RECALL_SIZE] == number ? distance : 0;
}

static uint64_t code_unforeseen(Memory *memory, Values *values, const Setting *setting, uint64_t estimate,
                                uint64_t number) {
    Inquiry inquiry = {.memory = memory, .values = values};
    const Plan *plan = &values->plan;
    if (setting->is_word) {
        bool last_was_new = values->last + 1 == setting->new_word;
        if (ask(&inquiry, ASK_NEW_WORD + last_was_new, number == setting->new_word)) {
            if (plan->recalls) keep_for_recall(memory, setting->new_word);
            return setting->new_word;
        }
    }
    uint64_t miss = number - estimate;
    if (plan->recalls) {
        uint64_t distance = coder.decoding ? 0 : recall_distance(memory, number, miss);
        if (ask(&inquiry, ASK_RECALL + setting->is_word, distance)) {
            distance = code_integer(memory, 0, hash(values->family, 0), 1, distance);
            require(distance - 1 < memory->recall_count);
            number = memory->recall[(memory->recall_count - distance) % RECALL_SIZE];
            keep_for_recall(memory, number);
            return number;
        }
    }
    uint64_t owner = values->owner + setting->is_word;
    uint64_t context = context_of(values, setting->here);
    if (plan->unit && ask(&inquiry, ASK_UNIT, (int64_t)miss % plan->unit == 0))
        miss = code_integer(memory, owner + 2, context, plan->depth, (int64_t)miss / plan->unit) * plan->unit;
    else
        miss = code_integer(memory, owner, context, plan->depth, miss);
    if (plan->recalls && bit_length(magnitude(miss)) >= RECALL_MIN_BITS) keep_for_recall(memory, estimate + miss);
    return estimate + miss;
}

uint64_t code_value(Memory *memory, Values *values, const Setting *setting, uint64_t number) {
    Inquiry inquiry;
    inquiry.memory = memory;
    inquiry.values = values;
    inquiry.number = number;
    inquiry.refused_count = 0;

    // Many columns hardly ever change, and this spares them the look-ups.
    if (values->run >= STEADY_RUN) {
        bool doubted = setting->match && setting->match->number != values->last;
        if (offer(&inquiry, ASK_STEADY + doubted * 4 + setting->match_trust, values->last)) return values->last;
    }

    Guess *guesses[KEYS] = {0};
    for (int key = 0; key < KEYS; key++) {
        const uint16_t *sources = values->plan.keys[key];
        if (sources[0] == NO_SOURCE) break;
        uint64_t first = source_value(setting->here, values->last, sources[0]);
        uint64_t second = source_value(setting->here, values->last, sources[1]);
        guesses[key] = guess_for(memory, hash(first + ((uint64_t)(values->family + key) << 31), second));
    }
    uint64_t estimate = estimate_of(values, setting->here, guesses[0]);
    if (offer_candidates(&inquiry, setting, guesses, estimate))
        number = inquiry.number;
    else
        number = code_unforeseen(memory, values, setting, estimate, number);

    for (int key = 0; key < KEYS; key++)
        if (guesses[key]) learn_guess(guesses[key], number);
    values->last_miss = bit_length(magnitude(number - estimate));
    values->outcomes = values->outcomes << 1 | (number == estimate);
    values->run = (values->run + 1) * (number == values->last);
    values->mean += (int64_t)(number * 16 - values->mean) >> MEAN_SHIFT;
    values->last = number;
    return number;
}
