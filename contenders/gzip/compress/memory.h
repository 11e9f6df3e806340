#pragma once

#include <stddef.h>

// Zeroed memory that lasts until exit. Every buffer has a fixed size, whatever the input's.
void *reserve(size_t bytes);
