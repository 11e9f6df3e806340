// Where the first match is all but certain, one flag says whether it is right, and a yes spares
// the whole walk. Boilerplate and repeated passages then take little time.
#pragma once

#include "token.h"

// Returns the token if the flag coded it, or null if it needs a walk.
const Token *shortcut_code(Alphabet alphabet, const Token *wanted);

// Notes which token came, however it was coded.
void shortcut_learn(const Token *token);
