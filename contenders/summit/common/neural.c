#include "neural.h"

#include "contexts.h"
#include "recurrence.h"
#include "system.h"

enum { STEP = ALPHABETS, CHUNKS_PER_PLACE = 4 };

// How fast rows learn. Replay is gentler, so that it does not wipe out the present topic.
#define WORD_RATE 0.8f
#define WALK_RATE 0.5f
#define NODE_RATE 0.6f
#define REPLAY_EAGERNESS 0.4f

// A walk, or a step of the recurrence. The latest are kept for replay.
typedef struct {
    uint32_t features[FEATURES]; // rows; 0 ends the list
    uint32_t kind;               // an alphabet, or STEP
    Path leaf;
} Event;

// One pass over the text: the live one, or the replay.
typedef struct {
    Chunk chunk;
    Event words[CHUNK];
    int step;
} Reader;

typedef Floats Row[UNIT_VECTORS];

static Row *rows;      // the vectors of features and nodes, by hash
static float *efforts; // by row: the sum of its squared errors, which slows its learning
static Event *events;
static uint32_t row_mask, event_mask, event_count;
static Reader live, replay;

// The walk in progress.
static Event walk;
static Row hidden, hidden_error;
static float hidden_size, chance;
static uint32_t node_row;
static float eagerness;

COMPACT void neural_init(size_t input_length) {
    row_mask = (1 << index_bits(input_length / 8, 19)) - 1;
    event_mask = (1 << index_bits(input_length, 23)) - 1;
    rows = allocate((row_mask + 1) * sizeof *rows);
    efforts = allocate((row_mask + 1) * sizeof *efforts);
    events = allocate((event_mask + 1) * sizeof *events);
    eagerness = 1;
    recurrence_init();
    recurrence_step(&live.chunk, 0);
    recurrence_step(&replay.chunk, 0);
}

static uint32_t row_of_node(int alphabet, Path node) { return hash(node, alphabet * 0x5555555555) >> 40 & row_mask; }

SHARED static void prefetch_row(uint32_t row) {
    __builtin_prefetch(&efforts[row]);
    UNROLLED for (int i = 0; i < UNIT_VECTORS; i += 2) __builtin_prefetch(&rows[row][i]);
}

SHARED static void add_scaled(Floats *restrict to, const Floats *restrict from, float factor) {
    UNROLLED for (int i = 0; i < UNIT_VECTORS; i++) to[i] = multiply_add(from[i], splat(factor), to[i]);
}

SHARED static float dot(const Floats *a, const Floats *b) {
    Floats sums[4] = {};
    UNROLLED for (int i = 0; i < UNIT_VECTORS; i++) sums[i % 4] = multiply_add(a[i], b[i], sums[i % 4]);
    return sum_of(sums[0] + sums[1] + (sums[2] + sums[3]));
}

COMPACT static Event describe(int kind) {
    Event event = {.kind = kind};
    for (int i = 0; i < FEATURES && neural_features[kind][i][0]; i++) {
        uint32_t row = context_hash(neural_features[kind][i], kind * FEATURES + i) % row_mask + 1;
        event.features[i] = row;
        prefetch_row(row);
        if (!efforts[row]) randomize(rows[row], UNIT_VECTORS, 0.03f);
    }
    return event;
}

SHARED static void add_features(Floats *sum, const Event *event) {
    ROLLED for (int i = 0; i < FEATURES && event->features[i]; i++) add_scaled(sum, rows[event->features[i]], 1);
}

// `size` is the square of the error's length.
static float rate_of(uint32_t row, float size, float caution) {
    efforts[row] = efforts[row] * 0.9998f + size * eagerness * eagerness;
    return eagerness / __builtin_sqrtf(efforts[row] + caution);
}

SHARED static void train_features(const Event *event, const Floats *error) {
    float size = dot(error, error), rate = event->kind == STEP ? WORD_RATE : WALK_RATE;
    ROLLED for (int i = 0; i < FEATURES && event->features[i]; i++)
        add_scaled(rows[event->features[i]], error, rate * rate_of(event->features[i], size, 1));
}

