// The fastest level's parse. It looks only at the positions that it reaches, and one past each match.
#pragma once

#include "parse.h"

// As `parse`, but it sets the gaps too.
Parse parse_lazily(Chunk chunk, const Candidates *candidates, size_t start, size_t end, const Prices *prices,
                   Token *tokens);
