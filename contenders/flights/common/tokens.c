#include "tokens.h"

Shared shared;
Memory learned;

void code_new_plan(Column *column, const Plan *wanted) {
    Plan plan = column->values.plan;
    column->pass = shared.pass;
    if (!code_flag(&stream, &shared.new_plan[column->values.last != 0], wanted && memcmp(wanted, &plan, sizeof plan)))
        return;
    for (int i = 0; i < PLAN_SETTINGS; i++) {
        uint16_t setting = wanted ? wanted->settings[i] : 0;
        if (code_flag(&stream, &shared.new_setting[i], setting != plan.settings[i]))
            plan.settings[i] = code_integer(&learned.forest, hash(FOR_SETTING, i), 0, 1, setting);
    }
    for (int i = 0; i < TERMS; i++) require(plan.terms[i] == 0 || plan.terms[i] / 4u - 1 < MAX_DISTANCE);
    for (int i = 0; i < KEYS; i++) require(plan.keys[i][0] <= MAX_DISTANCE && plan.keys[i][1] <= MAX_DISTANCE);
    require(plan.context <= MAX_DISTANCE && plan.unit != 1 && plan.depth >= 1);
    adopt_plan(&column->values, plan, column->key);
}

void code_new_form(Column *column, Form form) {
    if (code_flag(&stream, &shared.older_form, form.all == column->older_form.all))
        form = column->older_form;
    else
        form.all = code_integer(&learned.forest, FOR_FORM, 0, 5, form.all);
    column->older_form = column->form;
    column->form = form;
}

// A number that comes again mostly has the noise that it had before.
Noise code_noise(const Column *column, uint64_t number, Noise noise) {
    Guess *guess = guess_for(&learned, hash(hash(FOR_NOISE_ERROR, column->key), number));
    uint32_t packed = (uint32_t)noise.decimals << 16 | (uint16_t)noise.error;
    if (guess->count && code_flag(&stream, &shared.same_noise[guess->hits], packed == guess->newest)) {
        noise = (Noise){(int16_t)guess->newest, guess->newest >> 16 & 31};
    } else {
        uint64_t size = hash(column->key, bit_length(magnitude(number)));
        noise.error = code_integer(&learned.forest, hash(FOR_NOISE_ERROR, column->key), size, 2, noise.error);
        noise.decimals =
            noise.error ? code_integer(&learned.forest, FOR_NOISE_DECIMALS, size + noise.error, 2, noise.decimals) & 31
                        : 0;
    }
    learn_guess(guess, (uint32_t)noise.decimals << 16 | (uint16_t)noise.error);
    return noise;
}
