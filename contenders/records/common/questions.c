#include "questions.h"

#define GUESS_STRENGTH 5 /* tune 3..16 */

uint32_t frequency_below[SYMBOLS + 1];

// Where in the record we are.
typedef struct {
    uint8_t field;   // the last phrase
    uint32_t column; // symbols since then
    uint32_t word;   // a hash of the current word's letters
} Context;

static Context context;

// The symbols that are still possible: from low to before high, except a wrong guess.
typedef struct {
    int low, high, wrong;
} Candidates;

static uint32_t mix(uint32_t a, uint32_t b) {
    uint32_t product = (a * 0x2F0B4C47 + b + 1) * 0x9E3779B1;
    return product ^ product >> 15;
}

static bool is_letter(uint8_t symbol) {
    return (unsigned)(symbol | 32) - 'a' < 26;
}

static void advance_context(uint8_t symbol) {
    context.column++;
    context.word = is_letter(symbol) ? mix(context.word, symbol | 32) : 0;
    if (is_phrase(symbol)) context = (Context){.field = symbol};
}

static void describe_context(const uint8_t *place, uint16_t *rows) {
    for (int i = 0; i < 3; i++) *rows++ = RECENT_ROWS + i * SYMBOLS + place[-1 - i];
    *rows++ = FIELD_ROWS + context.field;
    *rows++ = PLACE_ROWS + mix(context.field, context.column < 24 ? context.column : 24) % PLACES;
    *rows++ = PAIR_ROWS + mix(place[-1], place[-2]) % PAIRS;
    *rows++ = WORD_ROWS + context.word % WORDS;
}

static Tally count_levels(Tally counts) {
    return -(Tally)((counts > 0) + (counts > 1) + (counts > 3) + (counts > 8) + (counts > 20));
}

static int strength_level(int strength) {
    return strength < 7 ? strength : strength < 11 ? 7 : strength < 16 ? 8 : 7 + strength / 8;
}

static bool is_candidate(Candidates candidates, int symbol) {
    return symbol >= candidates.low && symbol < candidates.high && symbol != candidates.wrong;
}

// Describes the question whether the symbol is among `yes`, given that it is among `all`.
static void describe_question(const Evidence *evidence, Candidates all, Candidates yes, int topic, Question *question) {
    Tally in_all = {}, in_yes = {};
    for (int i = 0; i < evidence->seen_count; i++) {
        int symbol = evidence->seen[i];
        in_all += evidence->tallies[symbol] & (uint16_t)-is_candidate(all, symbol);
        in_yes += evidence->tallies[symbol] & (uint16_t)-is_candidate(yes, symbol);
    }
    Tally levels = count_levels(in_yes) * COUNT_LEVELS + count_levels(in_all - in_yes);

    uint16_t *rows = question->rows + CONTEXT_INPUTS;
    for (int lane = 0; lane < LANES; lane++) *rows++ = LANE_ROWS + lane * COUNT_LEVELS * COUNT_LEVELS + levels[lane];
    for (int i = 0; i < HINTS; i++) {
        Hint hint = evidence->hints[i];
        int opinion = hint.strength ? is_candidate(all, hint.symbol) + is_candidate(yes, hint.symbol) : 0;
        *rows++ = HINT_ROWS + (i * STRENGTH_LEVELS + strength_level(hint.strength)) * 3 + opinion;
    }
    *rows = TOPIC_ROWS + topic;
    question->topic = topic;
}

// The symbol of the strongest hint, or -1 if that is too weak to ask about.
static int guess_symbol(const Evidence *evidence) {
    Hint best = {};
    for (int i = 0; i < HINTS; i++)
        if (evidence->hints[i].strength >= best.strength) best = evidence->hints[i];
    return best.strength >= GUESS_STRENGTH ? best.symbol : -1;
}

// The first symbol of the upper half. Each range has its own, so it also names the question.
static int find_split(int low, int high) {
    int middle = low + 1;
    uint32_t sum = frequency_below[low] + frequency_below[high];
    while (middle + 1 < high && frequency_below[middle] + frequency_below[middle + 1] < sum) middle++;
    return middle;
}

static uint8_t ask_questions(size_t at, Answerer *answer) {
    const Evidence *evidence = gather_evidence(at);
    Question question;
    describe_context(record + at, question.rows);

    Candidates all = {0, SYMBOLS, -1};
    int guess = guess_symbol(evidence);
    if (guess >= 0) {
        describe_question(evidence, all, (Candidates){guess, guess + 1, -1}, SYMBOLS + guess, &question);
        if (answer(&question, record[at] == guess)) return guess;
        all.wrong = guess;
    }
    while (all.high - all.low > 1) {
        int split = find_split(all.low, all.high);
        Candidates lower = {all.low, split, guess}, upper = {split, all.high, guess};
        if (split == all.low + 1 && all.low == guess) {
            all = upper;
        } else if (split == all.high - 1 && split == guess) {
            all = lower;
        } else {
            describe_question(evidence, all, upper, split, &question);
            all = answer(&question, record[at] >= split) ? upper : lower;
        }
    }
    return all.low;
}

void code_symbol(size_t at, Answerer *answer) {
    if (at == 0) context = (Context){};
    record[at] = ask_questions(at, answer);
    advance_context(record[at]);
}
