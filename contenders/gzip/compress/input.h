// Reads descriptor 0 a chunk at a time, and keeps gzip's checksum.
#pragma once

#include "format.h"

// How far past a chunk's end its bytes may be read. Past the input's end they have no meaning.
enum { LOOKAHEAD = 512 };

typedef struct {
    const uint8_t *bytes;
    size_t length;
    size_t history;   // input before the chunk, up to WINDOW
    size_t available; // input from the chunk's start on; more than `length` unless this is the last chunk
} Chunk;

Chunk read_chunk(void);

// Of all that has been read.
uint32_t input_crc(void);
uint64_t input_length(void);
