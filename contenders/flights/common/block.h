// An archive is a series of blocks, each of which stands alone. A block is a byte for its method, and then
//   STORED: its length in three bytes, and the bytes
//   LZ:     coded: its length, and LZ steps
//   FIELDS: coded: a FieldsHeader, LZ steps for the new strings, and the lines
// A method above FIELDS is the same, after the primer that it counts to.
#pragma once

#include "basics.h"

enum { STORED, LZ, FIELDS, STORED_LENGTH_BYTES = 3 };

typedef struct {
    uint32_t token_count;
    bool in_runs;
    bool end_was_added; // the last line had no newline, and was given one
    uint32_t text_length;
    uint32_t piece_count;
} FieldsHeader;

FieldsHeader code_fields_header(FieldsHeader header);

// Brings the coder to where a block of this method starts. That may decode a primer.
void prepare_for(unsigned method);

// Writes the first block's bytes to the output, and returns the rest of the archive.
Bytes decode_block(Bytes archive);
