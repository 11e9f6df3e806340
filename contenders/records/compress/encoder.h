// The arithmetic encoder. It writes to memory, so that two archives can be compared.
#pragma once

#include "../common/symbols.h"

void start_archive(void);

// `chance` is that of a 1, out of 65536.
void encode_bit(bool bit, uint32_t chance);

Bytes finish_archive(void);
