// Each context and each match is a lane, and lanes are worked eight at a time. A lane's state (a
// bit history, or a match's expectation) goes through a learned map to a chance, and on to the mixer.
#include "predictor.h"

#include "coder.h"
#include "correction.h"
#include "history.h"
#include "match.h"
#include "mixer.h"
#include "neural.h"
#include "system.h"
#include "table.h"

enum {
    MAX_GROUPS = (MAX_CONTEXTS + OTHER_LANES + WIDTH - 1) / WIDTH,
    MAP_BANDS = 8,   // a state means different things at different nodes, so each band has a map
    COUNT_BITS = 10, // a map's entry is a chance above a count
};

typedef struct {
    int context_count, groups;
    int32_t *maps; // by lane, band and state
    Mixer mixer;
} Predictor;

static Predictor predictors[ALPHABETS];

// The walk in progress.
static Alphabet alphabet;
static uint64_t context_keys[MAX_CONTEXTS];
static uint32_t selector_keys[MIXERS];
static Slot *slots[MAX_GROUPS * WIDTH], spare_slots[MAX_GROUPS * WIDTH]; // lanes that are not contexts use the spares
static unsigned cell_index, word_count;

// The decision in progress.
static Ints cells[MAX_GROUPS], map_indexes[MAX_GROUPS], map_entries[MAX_GROUPS];
static Floats inputs[MAX_GROUPS * INPUTS_PER_LANE + 1];
static float vote_chance;

// The fast setting's count is a constant, so that its loops are unrolled.
static int groups_of(const Predictor *predictor) { return FAST ? 1 : predictor->groups; }

COMPACT void predictor_init(size_t input_length) {
    history_init();
    table_init(at_most((input_length + 1024) * TABLE_BYTES_PER_BYTE, (size_t)TABLE_MIB << 20));
    for (int i = 0; i < ALPHABETS; i++) {
        Predictor *predictor = &predictors[i];
        predictor->context_count = recipes[i].context_count;
        predictor->groups = (predictor->context_count + OTHER_LANES + WIDTH - 1) / WIDTH;
        size_t entries = predictor->groups * WIDTH * MAP_BANDS * 256;
        predictor->maps = allocate(entries * sizeof *predictor->maps);
        for (size_t entry = 0; entry < entries; entry++) {
            const uint8_t *count = history_states[entry % 256].count;
            predictor->maps[entry] = ((2 * count[1] + 1) << 20) / (count[0] + count[1] + 1) << COUNT_BITS;
        }
        mixer_init(&predictor->mixer, predictor->groups * INPUTS_PER_LANE + 1, input_length);
    }
}

void predictor_start(Alphabet next) {
    alphabet = next;
    word_count += alphabet == WORDS;
    const Recipe *recipe = &recipes[alphabet];
    ROLLED for (int i = 0; i < recipe->context_count; i++) {
        const Fact *context = recipe->contexts[i];
        context_keys[i] = context_hash(context, hash(alphabet << 8, i)) * 2 + is_local(context);
    }
    table_start(context_keys, recipe->context_count, facts[PAGE]);
    cell_index = 0;
    ROLLED for (int i = 0; i < MIXERS; i++) selector_keys[i] = context_hash(recipe->selectors[i].context, 0);
    ROLLED for (int i = recipe->context_count; i < groups_of(&predictors[alphabet]) * WIDTH; i++) slots[i] = &spare_slots[i];
}

static int age_of_turn(const Node *node, int turn) { return at_most(bit_length(word_count - node->times[turn]), 15); }

// Gives a state to the lanes that are not contexts. A match's is 0 if the walk has left the path
// that it expects. The last lane's tells how long ago each turn was taken here.
static void set_other_lanes(Slot **lanes, const Node *node, Path path, int depth) {
    int votes[2] = {}, best = 0;
    ROLLED for (int i = 0; i < MATCHES; i++) {
        int state = 0, below = path_depth(hints[i].path) - depth;
        if (below > 0 && hints[i].path >> below == path) {
            int turn = hints[i].path >> (below - 1) & 1;
            state = 1 + hints[i].confidence * 2 + turn;
            votes[turn]++;
            if (hints[i].confidence > best) best = hints[i].confidence;
        }
        lanes[i]->cells[cell_index] = (Cell){state, 0};
    }
    lanes[MATCHES]->cells[cell_index] = (Cell){age_of_turn(node, 0) * 16 + age_of_turn(node, 1), 0};
    int more = votes[votes[1] > votes[0]], fewer = votes[votes[1] <= votes[0]];
    facts[HINTED] = (best / 4 * 8 + more) * 2 + (fewer > 0);
}

static Floats chance_in(Ints map_entry) { return to_floats(map_entry) * 0x1p-31f; }

