#include "huffman.h"

#include <string.h>

#include "format.h"

enum { SYMBOL_BITS = 9, DIGIT_BITS = 6, DIGITS = 1 << DIGIT_BITS };

// A leaf is a count above its symbol. Sorts by count, a digit at a time.
static void sort_leaves(uint64_t *leaves, int count) {
    uint64_t any = 0, sorted[FIRST_SLOT];
    for (int i = 0; i < count; i++) any |= leaves[i];
    for (int shift = SYMBOL_BITS; any >> shift; shift += DIGIT_BITS) {
        uint16_t starts[DIGITS + 1] = {};
        for (int i = 0; i < count; i++) starts[(leaves[i] >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
        for (int i = 0; i < count; i++) sorted[starts[(leaves[i] >> shift) % DIGITS]++] = leaves[i];
        memcpy(leaves, sorted, count * sizeof *leaves);
    }
}

// Huffman's method, with no weight below `floor`. Nodes from `count` on are joins, which arise in order of weight.
static void find_depths(const uint64_t *leaves, int count, uint32_t floor, uint8_t *depths) {
    uint32_t weights[2 * FIRST_SLOT];
    uint16_t parents[2 * FIRST_SLOT];
    for (int i = 0; i < count; i++) weights[i] = leaves[i] >> SYMBOL_BITS < floor ? floor : leaves[i] >> SYMBOL_BITS;
    int root = 2 * count - 2;
    for (int made = count, leaf = 0, join = count; made <= root; made++) {
        uint32_t sum = 0;
        weights[made] = UINT32_MAX;
        for (int child = 0; child < 2; child++) {
            bool takes_leaf = (leaf < count) & (weights[leaf] <= weights[join]);
            int node = takes_leaf ? leaf : join;
            leaf += takes_leaf;
            join += !takes_leaf;
            parents[node] = made;
            sum += weights[node];
        }
        weights[made] = sum;
    }
    depths[root] = 0;
    for (int node = root - 1; node >= 0; node--) depths[node] = depths[parents[node]] + 1;
}

void build_code(const uint32_t *counts, int symbols, int limit, uint8_t *bits) {
    uint64_t leaves[FIRST_SLOT];
    int count = 0;
    for (int symbol = 0; symbol < symbols; symbol++) {
        leaves[count] = (uint64_t)counts[symbol] << SYMBOL_BITS | symbol;
        count += counts[symbol] > 0;
    }
    for (int symbol = 0; count < 2; symbol++)
        if (counts[symbol] == 0) leaves[count++] = symbol;
    sort_leaves(leaves, count);

    // The lightest leaf is the deepest. Raising the smallest weights flattens the tree at almost no cost.
    uint8_t depths[2 * FIRST_SLOT];
    uint32_t floor = 1;
    do {
        find_depths(leaves, count, floor, depths);
        floor += floor / 2 + 1;
    } while (depths[0] > limit);
    memset(bits, 0, symbols);
    for (int i = 0; i < count; i++) bits[leaves[i] % (1 << SYMBOL_BITS)] = depths[i];
}

void assign_words(const uint8_t *bits, int symbols, uint16_t *words) {
    // Words are counted as fractions of 2^16, so the shorter ones simply come first.
    uint32_t next[MAX_CODE_BITS + 2] = {};
    for (int i = 0; i < symbols; i++) next[bits[i] + 1] += bits[i] ? 0x10000 >> bits[i] : 0;
    for (int n = 1; n <= MAX_CODE_BITS; n++) next[n + 1] += next[n];
    for (int i = 0; i < symbols; i++) {
        words[i] = __builtin_bitreverse16(next[bits[i]]);
        next[bits[i]] += 0x10000 >> bits[i];
    }
}
