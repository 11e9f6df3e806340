// Reads numbers and times in text: the inverse of print_value.
// The text must go on to a newline, and a readable byte must come before it.
#pragma once

#include "../tokens.h"

// Each sets the token's number, form and noise, and returns the value's end, or NULL if there is none here.
const uint8_t *scan_time(const uint8_t *at, Token *token);
const uint8_t *scan_number(const uint8_t *at, Token *token);
