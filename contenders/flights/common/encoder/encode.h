// Encodes a block by a given method. This folder is under common/ because the trainer needs it too.
#pragma once

#include "../model.h"
#include "lexer.h"

// Each returns what follows the method's byte. Encoding spoils the tokens.
Bytes encode_as_lz(Bytes block);
Bytes encode_as_fields(Lexed *lexed, size_t block_length, unsigned method);
