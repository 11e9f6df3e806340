// Keeps the facts about the token being spelled.
#pragma once

#include "token.h"

void spelling_init(size_t input_length);
void spelling_start(const Token *token);

// The token has just gained a letter.
void spelling_add_letter(const Token *token);

// Notes a word that was used. Dictionary words are spelled only once, so this is how a rare word
// gets help from a common relative nearby.
void spelling_remember(const Token *token);