SHARED static void start_walk(const Reader *reader, const Event *event) {
    walk = *event;
    __builtin_memcpy(hidden, reader->chunk.results[reader->step].output, sizeof hidden);
    add_features(hidden, event);
    // Replay drops one unit in eight, which keeps the network from learning the text by heart.
    Ints lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    uint64_t dice = hash(next_random(), 0);
    ROLLED for (int i = 0; i < UNIT_VECTORS; i++, dice >>= 3) {
        if (reader == &replay) hidden[i] = keep_where(lanes != (int)(dice & 7), hidden[i]) * (8.0f / 7);
        hidden[i] = keep_where(hidden[i] > 0, hidden[i]);
        hidden_error[i] = (Floats){};
    }
    hidden_size = dot(hidden, hidden);
}

SHARED static void finish_walk(Reader *reader) {
    Floats *output_error = reader->chunk.errors[reader->step].output;
    ROLLED for (int i = 0; i < UNIT_VECTORS; i++)
        output_error[i] += hidden_error[i] = keep_where(hidden[i] > 0, hidden_error[i]);
    train_features(&walk, hidden_error);
}

SHARED static float predict(Path node) {
    node_row = row_of_node(walk.kind, node);
    Floats log_odds = clamp(splat(dot(hidden, rows[node_row])), 12);
    chance = squash(log_odds)[0];
    return log_odds[0];
}

float neural_predict(Path node) {
    prefetch_row(row_of_node(walk.kind, node * 2));
    prefetch_row(row_of_node(walk.kind, node * 2 + 1));
    return predict(node);
}

SHARED void neural_learn(int bit) {
    float error = bit - chance;
    if (__builtin_fabsf(error) < 0.005f) return;
    add_scaled(hidden_error, rows[node_row], error);
    add_scaled(rows[node_row], hidden, error * NODE_RATE * rate_of(node_row, error * error * hidden_size, 10));
}

// Returns whether the word began a new chunk.
SHARED static bool take_step(Reader *reader, const Event *word) {
    Chunk *chunk = &reader->chunk;
    if (++reader->step == CHUNK) {
        recurrence_trace(chunk);
        ROLLED for (int i = 0; i < CHUNK; i++) train_features(&reader->words[i], chunk->input_errors[i].word);
        reader->step = 0;
    }
    reader->words[reader->step] = *word;
    __builtin_memset(chunk->inputs[reader->step].word, 0, sizeof(Row));
    add_features(chunk->inputs[reader->step].word, word);
    recurrence_step(chunk, reader->step);
    return reader->step == 0;
}

COMPACT static void prefetch_event(const Event *event) {
    ROLLED for (int i = 0; i < FEATURES && event->features[i]; i++) prefetch_row(event->features[i]);
    ROLLED for (Path node = event->leaf / 2; node > 63; node /= 2) prefetch_row(row_of_node(event->kind, node));
}

// Reads a chunk of earlier text: on from the last, or now and then from a new place.
static void replay_chunk(void) {
    static uint32_t position, chunks;
    if (chunks++ % CHUNKS_PER_PLACE == 0) position = next_random();
    for (uint32_t kept = at_most(event_count, event_mask + 1);;) {
        position %= kept;
        Event event = events[position++];
        // Now and then the word itself is hidden, so that its class has to do the work.
        if (event.kind == STEP && next_random() % 4 == 0) event.features[FEATURES - 1] = 0;
        prefetch_event(&events[position & event_mask]);
        if (event.kind == STEP) {
            if (take_step(&replay, &event)) return;
            continue;
        }
        start_walk(&replay, &event);
        ROLLED for (int below = path_depth(event.leaf); below > 0; below--) {
            predict(event.leaf >> below);
            neural_learn(event.leaf >> (below - 1) & 1);
        }
        finish_walk(&replay);
    }
}

COMPACT void neural_add_word(void) {
    Event word = events[event_count++ & event_mask] = describe(STEP);
    if (!take_step(&live, &word)) return;
    eagerness = REPLAY_EAGERNESS;
    for (int i = 0; i < REPLAYS; i++) replay_chunk();
    eagerness = 1;
    recurrence_learn();
}

COMPACT void neural_start(Alphabet alphabet) {
    Event event = describe(alphabet);
    start_walk(&live, &event);
}

COMPACT void neural_finish(Path leaf) {
    walk.leaf = leaf;
    events[event_count++ & event_mask] = walk;
    finish_walk(&live);
}
