#include "integer.h"

enum { MAX_NODES = 1 << 18 };

static Node *new_node(unsigned bits, bool is_leaf) {
    Node *node = allocate(1, is_leaf ? sizeof(Nibble) : sizeof(Node));
    node->chances = even_nibble(bits);
    return node;
}

Forest new_forest(void) { return (Forest){.map = new_map(), .spare = new_node(4, false)}; }

Node *add_tree(Forest *forest, uint64_t key) {
    if (forest->node_count == MAX_NODES) return forest->spare;
    forest->node_count++;
    uint32_t count = map_add(&forest->map, key);
    Node *root = new_node(4, false);
    APPEND(forest->roots, count, root);
    return root;
}

Node *add_child(Forest *forest, uint32_t *child, unsigned bits, bool is_leaf) {
    if (forest->node_count == MAX_NODES) return forest->spare;
    forest->node_count++;
    Node *node = new_node(bits, is_leaf);
    *child = (uint8_t *)node - arena.start;
    return node;
}

uint64_t code_in_trees_of_stream(Forest *forest, Nodes roots, unsigned depth, uint64_t number) {
    return code_in_trees(&stream, forest, roots, depth, number);
}

uint64_t code_integer(Forest *forest, uint64_t owner, uint64_t context, unsigned depth, uint64_t number) {
    Nodes roots = {tree_for(forest, hash(owner, 0)), context ? tree_for(forest, hash(owner, context)) : NULL};
    return code_in_trees_of_stream(forest, roots, depth, number);
}
