#include "planner.h"

#include "../history.h"
#include "relations.h"

enum { LEAST_ROWS = 6, SMALL_SAMPLE = 200, USUAL_TRIALS = 22, TRIAL_OVERHEAD = 30, LEAST_BITS = 3 * PLAN_SETTING_BITS };

// What the coder will know at a token, besides the fields before it.
typedef struct {
    uint64_t match;
    uint8_t match_trust;
    bool has_match, is_word, is_new_word;
} Outlook;

typedef struct {
    const Lexed *lexed;
    bool in_runs;
    Memory memory;
    uint32_t trials;
    Field *fields;
    Outlook *outlooks;
    int64_t effort; // how many more values may be coded
} Planner;

typedef struct {
    Planner *planner;
    const Series *series;
    Sample sample;
    Values start; // as the primer left the column
    Plan best;
    uint64_t cost; // of the best plan over the whole column, in sixteenths of a bit
} Search;

// Goes through the tokens as lines.c will, but codes nothing.
static void foresee(Planner *planner, const SeriesList *list) {
    History *history = planner->in_runs ? NULL : new_history();
    const Lexed *lexed = planner->lexed;
    uint64_t *lasts = allocate(list->count, sizeof *lasts);
    bool *is_used = allocate(lexicon.word_count, sizeof *is_used);
    uint32_t shape = 0;
    for (size_t i = 0; i < lexed->count; i++) {
        const Token *token = &lexed->tokens[i];
        Outlook outlook = {.is_word = token->form.kind == WORD};
        outlook.is_new_word = outlook.is_word && token->number >= lexicon.words_used && !is_used[token->number];
        if (outlook.is_new_word) is_used[token->number] = true;
        if (history && history->match) {
            const Field *match = &history->fields[history->match];
            outlook.has_match = match->piece == token->piece && token->form.kind != TIME;
            outlook.match = match->number;
            outlook.match_trust = match_trust(history);
        }
        planner->outlooks[i] = outlook;

        Field field = {token->number, (int32_t)(token->number - lasts[token->column]), token->piece};
        lasts[token->column] = token->number;
        shape = hash(shape, token->piece);
        if (lexicon.pieces[token->piece].ends_line) {
            field.number = history ? shape : 0;
            shape = 0;
        }
        planner->fields[i] = field;
        if (history) history_add(history, field, token->form.kind == TIME);
    }
}

static uint64_t cost_of(Search *search, Plan plan) {
    size_t mark = arena_mark();
    Memory memory = search->planner->memory;
    memory.forest = new_forest();
    const Sample *sample = &search->sample;
    Values values = search->start;
    values.last = sample->fields[sample->places[0]].number;
    values.mean = values.last * 16;
    memset(values.flags, 0, sizeof values.flags);
    adopt_plan(&values, plan, 0);
    values.family = hash(0, ++search->planner->trials); // so that it meets none of the earlier trials' guesses
    start_encoding();
    for (uint32_t row = 1; row < sample->count; row++) {
        const Field *here = &sample->fields[sample->places[row]];
        const Outlook *outlook = &search->planner->outlooks[sample->places[row]];
        Field match = {.number = outlook->match};
        Setting setting = {here, outlook->has_match ? &match : NULL, outlook->has_match ? outlook->match_trust : 0,
                           outlook->is_word, outlook->is_new_word ? here->number : UINT32_MAX};
        code_value(&memory, &values, &setting, here->number);
    }
    search->planner->effort -= sample->count + TRIAL_OVERHEAD;
    arena_release(mark);

    uint64_t cost =
        encoded_cost() + (stream.span_count * SYMBOL_MILLIBITS + stream.upsets * UPSET_MILLIBITS) * 16 / 1000;
    cost = cost * search->series->count / sample->count;
    for (int i = 0; i < PLAN_SETTINGS; i++)
        if (plan.settings[i] != search->start.plan.settings[i]) cost += 16 * PLAN_SETTING_BITS;
    // Look-ups slow the decoder, so each must save a little.
    unsigned lookups = (plan.keys[0][0] != 0) + (plan.keys[1][0] != 0) + (plan.context != 0);
    return cost + (uint64_t)lookups * search->series->count * LOOKUP_MILLIBITS * 16 / 1000;
}

static bool try_plan(Search *search, Plan plan) {
    if (search->planner->effort <= 0 || !memcmp(&plan, &search->best, sizeof plan)) return false;
    uint64_t cost = cost_of(search, plan);
    if (cost >= search->cost) return false;
    search->best = plan;
    search->cost = cost;
    return true;
}

// Tries the best plan so far with one setting changed.
#define TRY(search, setting, value) \
    ({ \
        Plan changed = (search)->best; \
        changed.setting = (value); \
        try_plan(search, changed); \
    })

static void try_keys(Search *search, unsigned first, unsigned partner, unsigned second) {
    Plan plan = search->best;
    const uint16_t keys[KEYS][2] = {{first, first ? partner : 0}, {first ? second : 0, 0}};
    memcpy(plan.keys, keys, sizeof keys);
    try_plan(search, plan);
}

static void try_estimates(Search *search) {
    Plan plan = search->best;
    memset(plan.terms, 0, sizeof plan.terms);
    for (plan.origin = FROM_ZERO; plan.origin <= FROM_STEP; plan.origin++) {
        plan.depth = plan.origin == FROM_ZERO ? 3 : 1;
        try_plan(search, plan);
        Plan with_terms = plan;
        with_terms.depth = 1;
        with_terms.offers_estimate = 1;
        if (plan.origin <= FROM_LAST && find_terms(&search->sample, &with_terms)) try_plan(search, with_terms);
    }
}

