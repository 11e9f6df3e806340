// Codes whole numbers with trees of adaptive distributions, which grow as they are used.
#pragma once

#include "coder.h"
#include "map.h"

// A child is given by its place in the arena, or 0 if it was never needed. Leaves are stored without children.
typedef struct {
    Nibble chances;
    uint32_t children[16];
} Node;

// Trees, by a hash of what they are for.
typedef struct {
    Map map;
    Node **roots;
    Node *spare; // stands for every new node once there are too many, which bounds the memory
    uint32_t node_count;
} Forest;

Forest new_forest(void);
Node *add_tree(Forest *forest, uint64_t key);
Node *add_child(Forest *forest, uint32_t *child, unsigned bits, bool is_leaf);

INLINE Node *tree_for(Forest *forest, uint64_t key) {
    const MapSlot *slot = map_slot(&forest->map, key);
    return slot->key ? forest->roots[slot->index] : add_tree(forest, key);
}

// A place in a wide context's tree, and the same place in a narrow one's, or NULL.
typedef struct {
    Node *wide, *narrow;
} Nodes;

INLINE Node *child_of(Forest *forest, Node *node, unsigned symbol, unsigned bits, bool is_leaf) {
    uint32_t *child = &node->children[symbol];
    return *child ? (Node *)(arena.start + *child) : add_child(forest, child, bits, is_leaf);
}

// The next symbol has so many bits.
INLINE Nodes descend(Forest *forest, Nodes nodes, unsigned symbol, unsigned bits, bool is_leaf) {
    return (Nodes){child_of(forest, nodes.wide, symbol, bits, is_leaf),
                   nodes.narrow ? child_of(forest, nodes.narrow, symbol, bits, is_leaf) : NULL};
}

INLINE unsigned code_at(Coder *coder, Nodes nodes, unsigned symbol) {
    if (!nodes.narrow) return code_nibble(coder, &nodes.wide->chances, NIBBLE_MEMORY, symbol);
    return code_blended(coder, &nodes.wide->chances, &nodes.narrow->chances, symbol);
}

// Codes a signed number as its bit length, then its sign and bits from the top, four at a time. The first
// `depth` of those groups are modelled, so a deep tree learns single values and a shallow one a shape.
INLINE uint64_t code_in_trees(Coder *coder, Forest *forest, Nodes nodes, unsigned depth, uint64_t number) {
    uint64_t size = magnitude(number);
    unsigned length = 0, symbol;
    while ((symbol = code_at(coder, nodes, at_most(bit_length(size) - length, 15))) == 15) {
        length += 15;
        require(length <= 64);
        nodes = descend(forest, nodes, 15, 4, false);
    }
    length += symbol;
    if (length == 0) return 0;
    require(length <= 64);

    // The leading bit is known to be 1, so the sign takes its place.
    uint64_t leading = 1ull << (length - 1);
    uint64_t bits = is_negative(number) ? size : size ^ leading;
    uint64_t known = 0;
    unsigned left = length;
    do {
        unsigned step = at_most(left, 4);
        left -= step;
        nodes = descend(forest, nodes, symbol, step, !left);
        symbol = code_at(coder, nodes, bits >> left & ((1u << step) - 1));
        known = known << step | symbol;
    } while (--depth && left);
    known = known << left | code_bits(coder, left, bits);
    return known & leading ? -known : known | leading;
}

uint64_t code_in_trees_of_stream(Forest *forest, Nodes roots, unsigned depth, uint64_t number);

// The same, but slower and with far less code.
INLINE uint64_t code_seldom(Coder *coder, Forest *forest, Nodes roots, unsigned depth, uint64_t number) {
    stream = *coder;
    number = code_in_trees_of_stream(forest, roots, depth, number);
    bool decoding = coder->decoding;
    *coder = stream;
    coder->decoding = decoding; // so that the compiler still knows it
    return number;
}

// The same, by keys: `owner` names the distribution, and a `context` other than 0 narrows it.
uint64_t code_integer(Forest *forest, uint64_t owner, uint64_t context, unsigned depth, uint64_t number);
