// Finds the runs of lines that have the same pieces.
#pragma once

#include "../runs.h"
#include "lexer.h"

typedef struct {
    Run *items;
    size_t count; // 0 if the block should be coded line by line
} Runs;

// If it finds runs, it numbers the words again, in the order in which those will use them.
Runs find_runs(Lexed *lexed);