static void try_menus(Search *search, const Sources *sources) {
    Plan plan = {.stray_words = search->best.stray_words, .has_menu = 1, .depth = 1};
    try_plan(search, plan);
    plan.context = BY_SOURCE + sources->coarse[0];
    if (sources->coarse[0]) try_plan(search, plan);
}

static bool is_cheap(const Search *search) {
    return search->cost < 16 * LEAST_BITS || search->cost < search->series->count / 4 || search->planner->effort <= 0;
}

static void improve(Search *search) {
    if (search->series->word_count && search->series->word_count < search->series->count) TRY(search, stray_words, 1);
    try_keys(search, NO_SOURCE, NO_SOURCE, NO_SOURCE);
    if (is_cheap(search)) return;
    uint16_t unit = find_unit(&search->sample);
    TRY(search, unit, unit);
    try_estimates(search);
    if (is_cheap(search)) return;

    Sources sources = find_sources(&search->sample);
    try_keys(search, sources.best[0], NO_SOURCE, NO_SOURCE);
    try_keys(search, sources.best[0], sources.partner, NO_SOURCE);
    try_keys(search, sources.best[0], sources.partner, sources.best[0]);
    if (search->best.keys[0][0]) {
        try_keys(search, search->best.keys[0][0], search->best.keys[0][1], sources.best[1]);
        TRY(search, origin, FROM_KEYED);
    }
    TRY(search, recalls, !search->best.recalls);
    if (is_cheap(search)) return;

    if (sources.has_few_values) try_menus(search, &sources);
    TRY(search, offers_estimate, !search->best.offers_estimate);
    TRY(search, context, NO_CONTEXT);
    TRY(search, context, BY_LAST_MISS);
    TRY(search, context, BY_MEAN);
    for (int i = 0; i < SOURCE_CHOICES && sources.coarse[i]; i++) TRY(search, context, BY_SOURCE + sources.coarse[i]);
    if (search->best.context > BY_SOURCE) {
        // A context that picks the values themselves is wasted on differences.
        Plan direct = {.stray_words = search->best.stray_words,
                       .recalls = search->best.recalls,
                       .context = search->best.context,
                       .depth = 3};
        try_plan(search, direct);
    }
    if (!TRY(search, depth, search->best.depth + 1) && search->best.depth > 1)
        TRY(search, depth, search->best.depth - 1);
    TRY(search, unit, search->best.unit ? 0 : unit);
    try_keys(search, NO_SOURCE, NO_SOURCE, NO_SOURCE);
}

// Terms and keys may come from the line so far. Only outside runs is the line before known in full.
static unsigned reach_of(const Planner *planner, uint32_t place) {
    enum { BEYOND_LINE = 24 };
    unsigned back = 0;
    while (back < place && back < MAX_DISTANCE && !lexicon.pieces[planner->fields[place - back - 1].piece].ends_line)
        back++;
    return at_most(back + (planner->in_runs ? 0 : BEYOND_LINE), MAX_DISTANCE - FIELD_BEFORE);
}

static void take_sample(Search *search, uint32_t rows) {
    const Series *series = search->series;
    const uint32_t *places = series->places + (series->count - rows) / 3;
    search->sample = (Sample){search->planner->fields, places, rows, reach_of(search->planner, places[rows / 2])};
    search->cost = cost_of(search, search->best);
}

static bool is_constant(const Planner *planner, const Series *series) {
    for (uint32_t i = 1; i < series->count; i++)
        if (planner->fields[series->places[i]].change) return false;
    return true;
}

static int dearest_first(const void *a, const void *b) {
    const Search *first = a, *second = b;
    if (first->cost != second->cost) return first->cost > second->cost ? -1 : 1;
    return first->series < second->series ? -1 : first->series > second->series;
}

const Plan **choose_plans(const Lexed *lexed, const SeriesList *list, bool in_runs) {
    const Plan **plans = allocate(list->count, sizeof *plans);
    Field *padded = allocate(MAX_DISTANCE + lexed->count, sizeof(Field));
    Planner planner = {lexed,
                       in_runs,
                       new_memory(),
                       0,
                       padded + MAX_DISTANCE,
                       allocate(lexed->count, sizeof(Outlook)),
                       lexed->lines.length * PLAN_EFFORT / 100};
    foresee(&planner, list);

    // A first, small trial finds the columns that are worth the effort.
    Search *searches = NULL;
    size_t count = 0;
    uint64_t rows = 0;
    for (const Series *series = list->items; series < list->items + list->count && count < MAX_COLUMNS; series++) {
        if (series->count < LEAST_ROWS || is_constant(&planner, series)) continue;
        const Column *known = find_column(series->key);
        Search search = {
            .planner = &planner, .series = series, .start.plan = known ? known->values.plan : DEFAULT_PLAN};
        search.best = search.start.plan;
        take_sample(&search, at_most(series->count, SMALL_SAMPLE));
        if (search.cost < 16 * LEAST_BITS) continue;
        APPEND(searches, count, search);
        rows += series->count;
    }
    if (count) qsort(searches, count, sizeof *searches, dearest_first);

    for (Search *search = searches; count-- && planner.effort > 0; search++) {
        uint32_t length = search->series->count;
        uint64_t share = planner.effort * length / rows / USUAL_TRIALS;
        rows -= length;
        if (length > SMALL_SAMPLE)
            take_sample(search, at_most(at_least(share, SMALL_SAMPLE), at_most(length, PLAN_SAMPLE)));
        improve(search);
        if (memcmp(&search->best, &search->start.plan, sizeof(Plan)))
            plans[search->series - list->items] = &search->best;
    }
    return plans;
}
