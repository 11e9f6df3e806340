// A token is a piece and the value after it. This codes what a value needs besides its number.
#pragma once

#include "columns.h"

typedef struct {
    uint64_t number;
    uint32_t piece;
    Form form;
    Noise noise;
    uint32_t column; // the encoder's own count, which finds the plan
} Token;

// Owners of distributions and guesses that belong to no column.
enum { FOR_RANK = 1, FOR_SETTING, FOR_NOISE_ERROR, FOR_NOISE_DECIMALS, FOR_FORM, FOR_RUN };

// What all columns share.
typedef struct {
    uint32_t pass; // counts the primer and the block
    bool form_changed;
    Flag same_form[4], older_form;
    Flag new_plan[2], new_setting[PLAN_SETTINGS];
    Flag same_noise[4];
    Flag shortcuts[SHORTCUTS][2];
} Shared;

extern Shared shared;
extern Memory learned;

void code_new_plan(Column *column, const Plan *wanted);
void code_new_form(Column *column, Form form);
Noise code_noise(const Column *column, uint64_t number, Noise noise);

// A column's first value in a block may bring a new plan. With NULL, it keeps the one that it has.
INLINE void code_plan(Column *column, const Plan *wanted) {
    if (column->pass != shared.pass) code_new_plan(column, wanted);
}

INLINE Form code_form(Column *column, Form form) {
    // Missing values come in rows, so forms tend to change together.
    unsigned state = shared.form_changed + 2 * (column->form.kind == WORD);
    shared.form_changed =
        !code_young_flag(&stream, &column->same_form[state], &shared.same_form[state], form.all == column->form.all);
    if (shared.form_changed) code_new_form(column, form);
    return column->form;
}
