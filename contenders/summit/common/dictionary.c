#include "dictionary.h"

#include <unistd.h>

#include "coder.h"
#include "match.h"
#include "neural.h"
#include "predictor.h"
#include "shortcut.h"
#include "spelling.h"
#include "system.h"
#include "table.h"

Node *nodes;
Token *tokens;
Path letter_paths[LETTER_COUNT];

static const Path *wanted_letters;
static uint32_t node_count, leaf_count, max_leaves, rare_count, rare_mask;

COMPACT void dictionary_init(size_t input_length, const Path *letters) {
    wanted_letters = letters;
    max_leaves = at_most(2 * input_length + LETTER_COUNT, MAX_LEAVES);
    rare_mask = (1 << index_bits(input_length / 4, 22)) - 1;
    nodes = allocate(2 * max_leaves * sizeof(Node));
    tokens = allocate((max_leaves + rare_mask + 2) * sizeof(Token));
    node_count = ALPHABETS; // the roots
    facts_init(input_length);
    spelling_init(input_length);
    match_init(input_length);
    predictor_init(input_length);
    if (NEURAL) neural_init(input_length);
}

// Codes whether a node reached for the first time is a leaf, given how its sibling fared.
COMPACT static bool code_is_leaf(Alphabet alphabet, int depth, const Node *sibling, bool is_leaf) {
    static uint32_t counts[ALPHABETS][MAX_DEPTH + 1][3][2];
    uint32_t *count = counts[alphabet][depth][sibling == nodes ? 0 : sibling->token ? 1 : 2];
    is_leaf = code_bit((count[1] + 0.5f) / (count[0] + count[1] + 1), is_leaf);
    count[is_leaf]++;
    return is_leaf || depth == MAX_DEPTH;
}

// Codes the way to a leaf, growing the tree as needed. Returns the leaf, whose token is blank
// but for its path if the leaf is new.
static Node *code_leaf(Alphabet alphabet, Path wanted) {
    Node *node = &nodes[alphabet], *sibling = nodes;
    Path path = ROOT_PATH;
    predictor_start(alphabet);
    if (NEURAL) neural_start(alphabet);
    for (int depth = 0; !node->token; depth++) {
        int turn = depth < path_depth(wanted) && path_turn(wanted, depth);
        if (!node->visits) {
            if (code_is_leaf(alphabet, depth, sibling, depth == path_depth(wanted))) {
                if (leaf_count == max_leaves) _exit(1); // a damaged archive
                node->token = ++leaf_count;
                tokens[leaf_count].path = path;
                break;
            }
            node->flipped = turn;
        }
        int bit = predictor_code(node, path, turn ^ node->flipped);
        if (!node->children[bit]) {
            if (node_count == 2 * max_leaves) _exit(1);
            sibling = bit ? &nodes[node->children[0]] : nodes;
            node->children[bit] = node_count++;
        }
        node = &nodes[node->children[bit]];
        path = path * 2 + bit;
    }
    table_finish(path);
    if (NEURAL) neural_finish(path);
    return node;
}

COMPACT static int code_letter(int wanted) {
    Node *leaf = code_leaf(LETTERS, wanted_letters ? wanted_letters[wanted] : ROOT_PATH);
    Token *letter = &tokens[leaf->token];
    if (!leaf->visits++) {
        letter->id = at_most(code_number(wanted, 9), END_OF_SPELLING);
        letter_paths[letter->id] = letter->path;
    }
    return letter->id;
}

// Codes the text of `token`, whose other fields are set.
COMPACT static void spell(Token *token, const Token *wanted) {
    spelling_start(token);
    while (token->length < MAX_TOKEN_BYTES) {
        match_hint_letter(token);
        int letter = code_letter(token->length < wanted->length ? wanted->text[token->length] : END_OF_SPELLING);
        if (letter == END_OF_SPELLING) break;
        token->text[token->length++] = letter;
        spelling_add_letter(token);
    }
    token->id = token_id(token);
}

COMPACT static const Token *code_by_walk(Alphabet alphabet, const Token *wanted) {
    static const Token escape;
    Node *leaf = code_leaf(alphabet, wanted->path);
    Token *token = &tokens[leaf->token];
    if (!leaf->visits++) {
        token->alphabet = alphabet;
        if (alphabet == MARKS) token->announces = code_number(wanted->announces, 2);
        spell(token, wanted->rare ? &escape : wanted);
    }
    if (!token->length && !token->announces) {
        Token *rare = &tokens[max_leaves + 1 + (rare_count++ & rare_mask)];
        *rare = *token;
        rare->rare = true;
        spell(token = rare, wanted);
    }
    return token;
}

COMPACT const Token *code_token(Alphabet alphabet, const Token *wanted) {
    match_hint_token(alphabet);
    const Token *token = shortcut_code(alphabet, wanted);
    if (!token) token = code_by_walk(alphabet, wanted);
    shortcut_learn(token);
    facts_add_token(token);
    spelling_remember(token);
    match_add_token(token);
    if (NEURAL && alphabet == WORDS) neural_add_word();
    return token;
}
