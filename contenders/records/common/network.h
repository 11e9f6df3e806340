// A network with one hidden layer. It adds up a question's rows, keeps the positive sums, and weighs them
// by a row that all questions share plus a row for the question's topic. It learns nothing while coding.
#pragma once

#include "questions.h"

enum { SHARED_OUTPUT_ROW = INPUT_ROWS, OUTPUT_ROWS, ROWS = OUTPUT_ROWS + TOPICS, VECTORS = WIDTH / 8 };

typedef float Vector __attribute__((vector_size(32)));
typedef Vector Row[VECTORS];

extern Row network[ROWS];

// The chance of a yes. Leaves the hidden layer in `hidden`.
float evaluate(const Question *question, Row hidden);

// The chance of a yes, out of 65536, and never certain.
uint32_t chance_of_yes(const Question *question);

static inline float sum_of(Vector v) {
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}
