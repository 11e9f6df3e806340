#include "series.h"

SeriesList sort_into_series(Token *tokens, size_t count) {
    SeriesList list = {.places = allocate(count, sizeof(uint32_t))};
    Walk walk = {0};
    Map map = new_map();
    for (size_t i = 0; i < count; i++) {
        walk_on(&walk, tokens[i].piece);
        tokens[i].column = map_index(&map, walk.key);
        if (tokens[i].column == list.count)
            APPEND(list.items, list.count, ((Series){walk.key, walk.family, 0, NULL, 0}));
        list.items[tokens[i].column].count += walk.within_line;
        list.items[tokens[i].column].word_count += tokens[i].form.kind == WORD;
    }

    uint32_t *next = list.places;
    for (Series *series = list.items; series < list.items + list.count; series++) {
        series->places = next;
        next += series->count;
        series->count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        Series *series = &list.items[tokens[i].column];
        if (!lexicon.pieces[tokens[i].piece].ends_line) series->places[series->count++] = i;
    }
    return list;
}

// What a look at all of a column's numbers finds.
typedef struct {
    uint32_t with_scale[32]; // counts the changes only, as repeats cost little at any scale
    bool noisy;
    bool is_clock;
} Census;

static Census take_census(const Token *tokens, const Series *series) {
    enum { LEAST_CLOCK_CHANGES = 40, LEAST_CLOCK_RANGE = 300 };
    Census census = {.is_clock = true};
    uint64_t last = 0, least = UINT64_MAX, most = 0;
    for (uint32_t i = 0; i < series->count; i++) {
        const Token *token = &tokens[series->places[i]];
        if (token->form.kind != NUMBER) continue;
        census.with_scale[token->form.scale] += token->number != last && token->number != 0;
        census.noisy |= token->form.noisy;
        census.is_clock &= token->number <= 2400 && token->number % 100 < 60 && !token->form.scale;
        least = at_most(least, token->number);
        most = at_least(most, token->number);
        last = token->number;
    }
    census.is_clock &=
        census.with_scale[0] >= LEAST_CLOCK_CHANGES && most - least >= LEAST_CLOCK_RANGE && !census.noisy;
    return census;
}

// A shorter number pays for the zeros that fill it up, and a longer one for leaving the form.
static unsigned best_scale(const Census *census) {
    enum { BITS_PER_ZERO = 3, BITS_PER_EXCEPTION = 24 };
    unsigned best = 0;
    uint64_t least = UINT64_MAX;
    for (unsigned scale = 0; scale < 32; scale++) {
        if (!census->with_scale[scale]) continue;
        uint64_t bits = 0;
        for (unsigned own = 0; own < 32; own++)
            bits +=
                (uint64_t)census->with_scale[own] * (own > scale ? BITS_PER_EXCEPTION : (scale - own) * BITS_PER_ZERO);
        if (bits < least) {
            least = bits;
            best = scale;
        }
    }
    return best;
}

// Takes over from the last form whatever makes no difference to this number.
static void follow_form(Token *token, Form last) {
    uint64_t size = magnitude(token->number);
    bool ends_in_zero = token->form.scale && size % 10 == 0;
    if (token->noise.error || (!ends_in_zero && last.kept <= token->form.scale)) token->form.kept = last.kept;
    bool fills_width = last.layout && last.layout <= MAX_DIGITS &&
                       size / power_of_ten(token->form.scale) >= power_of_ten(last.layout - 1);
    if (!token->form.layout && fills_width && !token->noise.error) token->form.layout = last.layout;
}

static void rescale(Token *token, unsigned scale) {
    if (scale <= token->form.scale || (token->noise.error && scale > token->noise.decimals)) return;
    unsigned zeros = scale - token->form.scale;
    if (zeros > MAX_DIGITS || magnitude(token->number) >= power_of_ten(MAX_DIGITS - zeros)) return;
    token->number *= power_of_ten(zeros);
    token->form.scale = scale;
}

void unify_forms(Token *tokens, const Series *series) {
    Census census = take_census(tokens, series);
    unsigned scale = best_scale(&census);
    const Column *known = find_column(series->key);
    Form last = known && known->form.kind == NUMBER ? known->form : (Form){0};
    for (uint32_t i = 0; i < series->count; i++) {
        Token *token = &tokens[series->places[i]];
        if (token->form.kind != NUMBER) continue;
        follow_form(token, last);
        rescale(token, scale);
        token->form.noisy = census.noisy;
        if (census.is_clock) {
            token->number = token->number / 100 * 60 + token->number % 100;
            token->form.kind = CLOCK;
        }
        last = token->form;
    }
}
