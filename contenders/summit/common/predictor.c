// Each context and each match is a lane, and lanes are worked eight at a time. A lane's state (a
// bit history, or a match's expectation) goes through a learned map to a chance, and on to the mixer.
#include "predictor.h"

#include "coder.h"
#include "match.h"
#include "mixer.h"
#include "table.h"

enum {
    MAX_LANES = MAX_CONTEXTS + MATCHES,
    MAX_GROUPS = (MAX_LANES + WIDTH - 1) / WIDTH,
    INPUTS_PER_LANE = 3,
    MAP_BANDS = 8,   // a state means different things at different nodes, so each band has a map
    COUNT_BITS = 10, // a map's entry is a chance above a count
};

typedef struct {
    int context_count, groups;
    int32_t (*maps)[MAP_BANDS][256]; // by lane
    Mixer mixer;
} Predictor;

static Predictor predictors[ALPHABETS];
static Table table;

// The walk in progress.
static Alphabet alphabet;
static uint64_t context_keys[MAX_CONTEXTS], slot_keys[MAX_CONTEXTS];
static uint32_t selector_keys[MIXERS];
static Slot *slots[MAX_GROUPS * WIDTH], spare_slots[MAX_GROUPS * WIDTH]; // lanes that are not contexts use the spares
static unsigned cell_index;

// The decision in progress.
static Ints cells[MAX_GROUPS], map_indexes[MAX_GROUPS], map_entries[MAX_GROUPS];
static Floats inputs[MAX_GROUPS * INPUTS_PER_LANE + 1];
static float vote_chance;

COMPACT void predictor_init(size_t input_length) {
    history_init();
    table_init(&table, at_most((input_length + 1024) * TABLE_BYTES_PER_BYTE, (size_t)TABLE_MIB << 20));
    for (int i = 0; i < ALPHABETS; i++) {
        Predictor *predictor = &predictors[i];
        predictor->context_count = recipes[i].context_count;
        predictor->groups = (predictor->context_count + MATCHES + WIDTH - 1) / WIDTH;
        size_t entries = predictor->groups * WIDTH * MAP_BANDS * 256;
        int32_t *maps = allocate(entries * sizeof *maps);
        for (size_t entry = 0; entry < entries; entry++) {
            const uint8_t *count = history_states[entry % 256].count;
            maps[entry] = ((2 * count[1] + 1) << 20) / (count[0] + count[1] + 1) << COUNT_BITS;
        }
        predictor->maps = (void *)maps;
        mixer_init(&predictor->mixer, predictor->groups * INPUTS_PER_LANE + 1, input_length);
    }
}

// Starts fetching the slots for the levels from `path` down, so that their cache misses overlap.
static void request_slots(Path path) {
    ROLLED for (int i = 0; i < predictors[alphabet].context_count; i++) {
        slot_keys[i] = (context_keys[i] ^ path * 0x2545F4914F6CDD1D) * 0x9E3779B97F4A7C15;
        __builtin_prefetch(table_line(&table, slot_keys[i]));
    }
    cell_index = 0;
}

static void find_slots(const Predictor *predictor) {
    ROLLED for (int i = 0; i < predictor->context_count; i++) slots[i] = table_find(&table, slot_keys[i]);
    cell_index = 1;
}

void predictor_start(Alphabet next) {
    alphabet = next;
    const Recipe *recipe = &recipes[alphabet];
    ROLLED for (int i = 0; i < recipe->context_count; i++)
        context_keys[i] = context_hash(recipe->contexts[i], hash(alphabet << 8, i));
    request_slots(ROOT_PATH);
    ROLLED for (int i = 0; i < MIXERS; i++) selector_keys[i] = context_hash(recipe->selectors[i].context, 0);
    ROLLED for (int i = recipe->context_count; i < predictors[alphabet].groups * WIDTH; i++) slots[i] = &spare_slots[i];
}

// Gives each match's lane a state: 0 if the walk has left the path it expects.
static void apply_hints(const Predictor *predictor, Path path, int depth) {
    int votes[2] = {}, best = 0;
    ROLLED for (int i = 0; i < MATCHES; i++) {
        int state = 0, below = path_depth(hints[i].path) - depth;
        if (below > 0 && hints[i].path >> below == path) {
            int turn = hints[i].path >> (below - 1) & 1;
            state = 1 + hints[i].confidence * 2 + turn;
            votes[turn]++;
            if (hints[i].confidence > best) best = hints[i].confidence;
        }
        slots[predictor->context_count + i]->cells[cell_index] = (Cell){state, 0};
    }
    int more = votes[votes[1] > votes[0]], fewer = votes[votes[1] <= votes[0]];
    facts[HINTED] = (best / 4 * 8 + more) * 2 + (fewer > 0);
}

static Floats chance_in(Ints map_entry) { return to_floats(map_entry) * 0x1p-31f; }

