// A set of strings, numbered in the order in which they were added. It points into its callers' bytes.
#pragma once

#include "../map.h"

typedef struct {
    Map map;
    Bytes *items;
    uint32_t count;
    size_t bytes; // of all of them, with a zero after each
} Strings;

// The string's number, which is `strings->count` as it was if the string is new.
uint32_t intern(Strings *strings, Bytes string);
