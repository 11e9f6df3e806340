// A small neural language model that both sides learn as they go, and whose opinion of each turn
// is one more input to the mixer. It is used only if NEURAL is set.
//
//     word's features -> recurrence -> + walk's features -> max(0, x) -> dot product with the node
//
// Every feature and every node has a learned vector. Between chunks of new text, the network
// trains again on chunks of earlier text.
#pragma once

#include "token.h"

void neural_init(size_t input_length);

// Steps on from the word that the facts now hold.
void neural_add_word(void);

// A walk: start, then predict and learn at each turn, then finish with the leaf's path.
void neural_start(Alphabet alphabet);
float neural_predict(Path node); // the log-odds of a 1
void neural_learn(int bit);
void neural_finish(Path leaf);
