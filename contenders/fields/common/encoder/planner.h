// Chooses each column's plan, by coding a sample of it with one change after another.
#pragma once

#include "lexer.h"
#include "series.h"

// Where series i needs a new plan, puts it in `storage[i]` and points `plans[i]` there. The columns and the
// lexicon must be as they will be when the lines are coded.
void choose_plans(const Lexed *lexed, const SeriesList *list, Plan *storage, const Plan **plans);
