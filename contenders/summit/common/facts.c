#include "facts.h"

#include "markup.h"
#include "system.h"

uint64_t facts[FACT_COUNT];

// What happened around a word, or a few tokens, the last time. Collisions only blur a hint.
typedef struct {
    uint32_t next[2], gap, lead;
} Memory;

static Memory *memories, *word_memory, *token_memory, *pair_memory;
static uint32_t memory_mask;

COMPACT uint64_t context_hash(const Context context, uint64_t seed) {
    for (int i = 0; i < (int)sizeof(Context) && context[i]; i++) seed = hash(seed << 20 | seed >> 44, facts[context[i]]);
    return seed;
}

COMPACT void facts_push(Fact first, Fact last, uint64_t value) {
    for (int i = first; i <= last; i++) {
        uint64_t older = facts[i];
        facts[i] = value;
        value = older;
    }
}

COMPACT void facts_extend(Fact first, Fact last, uint64_t value) {
    for (int i = last; i > first; i--) facts[i] = hash(facts[i - 1], value);
    facts[first] = value;
}

COMPACT void facts_init(size_t input_length) {
    memory_mask = (1 << index_bits(input_length, 22)) - 1;
    memories = allocate((memory_mask + 1) * sizeof(Memory));
    word_memory = token_memory = pair_memory = memories;
}

// Notes that `id` followed `*memory`, then moves on to the memory of `key` and reports it in `to`.
COMPACT static void follow(Memory **memory, uint32_t id, uint64_t key, Fact to) {
    (*memory)->next[1] = (*memory)->next[0];
    (*memory)->next[0] = id;
    *memory = &memories[hash(key, to) & memory_mask];
    facts[to] = (*memory)->next[0];
    facts[to + 1] = (*memory)->next[1];
}

// A rare word has no place in the tree, but its ending says much the same.
COMPACT static uint64_t word_class(const Token *word, int depth, int ending_length) {
    if (!word->rare) return path_prefix(word->path, depth);
    int length = at_most(word->length, ending_length);
    return text_hash(word->text + word->length - length, length, facts[CASE] << 8);
}

COMPACT static void add_word(const Token *word) {
    facts_push(WORD1, WORD3, word->id);
    facts_push(SHOWN1, SHOWN2, word->id);
    facts_push(BROAD1, BROAD3, word_class(word, 5, 0));
    facts_push(CLASS1, CLASS2, word_class(word, 8, 1));
    facts_push(NARROW1, NARROW2, word_class(word, 11, 2));
    if (NEURAL) facts[EXACT1] = word_class(word, MAX_DEPTH, 4);
    if (word->rare || path_depth(word->path) > 9)
        facts_push(TOPIC1, TOPIC4, text_hash(word->text, at_most(word->length, 5), 0));
    else
        facts_push(GLUE1, GLUE2, word->id);
    int ending_length = at_most(word->length, 3);
    facts[ENDING] = text_hash(word->text + word->length - ending_length, ending_length, 0);

    if (!FAST) {
        word_memory->gap = facts[GAP1];
        follow(&word_memory, word->id, word->id, NEXT_WORDS1);
        facts[WORD_GAP] = word_memory->gap;
        facts[WORD_LEAD] = word_memory->lead;
        word_memory->lead = facts[GAP1];
    }
    facts_push(GAP1, GAP3, 0);
    facts[RUN] = at_most(facts[RUN] + 1, 12);
    if (!facts[SENTENCE_WORDS]) facts[SENTENCE_START] = word->id;
    facts[SENTENCE_WORDS]++;
}

COMPACT static void add_mark(const Token *mark) {
    uint8_t first = mark->text[0];
    uint32_t shape = is_digit(first) ? 0 : mark->id;
    facts[GAP1] = hash(facts[GAP1], shape);
    facts_extend(SHAPE1, SHAPE6, shape);
    if (mark->announces) facts[CASE] = mark->announces;

    if (is_digit(first)) {
        facts[NUMBER] = facts[NUMBER] * 11 + first - '0' + 1;
        facts[DIGITS]++;
        return;
    }
    if (facts[DIGITS]) facts_push(NUMBER1, NUMBER2, facts[NUMBER]);
    if (facts[DIGITS] == 4) facts[YEAR] = facts[NUMBER];
    facts[NUMBER] = facts[DIGITS] = 0;

    if (mark->announces || first == ' ') return;
    facts_extend(PUNCTUATION1, PUNCTUATION3, shape);
    facts[LINE_SHAPE] = hash(facts[LINE_SHAPE], shape);
    facts[RUN] = 0;
    if (first == '.' || first == '?' || first == '!' || first == '\n') {
        facts[SENTENCE]++;
        facts[SENTENCE_START] = facts[SENTENCE_WORDS] = 0;
    }
}

COMPACT void facts_add_token(const Token *token) {
    facts_extend(ORDER1, FAST ? ORDER8 : ORDER20, token->id);
    if (token->alphabet == WORDS) add_word(token);
    else add_mark(token);
    markup_add_token(token);
    if (FAST) return;
    follow(&token_memory, token->id, facts[ORDER1], NEXT_TOKENS1);
    follow(&pair_memory, token->id, facts[ORDER3], PAIR_NEXT1);
}
