// Writes a block in the smallest of DEFLATE's three forms.
#pragma once

#include "code.h"

// The bits that so many bytes take as they are.
size_t stored_size(size_t length);

void write_stored(const uint8_t *bytes, size_t length, bool is_last);
void write_coded(const Token *tokens, size_t count, const Code *code, bool is_last);
