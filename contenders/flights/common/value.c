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
    ASK_STRAY = 93,
    ASK_SURE_MATCH = 96,
};

enum { MENU_SIZE = 15 };

// Unrolled, so that the guesses stay in registers.
#define EACH_KEY _Pragma("GCC unroll 2") for (int key = 0; key < KEYS; key++)

typedef struct {
    Coder *coder;
    Memory *memory;
    Values *values;
    uint64_t number;
    uint64_t refused[2]; // the last two candidates
    bool has_refused;
} Inquiry;

void adopt_plan(Values *values, Plan plan, uint64_t column_key) {
    values->plan = plan;
    values->owner = hash(column_key, plan.origin | plan.terms[0] << 2 | (uint64_t)plan.unit << 32);
    memset(values->trees, 0, sizeof values->trees);
    values->menu = plan.has_menu ? allocate(MENU_SIZE, sizeof *values->menu) : NULL;
    values->menu_next = 0;
}

INLINE bool ask(Inquiry *inquiry, unsigned flag, bool yes) {
    return code_young_flag(inquiry->coder, &inquiry->values->flags[flag], &inquiry->memory->young[flag], yes);
}

// Asks whether the number is this candidate, unless that is known already.
INLINE bool offer(Inquiry *inquiry, unsigned flag, uint64_t candidate) {
    if (inquiry->has_refused & ((inquiry->refused[0] == candidate) | (inquiry->refused[1] == candidate))) return false;
    if (ask(inquiry, flag, inquiry->number == candidate)) {
        inquiry->number = candidate;
        return true;
    }
    inquiry->refused[1] = inquiry->has_refused ? inquiry->refused[0] : candidate;
    inquiry->refused[0] = candidate;
    inquiry->has_refused = true;
    return false;
}

INLINE bool agrees(const Guess *guess, uint64_t number) {
    return guess && ((guess->count != 0) & (guess->newest == number));
}

// The flags depend on how well a candidate has done, and on which others agree with it.
INLINE bool offer_candidates(Inquiry *inquiry, const Setting *setting, Guess *guesses[KEYS], uint64_t estimate) {
    if (setting->match) {
        uint64_t candidate = setting->match->number;
        unsigned support = (candidate == estimate) * 2 + agrees(guesses[0], candidate);
        if (offer(inquiry, ASK_MATCH + setting->match_trust * 4 + support, candidate)) return true;
    }
    EACH_KEY {
        const Guess *guess = guesses[key];
        if (!guess || !guess->count) continue;
        bool backed = key == 0 ? agrees(guesses[1], guess->newest) : inquiry->has_refused;
        unsigned support = (guess->newest == estimate) * 2 + backed;
        unsigned trust = guess->count == 1 ? 2 + (guess->hits > 0) : guess->hits > 0;
        if (offer(inquiry, ASK_KEY + key * 16 + trust * 4 + support, guess->newest)) return true;
    }
    if (inquiry->values->plan.offers_estimate) {
        unsigned state = (inquiry->values->outcomes & 7) * 2 + inquiry->has_refused;
        if (offer(inquiry, ASK_ESTIMATE + state, estimate)) return true;
    }
    EACH_KEY {
        const Guess *guess = guesses[key];
        if (!guess || guess->count < 2) continue;
        if (offer(inquiry, ASK_OLDER + key * 4 + guess->hits, guess->newest + guess->to_older)) return true;
    }
    return false;
}

INLINE uint64_t mean_of(const Values *values) { return (int64_t)(values->mean + 8) >> 4; }

INLINE uint64_t estimate_of(const Values *values, const Field *here, const Guess *keyed) {
    const Plan *plan = &values->plan;
    uint64_t estimate = plan->origin == FROM_ZERO ? 0 : values->last;
    if (plan->origin == FROM_KEYED && keyed && keyed->count) estimate = keyed->newest;
    if (plan->origin == FROM_STEP) estimate += values->step;
    if (plan->origin == FROM_MEAN) {
        estimate = mean_of(values);
        if (plan->unit) estimate -= (int64_t)estimate % plan->unit;
    }
    for (int i = 0; i < TERMS && plan->terms[i]; i++) estimate += term_value(here, plan->terms[i]);
    return estimate;
}

INLINE uint64_t context_of(const Values *values, const Field *here) {
    unsigned context = values->plan.context;
    if (context == NO_CONTEXT) return 0;
    if (context == BY_LAST_MISS) return hash(context, values->last_miss);
    if (context != BY_MEAN) return hash(context, source_value(here, values->last, context - BY_SOURCE));
    // Two steps for each doubling.
    uint64_t size = magnitude(values->mean) | 2;
    return hash(context, bit_length(size) * 4 + (size >> (bit_length(size) - 2)));
}

