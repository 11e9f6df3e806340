#include "runs.h"

#include "output.h"
#include "pieces.h"

// One place in all the lines of a run.
typedef struct {
    uint32_t piece;
    Column *column;
    Strip strip;
    bool is_fixed; // it reads the same in every line
} Place;

// Fixed text, and the place whose value comes after it.
typedef struct {
    Bytes text;
    const Field *first;
    const Style *styles;
    Style style;
} Segment;

typedef struct {
    Run run;
    Place *places;
    Field *fields; // line after line; those not yet coded are 0
    Style *styles; // place after place
} Table;

static Table new_table(void) {
    shared.pass++;
    Field *padded = allocate(MAX_DISTANCE + 1 + RUN_TOKENS, sizeof(Field));
    return (Table){.places = allocate(RUN_WIDTH, sizeof(Place)),
                   .fields = padded + MAX_DISTANCE + 1,
                   .styles = allocate(RUN_TOKENS, sizeof(Style))};
}

static bool code_shortcut(Column *column, unsigned shortcut, bool holds) {
    bool *took = &column->took[shortcut];
    *took = code_young_flag(&stream, &column->shortcuts[shortcut][*took], &shared.shortcuts[shortcut][*took], holds);
    return *took;
}

// `tokens` is the place's first, or NULL when decoding. So it is below. Returns whether any form is noisy.
static bool code_forms(Place *place, Style *styles, const Token *tokens) {
    Strip *strip = &place->strip;
    strip->form = code_form(place->column, tokens ? tokens->form : (Form){0});
    bool same = tokens;
    for (uint32_t row = 1; same && row < strip->count; row++)
        same = tokens[row * strip->stride].form.all == strip->form.all;
    same = strip->count == 1 || code_shortcut(place->column, SAME_FORMS, same);
    if (same && !strip->form.noisy) return false;

    strip->styles = styles;
    bool noisy = false;
    for (uint32_t row = 0; row < strip->count; row++) {
        Form form = tokens ? tokens[row * strip->stride].form : (Form){0};
        styles[row] = (Style){.form = same || row == 0 ? strip->form : code_form(place->column, form)};
        noisy |= styles[row].form.noisy;
    }
    return noisy;
}

// Returns whether every number is `last`.
static bool fill_strip(Strip strip, const Token *tokens, uint64_t last) {
    bool same = true;
    for (uint32_t at = 0; at < strip.count * strip.stride; at += strip.stride) {
        strip.first[at] = (Field){.number = tokens[at].number, .change = tokens[at].number - last};
        same &= tokens[at].number == last;
        last = tokens[at].number;
    }
    return same;
}

static void code_numbers(Place *place, const Token *tokens) {
    Strip strip = place->strip;
    Values *values = &place->column->values;
    bool same = tokens && fill_strip(strip, tokens, values->last);
    bool is_word = strip.form.kind == WORD;
    bool may_shorten = !strip.styles && strip.count > 1;
    if (may_shorten && code_shortcut(place->column, SAME_NUMBERS, same)) {
        place->is_fixed = true;
        for (uint32_t row = 0; row < strip.count; row++) strip.first[row * strip.stride].number = values->last;
        lexicon.words_used += is_word && values->last == lexicon.words_used;
    } else if (may_shorten && !is_word &&
               code_shortcut(place->column, ALL_ESTIMATES, tokens && are_estimates(values, strip))) {
        take_estimates(values, strip);
    } else {
        code_values(&learned, values, strip, &lexicon.words_used);
    }
}

static void code_noises(const Place *place, Style *styles, const Token *tokens) {
    for (uint32_t row = 0; row < place->strip.count; row++) {
        if (!styles[row].form.noisy) continue;
        uint32_t at = row * place->strip.stride;
        styles[row].noise =
            code_noise(place->column, place->strip.first[at].number, tokens ? tokens[at].noise : (Noise){0});
    }
}

static void code_run(Table *table, const Token *tokens, const Plan *const *plans) {
    uint32_t width = 0;
    do {
        require(width < RUN_WIDTH);
        uint32_t piece = code_piece(tokens ? tokens[width].piece : 0, NO_PIECE, 0);
        table->places[width++] = (Place){.piece = piece, .column = path->column};
    } while (path->walk.within_line);
    uint64_t lines = code_integer(&learned.forest, FOR_RUN, path->last_shape, 3, table->run.lines);
    require(lines >= 1 && lines <= RUN_TOKENS / width);
    table->run = (Run){width, lines};
    memset(table->fields, 0, width * lines * sizeof(Field));

    for (uint32_t i = 0; i + 1 < width; i++) {
        Place *place = &table->places[i];
        const Token *first = tokens ? tokens + i : NULL;
        Style *styles = table->styles + i * lines;
        place->strip = (Strip){.first = table->fields + i, .stride = width, .count = lines};
        code_plan(place->column, first ? plans[first->column] : NULL);
        bool noisy = code_forms(place, styles, first);
        code_numbers(place, first);
        if (noisy) code_noises(place, styles, first);
    }
}

void encode_runs(const Token *tokens, const Run *runs, size_t run_count, const Plan *const *plans) {
    Table table = new_table();
    for (size_t i = 0; i < run_count; i++) {
        table.run = runs[i];
        code_run(&table, tokens, plans);
        tokens += runs[i].width * runs[i].lines;
    }
}

static uint8_t *append_text(const uint8_t *start, uint8_t *end, Bytes text) {
    require(end - start + text.length <= RUN_LINE_BYTES);
    memcpy(end, text.start, text.length);
    return end + text.length;
}

// Joins the pieces and the fixed values between the places that vary, in `text`. Returns the last segment.
static const Segment *find_segments(const Table *table, uint8_t *text, Segment *segment) {
    uint8_t *start = text, *end = text;
    for (const Place *place = table->places;; place++) {
        const Strip *strip = &place->strip;
        Style style = {.form = strip->form};
        end = append_text(text, end, text_of(lexicon.pieces[place->piece].text));
        if (place->is_fixed) {
            uint64_t number = strip->first->number;
            end = style.form.kind == WORD ? append_text(text, end, word_text(number)) : print_value(end, style, number);
            continue;
        }
        *segment = (Segment){{start, end - start}, strip->first, strip->styles, style};
        if (!strip->first) return segment;
        segment++;
        start = end;
    }
}

static uint8_t *put_lines(uint8_t *to, Run run, const Segment *segments, const Segment *last) {
    for (uint32_t row = 0; row < run.lines; row++) {
        for (const Segment *segment = segments; segment < last; segment++) {
            to = put_text(to, segment->text);
            to = put_value(to, segment->styles ? segment->styles[row] : segment->style,
                           segment->first[row * run.width].number);
        }
        to = put_text(to, last->text);
    }
    return to;
}

uint8_t *decode_runs(size_t count, uint8_t *to) {
    Table table = new_table();
    Segment *segments = to ? allocate(RUN_WIDTH, sizeof *segments) : NULL;
    uint8_t *text = to ? allocate(RUN_LINE_BYTES + LONGEST_PRINT, 1) : NULL;
    while (count) {
        code_run(&table, NULL, NULL);
        require(table.run.width * table.run.lines <= count);
        count -= table.run.width * table.run.lines;
        if (to) to = put_lines(to, table.run, segments, find_segments(&table, text, segments));
    }
    return to;
}
