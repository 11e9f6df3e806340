// Decides what the dictionary holds and how its trees are shaped.
#pragma once

#include "tokenizer.h"

// Sets `rare` and `path` in every distinct token, and the path of every letter that is needed.
void plan_dictionary(Text *text, Path letter_paths[LETTER_COUNT]);