static uint16_t *recall_place(Memory *memory, uint64_t number) {
    return &memory->recall->places[hash(0, number) % COUNT_OF(memory->recall->places)];
}

static void keep_for_recall(Memory *memory, uint64_t number) {
    *recall_place(memory, number) = memory->recall_count;
    memory->recall->numbers[memory->recall_count++ % RECALL_SIZE] = number;
}

// How far back the number was kept, or 0 if it was not, or if its miss looks cheaper.
static uint32_t recall_distance(Memory *memory, uint64_t number, uint64_t miss) {
    uint32_t distance = (memory->recall_count - *recall_place(memory, number)) % RECALL_SIZE;
    if (distance > memory->recall_count || bit_length(distance) + RECALL_MARGIN > bit_length(magnitude(miss))) return 0;
    return memory->recall->numbers[(memory->recall_count - distance) % RECALL_SIZE] == number ? distance : 0;
}

INLINE Nodes roots_of(const Inquiry *inquiry, const Setting *setting, unsigned tree) {
    Values *values = inquiry->values;
    Forest *forest = &inquiry->memory->forest;
    if (!values->trees[tree]) values->trees[tree] = tree_for(forest, hash(values->owner, tree));
    if (values->plan.context == NO_CONTEXT) return (Nodes){values->trees[tree], NULL};
    return (Nodes){values->trees[tree],
                   tree_for(forest, context_of(values, setting->here) + (values->owner + tree) * 0x6F4A9C35u)};
}

INLINE uint64_t code_miss(const Inquiry *inquiry, const Setting *setting, unsigned tree, uint64_t miss) {
    Nodes roots = roots_of(inquiry, setting, tree);
    Forest *forest = &inquiry->memory->forest;
    unsigned depth = inquiry->values->plan.depth;
    return code_in_trees(inquiry->coder, forest, roots, depth, miss);
}

INLINE bool offer_menu(Inquiry *inquiry, const Setting *setting) {
    const uint64_t *menu = inquiry->values->menu;
    unsigned choice = 0;
    while (!inquiry->coder->decoding && choice < MENU_SIZE && menu[choice] != inquiry->number) choice++;
    choice = code_at(inquiry->coder, roots_of(inquiry, setting, OF_MENU), choice);
    if (choice == MENU_SIZE) return false;
    inquiry->number = menu[choice];
    return true;
}

INLINE uint64_t code_recalled(const Inquiry *inquiry, uint64_t distance) {
    Memory *memory = inquiry->memory;
    Forest *forest = &memory->forest;
    Nodes roots = {tree_for(forest, hash(0, 0)), tree_for(forest, hash(0, inquiry->values->family))};
    distance = code_seldom(inquiry->coder, forest, roots, 1, distance);
    require(distance - 1 < memory->recall_count);
    uint64_t number = memory->recall->numbers[(memory->recall_count - distance) % RECALL_SIZE];
    keep_for_recall(memory, number);
    return number;
}

INLINE uint64_t code_unforeseen(Inquiry *inquiry, const Setting *setting, uint64_t estimate) {
    const Plan *plan = &inquiry->values->plan;
    bool decoding = inquiry->coder->decoding;
    uint64_t number = inquiry->number;
    if (setting->is_word) {
        bool last_was_new = inquiry->values->last + 1 == setting->new_word;
        if (ask(inquiry, ASK_NEW_WORD + last_was_new, number == setting->new_word)) {
            if (plan->recalls) keep_for_recall(inquiry->memory, setting->new_word);
            return setting->new_word;
        }
    }
    uint64_t miss = number - estimate;
    if (plan->recalls) {
        uint64_t distance = decoding ? 0 : recall_distance(inquiry->memory, number, miss);
        if (ask(inquiry, ASK_RECALL + setting->is_word, distance)) return code_recalled(inquiry, distance);
    }
    bool in_units = plan->unit && ask(inquiry, ASK_UNIT, !decoding && (int64_t)miss % plan->unit == 0);
    if (in_units && !decoding) miss = (int64_t)miss / plan->unit;
    miss = code_miss(inquiry, setting, in_units ? OF_UNITS : setting->is_word ? OF_WORDS : OF_NUMBERS, miss);
    if (in_units) miss *= plan->unit;
    if (plan->recalls && bit_length(magnitude(miss)) >= RECALL_MIN_BITS)
        keep_for_recall(inquiry->memory, estimate + miss);
    return estimate + miss;
}

INLINE uint64_t code_stray_word(Inquiry *inquiry, const Setting *setting) {
    Values *values = inquiry->values;
    if (!offer(inquiry, ASK_STRAY, values->last_stray_word) && !offer(inquiry, ASK_STRAY + 1, setting->new_word))
        inquiry->number = code_seldom(inquiry->coder, &inquiry->memory->forest, roots_of(inquiry, setting, OF_WORDS), 3,
                                      inquiry->number);
    values->last_stray_word = inquiry->number;
    return inquiry->number;
}

