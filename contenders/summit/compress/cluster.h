// Builds a binary tree in which symbols that are used alike are neighbours and common symbols are
// near the root. Contexts then learn about whole classes at once, and a walk takes few turns.
#pragma once

#include "../common/token.h"

enum { MAX_TRAITS = 4, NO_SYMBOL = UINT32_MAX };

typedef struct {
    const uint32_t *symbols; // one for each position, or NO_SYMBOL
    size_t length;
    uint32_t symbol_count, trait_count;
    double balance; // above 1, even splits are preferred to informative ones
    // Lists the traits of the occurrence at `position`, such as its neighbours. Returns how many.
    int (*describe)(size_t position, uint32_t traits[MAX_TRAITS]);
} Usage;

// Sets the path of every symbol that occurs.
void cluster(const Usage *usage, Path *paths);