// `opinion` is the network's.
static void gather_inputs(const Predictor *predictor, const Node *node, int depth, float opinion) {
    int band = at_most(alphabet == WORDS ? bit_length(node->visits) / 3 : depth, MAP_BANDS - 1);
    Ints first_entry = (Ints){0, 1, 2, 3, 4, 5, 6, 7} * (MAP_BANDS * 256) + band * 256;
    Floats votes = {};
    uint64_t seen = 0;
    ROLLED for (int group = 0; group < groups_of(predictor); group++, first_entry += WIDTH * MAP_BANDS * 256) {
        Shorts both;
        UNROLLED for (int i = 0; i < WIDTH; i++) both[i] = slots[group * WIDTH + i]->cell_bits[cell_index];
        Ints cell = cells[group] = __builtin_convertvector(both, Ints), history = cell & 255, known = history != 0;
        map_indexes[group] = first_entry + history;
        map_entries[group] = look_up(predictor->maps, map_indexes[group]);
        seen |= (uint64_t)_mm256_movemask_ps((Floats)known) << group * WIDTH;

        Floats chance = chance_in(map_entries[group]), vote = to_floats(cell >> 8) * (1.0f / 64);
        Floats *to = &inputs[1 + group * INPUTS_PER_LANE];
        to[0] = keep_where(known, stretch(chance));
        to[1] = keep_where(known, (chance - 0.5f) * 2);
        if (VOTES) to[2] = vote * 2;
        votes += vote;
    }
    facts[SEEN] = (seen & 127) + 128 * (__builtin_popcountll(seen) / 6);

    Floats others = stretch((Floats){node->chances[0], node->chances[1], node->chances[2]} + 0.5f);
    others[3] = 0.5f;
    if (VOTES) { // they learn what the node's own average, or the network, leaves unsaid
        Floats verdict = clamp(splat(sum_of(votes) + (NEURAL ? opinion : others[2])), 12);
        vote_chance = squash(verdict)[0];
        others[4] = verdict[0];
    }
    if (NEURAL) {
        others[5] = opinion * 2;
        others[6] = squash(splat(opinion))[0] * 4 - 2;
    }
    inputs[0] = others;
}

static void update_lanes(const Predictor *predictor, int bit) {
    int groups = groups_of(predictor), index = cell_index;
    float vote_error = bit - (vote_chance + predictor->mixer.chance) / 2;
    ROLLED for (int group = 0; group < groups; group++) {
        Ints entry = map_entries[group], count = entry & ((1 << COUNT_BITS) - 1), history = cells[group] & 255;
        Floats step = ((float)bit - chance_in(entry)) / (to_floats(count) + 2.5f);
        Ints change = (Ints)_mm256_cvttps_epi32(step * (1 << (31 - COUNT_BITS)));
        map_entries[group] = entry + change * (1 << COUNT_BITS) - (count < (1 << COUNT_BITS) - 1);

        Floats rate = 5 + 6 / (to_floats(history) * 0.1f + 1);
        Ints vote = round_to_ints(clamp(multiply_add(rate, splat(vote_error), to_floats(cells[group] >> 8)), 127));
        cells[group] = look_up(history_next[bit], history) + vote * (VOTES ? 256 : 0);
    }
    int32_t *maps = predictor->maps;
    ROLLED for (int group = 0; group < groups; group++)
        UNROLLED for (int i = group * WIDTH; i < group * WIDTH + WIDTH; i++) {
            maps[((int32_t *)map_indexes)[i]] = ((int32_t *)map_entries)[i];
            slots[i]->cell_bits[index] = ((int32_t *)cells)[i];
        }
}

static void update_node(Node *node, int bit) {
    static const float slowest[] = {1.0f / 8, 1.0f / 64, 1.0f / 2048};
    float rate = 1 / (++node->visits + 1.0f);
    for (int i = 0; i < COUNT_OF(slowest); i++)
        node->chances[i] += (bit - 0.5f - node->chances[i]) * (rate > slowest[i] ? rate : slowest[i]);
    node->times[bit] = word_count;
}

int predictor_code(Node *node, Path path, int bit) {
    Predictor *predictor = &predictors[alphabet];
    int depth = path_depth(path);
    __builtin_prefetch(&nodes[node->children[0]]);
    __builtin_prefetch(&nodes[node->children[1]]);
    if (!FAST) correction_request(context_keys, path);
    float opinion = NEURAL ? neural_predict(path) : 0;
    if (!cell_index) {
        table_find(slots);
        cell_index = 1;
    }

    if (!node->visits) { // the first turn at a node is 0 by definition, and needs only remembering
        ROLLED for (int i = 0; i < predictor->context_count; i++) slots[i]->cells[cell_index].history = ONE_ZERO;
        bit = 0;
    } else {
        set_other_lanes(&slots[predictor->context_count], node, path, depth);
        gather_inputs(predictor, node, depth, opinion);
        facts[NODE] = node->visits > 256 ? node - nodes + 1 : 0;
        facts[DEPTH] = depth;
        facts[VISITS] = bit_length(node->visits) * 2 + !node->children[1];
        uint32_t keys[MIXERS];
        ROLLED for (int i = 0; i < MIXERS; i++) keys[i] = selector_keys[i] + facts[recipes[alphabet].selectors[i].decision];
        float log_odds = mixer_predict(&predictor->mixer, inputs, keys, depth);
        bit = FAST ? code_bit(predictor->mixer.chance, bit) : correction_code(log_odds, bit);
    }
    unsigned next_cell = cell_index * 2 + bit;
    if (next_cell >> LEVELS_PER_SLOT) {
        next_cell = 0;
        if (!nodes[node->children[bit]].token) table_request(path * 2 + bit);
    }
    // Learning comes last so that it runs while the slots are on their way.
    if (node->visits) {
        update_lanes(predictor, bit);
        mixer_update(&predictor->mixer, inputs, bit);
    }
    if (NEURAL) neural_learn(bit);
    update_node(node, bit);
    cell_index = next_cell;
    return bit;
}