INLINE bool has_key(const Values *values, int key) { return values->plan.keys[key][0] != NO_SOURCE; }

INLINE uint64_t key_context(const Values *values, int key, const Field *here) {
    uint64_t first = source_value(here, values->last, values->plan.keys[key][0]);
    uint64_t second = source_value(here, values->last, values->plan.keys[key][1]);
    return hash(first + ((uint64_t)(values->family + key) << 31), second);
}

INLINE uint64_t follow(Values *values, uint64_t number) {
    values->run = (values->run + 1) * (number == values->last);
    values->step = number - values->last;
    values->last = number;
    return number;
}

INLINE uint64_t code_one(Coder *coder, Memory *memory, Values *values, const Setting *setting, uint64_t number) {
    Inquiry inquiry = {.coder = coder, .memory = memory, .values = values, .number = number};
    if (setting->is_word && values->plan.stray_words) return code_stray_word(&inquiry, setting);

    // Many columns hardly ever change, and this spares them the look-ups.
    if (values->run >= STEADY_RUN) {
        bool doubted = setting->match && setting->match->number != values->last;
        if (offer(&inquiry, ASK_STEADY + doubted * 4 + setting->match_trust, values->last)) return values->last;
    }

    if (setting->match && values->match_run >= SURE_MATCHES &&
        offer(&inquiry, ASK_SURE_MATCH + setting->match_trust, setting->match->number))
        return follow(values, inquiry.number);
    if (values->menu && offer_menu(&inquiry, setting)) return follow(values, inquiry.number);

    Guess *guesses[KEYS] = {0};
    EACH_KEY
        if (has_key(values, key)) guesses[key] = guess_for(memory, key_context(values, key, setting->here));
    uint64_t estimate = estimate_of(values, setting->here, guesses[0]);
    number = offer_candidates(&inquiry, setting, guesses, estimate) ? inquiry.number
                                                                    : code_unforeseen(&inquiry, setting, estimate);

    EACH_KEY
        if (guesses[key]) learn_guess(guesses[key], number);
    if (values->menu) {
        values->menu[values->menu_next] = number;
        values->menu_next = (values->menu_next + 1) % MENU_SIZE;
    }
    if (setting->match) values->match_run = (values->match_run + 1) * (number == setting->match->number);
    values->last_miss = bit_length(magnitude(number - estimate));
    values->outcomes = values->outcomes << 1 | (number == estimate);
    values->mean += (int64_t)(number * 16 - values->mean) >> MEAN_SHIFT;
    return follow(values, number);
}

__attribute__((noinline)) uint64_t code_value(Memory *memory, Values *values, const Setting *setting, uint64_t number) {
    return code_one(&stream, memory, values, setting, number);
}

// Only decoding gets a copy of code_one of its own.
INLINE void code_strip(bool decoding, Memory *memory, Values *values, Strip strip, uint32_t *words_used) {
    Coder coder = stream;
    coder.decoding = true;
    EACH_KEY {
        if (!has_key(values, key)) continue;
        for (uint32_t row = 0; row < strip.count; row++)
            __builtin_prefetch(guess_slot(memory, key_context(values, key, strip.first + row * strip.stride)));
    }
    Field *field = strip.first;
    for (uint32_t row = 0; row < strip.count; row++, field += strip.stride) {
        Form form = strip.styles ? strip.styles[row].form : strip.form;
        Setting setting = {.here = field, .is_word = form.kind == WORD, .new_word = *words_used};
        uint64_t last = values->last;
        uint64_t number = decoding ? code_one(&coder, memory, values, &setting, 0)
                                   : code_value(memory, values, &setting, field->number);
        field->number = number;
        field->change = number - last;
        *words_used += setting.is_word & (number == setting.new_word);
    }
    if (decoding) stream = coder;
}

void code_values(Memory *memory, Values *values, Strip strip, uint32_t *words_used) {
    if (stream.decoding)
        code_strip(true, memory, values, strip, words_used);
    else
        code_strip(false, memory, values, strip, words_used);
}

INLINE uint64_t take_estimate(Values *values, const Field *here) {
    uint64_t number = estimate_of(values, here, NULL);
    values->step = number - values->last;
    values->last = number;
    return number;
}

bool are_estimates(const Values *values, Strip strip) {
    Values copy = *values;
    for (const Field *field = strip.first; strip.count--; field += strip.stride)
        if (take_estimate(&copy, field) != field->number) return false;
    return true;
}

void take_estimates(Values *values, Strip strip) {
    for (Field *field = strip.first; strip.count--; field += strip.stride) {
        field->number = take_estimate(values, field);
        field->change = values->step;
    }
}
