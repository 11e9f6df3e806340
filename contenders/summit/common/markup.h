// Follows XML and wiki markup to keep the facts about where we are: page, line, bracket, field.
// It only informs predictions, so broken markup costs bytes and nothing else.
#pragma once

#include "token.h"

void markup_add_token(const Token *token);