static void gather_inputs(const Predictor *predictor, const Node *node, int depth) {
    int band = alphabet == WORDS ? at_most(bit_length(node->visits) / 3 , MAP_BANDS - 1) : at_most(depth, MAP_BANDS - 1);
    if (0) band = at_most(alphabet == WORDS ? depth / 2 : depth, MAP_BANDS - 1);
    Ints first_entry = (Ints){0, 1, 2, 3, 4, 5, 6, 7} * (MAP_BANDS * 256) + band * 256;
    Floats votes = {};
    uint64_t seen = 0;
    ROLLED for (int group = 0; group < predictor->groups; group++, first_entry += WIDTH * MAP_BANDS * 256) {
        Ints cell, entry;
        UNROLLED for (int i = 0; i < WIDTH; i++) {
            int16_t both;
            __builtin_memcpy(&both, &slots[group * WIDTH + i]->cells[cell_index], sizeof both);
            cell[i] = both;
        }
        Ints history = cell & 255, index = first_entry + history, known = history != 0;
        entry = (Ints)_mm256_i32gather_epi32((int *)predictor->maps, (__m256i)index, 4);
        cells[group] = cell;
        map_indexes[group] = index;
        map_entries[group] = entry;
        seen |= (uint64_t)_mm256_movemask_ps((Floats)known) << group * WIDTH;

        Floats chance = chance_in(entry), vote = to_floats(cell >> 8) * (1.0f / 64);
        Floats *to = &inputs[1 + group * INPUTS_PER_LANE];
        to[0] = keep_where(known, stretch(chance));
        to[1] = keep_where(known, (chance - 0.5f) * 2);
        to[2] = vote * 2;
        votes += vote;
    }
    Floats vote_sum = clamp(splat(sum_of(votes)), 12);
    vote_chance = squash(vote_sum)[0];
    inputs[0] = stretch((Floats){node->chances[0], node->chances[1], node->chances[2]} + 0.5f);
    inputs[0][3] = 0.5f;
    inputs[0][4] = vote_sum[0];
    facts[SEEN] = (seen & 127) + 128 * (__builtin_popcountll(seen) / 6);
}

static void update_cells(const Predictor *predictor, int bit, float vote_error) {
    ROLLED for (int group = 0; group < predictor->groups; group++) {
        Ints cell = cells[group], entry = map_entries[group], count = entry & ((1 << COUNT_BITS) - 1);
        Floats step = ((float)bit - chance_in(entry)) / (to_floats(count) + 2.5f);
        entry += ((Ints)_mm256_cvttps_epi32(step * (1 << (31 - COUNT_BITS))) << COUNT_BITS) - (count < 1023);
        Floats rate = 4 + 4 / (to_floats(cell & 255) * 0.1f + 1);
        Ints vote = round_to_ints(clamp(multiply_add(rate, splat(vote_error), to_floats(cell >> 8)), 127));
        Ints index = map_indexes[group];
        UNROLLED for (int i = 0; i < WIDTH; i++) {
            ((int32_t *)predictor->maps)[index[i]] = entry[i];
            slots[group * WIDTH + i]->cells[cell_index] = (Cell){history_next[bit][cell[i] & 255], vote[i]};
        }
    }
}

static void update_node(Node *node, int bit) {
    static const float slowest[] = {1.0f / 8, 1.0f / 64, 1.0f / 2048};
    float rate = 1 / (++node->visits + 1.0f);
    for (int i = 0; i < COUNT_OF(slowest); i++)
        node->chances[i] += (bit - 0.5f - node->chances[i]) * (rate > slowest[i] ? rate : slowest[i]);
}

int predictor_code(Node *node, Path path, int bit) {
    Predictor *predictor = &predictors[alphabet];
    int depth = path_depth(path);
    if (!cell_index) find_slots(predictor);
    __builtin_prefetch(&nodes[node->children[0]]);
    __builtin_prefetch(&nodes[node->children[1]]);

    if (!node->visits) { // the first turn at a node is 0 by definition, and needs only remembering
        ROLLED for (int i = 0; i < predictor->context_count; i++) slots[i]->cells[cell_index].history = history_next[0][0];
        bit = 0;
    } else {
        apply_hints(predictor, path, depth);
        gather_inputs(predictor, node, depth);
        facts[NODE] = node->visits > 256 ? node - nodes + 1 : 0;
        facts[DEPTH] = depth;
        facts[VISITS] = bit_length(node->visits) * 2 + !node->children[1];
        uint32_t keys[MIXERS];
        ROLLED for (int i = 0; i < MIXERS; i++) keys[i] = selector_keys[i] + facts[recipes[alphabet].selectors[i].decision];
        bit = code_bit(mixer_predict(&predictor->mixer, inputs, keys, depth), bit);
        update_cells(predictor, bit, bit - vote_chance);
    }
    cell_index = cell_index * 2 + bit;
    if (cell_index >> LEVELS_PER_SLOT) {
        cell_index = 0;
        if (!nodes[node->children[bit]].token) request_slots(path * 2 + bit);
    }
    // This comes last so that it runs while the slots are on their way.
    if (node->visits) mixer_update(&predictor->mixer, inputs, bit);
    update_node(node, bit);
    return bit;
}
