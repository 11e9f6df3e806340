// Chooses each column's plan, by coding a sample of it with one change after another.
#pragma once

#include "lexer.h"
#include "series.h"

// A plan for each series, or NULL where it needs no new one. The columns and the
// lexicon must be as they will be when the lines are coded.
const Plan **choose_plans(const Lexed *lexed, const SeriesList *list, bool in_runs);
