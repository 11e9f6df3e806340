// Predicts and codes the turns of a walk down an alphabet's tree.
#pragma once

#include "dictionary.h"

void predictor_init(size_t input_length);

// Begins a walk at the root, in the contexts that the facts give now.
void predictor_start(Alphabet alphabet);

// Codes the turn taken at `node`, which `path` leads to, and learns from it.
int predictor_code(Node *node, Path path, int bit);
