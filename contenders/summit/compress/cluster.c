// Splits the symbols in two, again and again. Each split moves symbols between its sides for as
// long as that raises the mutual information between the side and the traits.
#include "cluster.h"

#include <math.h>

#include "array.h"

typedef struct {
    uint32_t trait, count;
} Tally;

typedef struct {
    uint32_t symbol;
    uint32_t mass; // the sum of its tallies
    size_t first_tally, end_tally;
    int side;
} Member;

enum { TABULATED = 1 << 12 };

static LIST(Tally) tallies;
static uint32_t (*side_counts)[2]; // by trait; all zero between splits
static double n_log_n_table[TABULATED], balance;

static double n_log_n(uint64_t n) { return n < TABULATED ? n_log_n_table[n] : n * log(n); }

// How much n log n grows from `n` to `n + more`.
static double growth(uint64_t n, uint64_t more) { return n_log_n(n + more) - n_log_n(n); }

static void add_to_side(const Member *member, uint64_t masses[2], int sign) {
    for (size_t i = member->first_tally; i < member->end_tally; i++)
        side_counts[tallies.items[i].trait][member->side] += sign * tallies.items[i].count;
    masses[member->side] += sign * (int64_t)member->mass;
}

// The better side for a member, which is on its present side if `placed`, and otherwise on neither.
static int better_side(const Member *member, const uint64_t masses[2], bool placed) {
    int here = member->side, there = !here;
    double gain = growth(masses[here] - placed * member->mass, member->mass) - growth(masses[there], member->mass);
    gain *= balance;
    for (size_t i = member->first_tally; i < member->end_tally; i++) {
        Tally tally = tallies.items[i];
        const uint32_t *counts = side_counts[tally.trait];
        gain += growth(counts[there], tally.count) - growth(counts[here] - placed * tally.count, tally.count);
    }
    return gain > 1e-9 ? there : here;
}

static void choose_sides(Member *members, size_t count) {
    uint64_t masses[2] = {};
    for (size_t i = 0; i < count; i++) {
        members[i].side = 0;
        members[i].side = i < 2 ? (int)i : better_side(&members[i], masses, false);
        add_to_side(&members[i], masses, 1);
    }
    bool moved = true;
    for (int pass = 0; moved && pass < (FAST ? 0 : 6); pass++) {
        moved = false;
        for (Member *member = members; member < members + count; member++) {
            if (better_side(member, masses, true) == member->side) continue;
            add_to_side(member, masses, -1);
            member->side = !member->side;
            add_to_side(member, masses, 1);
            moved = true;
        }
    }
    for (size_t i = 0; i < count; i++) add_to_side(&members[i], masses, -1);
}

// Moves side 0 to the front, keeping the order within each side, and returns its size.
static size_t partition(Member *members, size_t count, Member *scratch) {
    size_t zeros = 0, ones = 0;
    for (size_t i = 0; i < count; i++) {
        if (members[i].side) scratch[ones++] = members[i];
        else members[zeros++] = members[i];
    }
    for (size_t i = 0; i < ones; i++) members[zeros + i] = scratch[i];
    return zeros;
}

// A symbol that makes up much of its company gets a side to itself, which shortens the commonest walks.
static bool first_dominates(const Member *members, size_t count) {
    uint64_t mass = 0;
    for (size_t i = 0; i < count; i++) mass += members[i].mass;
    return members->mass > mass * 0.3;
}

static void split(Member *members, size_t count, Path path, Path *paths, Member *scratch) {
    if (count == 1) {
        paths[members->symbol] = path;
        return;
    }
    size_t zeros = 0;
    if (path_depth(path) + bit_length(count) < MAX_DEPTH) {
        if (first_dominates(members, count)) {
            zeros = 1;
        } else {
            choose_sides(members, count);
            zeros = partition(members, count, scratch);
        }
    }
    if (zeros == 0 || zeros == count) zeros = count / 2; // plain halves keep within MAX_DEPTH
    split(members, zeros, path * 2, paths, scratch);
    split(members + zeros, count - zeros, path * 2 + 1, paths, scratch);
}

// Returns the positions sorted by symbol, and sets where each symbol's positions end.
static uint32_t *group_positions(const Usage *usage, uint32_t *ends) {
    for (size_t i = 0; i < usage->length; i++)
        if (usage->symbols[i] != NO_SYMBOL) ends[usage->symbols[i] + 1]++;
    for (uint32_t symbol = 0; symbol < usage->symbol_count; symbol++) ends[symbol + 1] += ends[symbol];
    uint32_t *positions = NEW_ARRAY(uint32_t, ends[usage->symbol_count]);
    for (size_t i = 0; i < usage->length; i++)
        if (usage->symbols[i] != NO_SYMBOL) positions[ends[usage->symbols[i]]++] = i;
    return positions;
}

// Tallies the traits of one symbol. `counts` is by trait, and all zero before and after.
static Member tally_symbol(const Usage *usage, const uint32_t *positions, size_t count, uint32_t *counts) {
    Member member = {.symbol = usage->symbols[*positions], .first_tally = tallies.count};
    for (size_t i = 0; i < count; i++) {
        uint32_t traits[MAX_TRAITS];
        for (int j = usage->describe(positions[i], traits); j-- > 0; member.mass++)
            if (!counts[traits[j]]++) APPEND(tallies, (Tally){traits[j], 0});
    }
    member.end_tally = tallies.count;
    for (Tally *tally = tallies.items + member.first_tally; tally < tallies.items + member.end_tally; tally++) {
        tally->count = counts[tally->trait];
        counts[tally->trait] = 0;
    }
    return member;
}

static int heavier_first(const void *left, const void *right) {
    const Member *a = left, *b = right;
    return a->mass != b->mass ? (a->mass < b->mass ? 1 : -1) : (a->symbol > b->symbol) - (a->symbol < b->symbol);
}

void cluster(const Usage *usage, Path *paths) {
    for (int n = 1; n < TABULATED; n++) n_log_n_table[n] = n * log(n);
    uint32_t *ends = NEW_ARRAY(uint32_t, usage->symbol_count), *positions = group_positions(usage, ends);
    side_counts = or_exit(calloc(usage->trait_count, sizeof *side_counts));
    Member *members = NEW_ARRAY(Member, 2 * usage->symbol_count);
    size_t count = 0;
    tallies.count = 0;
    balance = usage->balance;
    for (uint32_t symbol = 0, start = 0; symbol < usage->symbol_count; start = ends[symbol++])
        if (ends[symbol] > start)
            members[count++] = tally_symbol(usage, positions + start, ends[symbol] - start, side_counts[0]);

    qsort(members, count, sizeof *members, heavier_first);
    if (count) split(members, count, ROOT_PATH, paths, members + count);
    free(members);
    free(side_counts);
    free(positions);
    free(ends);
}
