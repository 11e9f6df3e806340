#include "evidence.h"

#include <immintrin.h>
#include <string.h>

#include "system.h"

#define SHORT_DEPTH 48  /* tune 16..128 */
#define LONG_DEPTH 32   /* tune 8..96 */
#define RECORD_DEPTH 24 /* tune 8..64 */

static uint8_t padded_dictionary[MAX_AGREEMENT + MAX_DICTIONARY], padded_record[MAX_AGREEMENT + MAX_RECORD];
uint8_t *const dictionary = padded_dictionary + MAX_AGREEMENT, *const record = padded_record + MAX_AGREEMENT;
const uint32_t *dictionary_origins;
uint32_t hidden_origin;

enum { SEARCH_LANES = 5, DICTIONARY_HASH_BITS = 16, RECORD_HASH_BITS = 11 };

// Visits the latest `depth` places that share the last `order` symbols. Each lane has a least agreement.
typedef struct {
    bool in_dictionary;
    int order, depth;
    uint8_t least[SEARCH_LANES];
} Search;

static const Search searches[] = {
    {true, 3, SHORT_DEPTH, {3, 4, 5}},
    {true, 6, LONG_DEPTH, {6, 8, 12, 18, 30}},
    {false, 1, RECORD_DEPTH, {1, 2, 3}},
    {false, 4, RECORD_DEPTH, {4, 6, 10, 16, 30}},
};
enum { SEARCHES = sizeof searches / sizeof *searches };

// Places with one hash, latest first. Position 0 ends a chain.
typedef struct {
    uint32_t *latest, *earlier;
} Chains;

static Chains chains[SEARCHES];
static Evidence evidence;
static bool is_seen[SYMBOLS];

static uint32_t hash_before(const Search *search, const uint8_t *place) {
    uint64_t last;
    memcpy(&last, place - sizeof last, sizeof last);
    last >>= 64 - 8 * search->order;
    return last * 0x9E3779B97F4A7C15 >> (64 - (search->in_dictionary ? DICTIONARY_HASH_BITS : RECORD_HASH_BITS));
}

static void insert(Chains chain, uint32_t hash, uint32_t at) {
    chain.earlier[at] = chain.latest[hash];
    chain.latest[hash] = at;
}

void index_dictionary(size_t length) {
    // One piece, so that a few huge pages hold it: page faults would be most of the start-up.
    size_t most = (1 << DICTIONARY_HASH_BITS) + MAX_DICTIONARY + MAX_RECORD;
    uint32_t *memory = allocate(SEARCHES * most * sizeof *memory);
    for (int i = 0; i < SEARCHES; i++) {
        const Search search = searches[i];
        chains[i].latest = memory;
        chains[i].earlier = memory + (1 << (search.in_dictionary ? DICTIONARY_HASH_BITS : RECORD_HASH_BITS));
        memory = chains[i].earlier + (search.in_dictionary ? length : MAX_RECORD);
        if (!search.in_dictionary) continue;
        for (size_t at = 1; at < length; at++) insert(chains[i], hash_before(&search, dictionary + at), at);
    }
}

// In how many symbols the texts before two places agree.
static int agreement(const uint8_t *a, const uint8_t *b) {
    __m256i before_a = _mm256_loadu_si256((const __m256i *)a - 1);
    __m256i before_b = _mm256_loadu_si256((const __m256i *)b - 1);
    return _lzcnt_u32(~_mm256_movemask_epi8(_mm256_cmpeq_epi8(before_a, before_b)));
}

static void count(uint8_t symbol, Tally lanes) {
    evidence.seen[evidence.seen_count] = symbol;
    evidence.seen_count += !is_seen[symbol];
    is_seen[symbol] = true;
    evidence.tallies[symbol] += lanes;
}

static void clear_evidence(void) {
    for (int i = 0; i < evidence.seen_count; i++) {
        evidence.tallies[evidence.seen[i]] = (Tally){};
        is_seen[evidence.seen[i]] = false;
    }
    evidence.seen_count = 0;
    memset(evidence.hints, 0, sizeof evidence.hints);
}

static void run_search(int index, size_t at, Tally least) {
    const Search *search = &searches[index];
    Chains chain = chains[index];
    const uint8_t *text = search->in_dictionary ? dictionary : record;
    const uint32_t *origins = search->in_dictionary ? dictionary_origins : NULL;
    Hint *longest = &evidence.hints[search->in_dictionary ? LONGEST_IN_DICTIONARY : LONGEST_IN_RECORD];
    uint32_t hash = hash_before(search, record + at);

    uint32_t place = chain.latest[hash];
    for (int left = search->depth; place && left > 0; place = chain.earlier[place]) {
        if (origins && origins[place] == hidden_origin) continue;
        left--;
        uint16_t length = agreement(text + place, record + at);
        if (length < search->order) continue;
        count(text[place], (Tally)(least <= length) & 1);
        if (length > longest->strength) *longest = (Hint){text[place], length};
    }
    if (!search->in_dictionary) insert(chain, hash, at);
}

// A place in an earlier value, and how many symbols it has had right since it was last wrong.
typedef struct {
    uint32_t place, right;
} Follower;

static Hint follow(Follower *follower, size_t at, bool starts_value) {
    if (follower->place == 0) return (Hint){};
    if (!starts_value) follower->right = record[follower->place++] == record[at - 1] ? follower->right + 1 : 0;
    return (Hint){record[follower->place], follower->right < MAX_AGREEMENT ? follower->right + 1 : MAX_AGREEMENT};
}

static void follow_values(size_t at) {
    static uint32_t value_start, field_starts[SYMBOLS];
    static Follower previous_value, same_field;
    if (at == 0) {
        memset(field_starts, 0, sizeof field_starts);
        value_start = previous_value.place = same_field.place = 0;
        return;
    }
    uint8_t last = record[at - 1];
    if (is_phrase(last)) {
        previous_value = (Follower){value_start, 1};
        same_field = (Follower){field_starts[last], 1};
        value_start = field_starts[last] = at;
    }
    evidence.hints[PREVIOUS_VALUE] = follow(&previous_value, at, is_phrase(last));
    evidence.hints[SAME_FIELD] = follow(&same_field, at, is_phrase(last));
}

const Evidence *gather_evidence(size_t at) {
    clear_evidence();
    follow_values(at);
    int lane = 0;
    for (int i = 0; i < SEARCHES; i++) {
        if (at == 0 && !searches[i].in_dictionary) memset(chains[i].latest, 0, sizeof(uint32_t) << RECORD_HASH_BITS);
        Tally least = ~(Tally){};
        for (int j = 0; j < SEARCH_LANES && searches[i].least[j]; j++) least[lane++] = searches[i].least[j];
        run_search(i, at, least);
    }
    return &evidence;
}
