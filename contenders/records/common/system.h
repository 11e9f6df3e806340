// All that the programs ask of the system: descriptor 0, descriptor 1 and memory.
// No stdio, because every byte of the decompressor counts. Any failure exits with status 1.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The next byte of the input, or -1 at its end.
int read_byte(void);

// The whole input, which may be a file or a pipe.
const uint8_t *read_all(size_t *length);

// Buffered: call flush_output before leaving.
void write_byte(uint8_t byte);
void flush_output(void);

// Zeroed, page-aligned memory that lasts until exit.
void *allocate(size_t bytes);
