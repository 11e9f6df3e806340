#include "slots.h"

#include "scan.h"

enum { SURVEY_STRETCHES = 16, STRETCH_BYTES = 16 << 10, TABLE_TEST_LINES = 200, LONGEST_MEAN_CELL = 48 };

static bool separates_words(uint8_t byte) {
    static const bool separators[256] = {
        [' '] = 1, ['\t'] = 1, ['"'] = 1, ['\''] = 1, ['='] = 1, [','] = 1, [';'] = 1, ['|'] = 1,
        ['('] = 1, [')'] = 1,  ['['] = 1, [']'] = 1,  ['{'] = 1, ['}'] = 1, ['<'] = 1, ['>'] = 1,
    };
    return separators[byte];
}

static uint64_t shape_of(Bytes text) {
    uint64_t shape = 1;
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.start[i])) shape = shape * 613 + text.start[i];
    return shape;
}

SlotReader read_slots(Bytes line) {
    const uint8_t *end = line.start + line.length - 1;
    if (end > line.start && end[-1] == '\r') end--;
    return (SlotReader){line.start, end, 0};
}

static bool next_cell(SlotReader *reader, uint8_t delimiter, Slot *slot) {
    if (reader->at > reader->end) return false;
    const uint8_t *at = reader->at;
    bool may_quote = *at == '"';
    for (bool quoted = false; at < reader->end && (quoted || *at != delimiter); at++) quoted ^= may_quote && *at == '"';
    *slot = (Slot){.text = {reader->at, at - reader->at}, .place = reader->place++};
    reader->at = at + 1;
    return true;
}

static bool is_one_value(const Survey *survey, const Slot *slot) {
    const MapSlot *found = map_slot(&survey->place_map, hash(slot->place, 0));
    if (!found->key) return survey->delimiter;
    Place place = survey->places[found->index];
    // Where digits make most of the variety, the numbers inside are the values.
    if (survey->delimiter) return place.shapes > 4 || place.shapes * 8 > place.values;
    bool digits_vary = place.shapes * 3 < place.values;
    if (!slot->quoted) return place.shapes >= WORD_VARIETY && !digits_vary;
    bool repeats = place.shapes >= 8 && place.values * 4 < place.count;
    return place.shapes >= 2 && (!digits_vary || repeats);
}

// The closing quote of the string that opens here, or the end.
static const uint8_t *closing_quote(const uint8_t *at, const uint8_t *end) {
    for (at++; at < end && *at != '"'; at++) at += *at == '\\' && at + 1 < end;
    return at;
}

static bool next_word(SlotReader *reader, const Survey *survey, Slot *slot) {
    const uint8_t *at = reader->at;
    while (at < reader->end && *at != '"' && separates_words(*at)) at++;
    if (at >= reader->end) return false;
    bool quoted = *at == '"';
    const uint8_t *end = quoted ? closing_quote(at, reader->end) : at;
    while (!quoted && end < reader->end && !separates_words(*end)) end++;
    Bytes text = {at + quoted, end - at - quoted};
    *slot = (Slot){text, hash(reader->place, quoted), shape_of(text), quoted, false};

    // A JSON key is fixed text, and with its colon it names the place after it.
    bool is_key = quoted && end < reader->end && end[1] == ':';
    reader->at = end + quoted + is_key;
    if (is_key) slot->place = hash(slot->shape, 2);
    slot->is_one_value = is_one_value(survey, slot);
    // A bare number says little, so the place after it counts on from the one before.
    bool is_bare = slot->shape < 1 << 20 && !is_letter(*text.start);
    reader->place = is_bare ? hash(reader->place, slot->shape) : slot->shape;
    return true;
}

bool next_slot(SlotReader *reader, const Survey *survey, Slot *slot) {
    if (!survey->delimiter) return next_word(reader, survey, slot);
    if (!next_cell(reader, survey->delimiter, slot)) return false;
    slot->is_one_value = is_one_value(survey, slot);
    return true;
}

// A comma may be the decimal point of a log's times.
static bool has_decimal_comma(Bytes line) {
    Token token;
    return scan_time(line.start + (*line.start == '['), &token) && token.form.layout & DECIMAL_COMMA;
}

// How many cells nearly all the first lines have, or 0.
static size_t steady_cell_count(Bytes lines, uint8_t delimiter) {
    const uint8_t *at = lines.start, *end = lines.start + lines.length;
    size_t line_count = 0, steady = 0, usual = 0, last = 0;
    for (; at < end && line_count < TABLE_TEST_LINES; line_count++) {
        Bytes line = first_line(at, end);
        if (*at == '{' || (delimiter == ',' && has_decimal_comma(line))) return 0;
        at += line.length;
        SlotReader reader = read_slots(line);
        for (Slot slot; next_cell(&reader, delimiter, &slot);) continue;
        if (reader.place == last && last > 1) {
            steady++;
            usual = last;
        }
        last = reader.place;
    }
    bool short_cells = (size_t)(at - lines.start) < line_count * usual * LONGEST_MEAN_CELL;
    return short_cells && steady * 10 >= line_count * 8 ? usual : 0;
}

static uint8_t find_delimiter(Bytes lines) {
    uint8_t best = 0;
    size_t most = 1;
    for (const char *delimiter = ",\t;|"; *delimiter; delimiter++) {
        size_t cells = steady_cell_count(lines, *delimiter);
        if (cells > most) {
            most = cells;
            best = *delimiter;
        }
    }
    return best;
}

static bool is_first_sight(Map *seen, uint64_t key) {
    uint32_t count = seen->count;
    return map_index(seen, key) == count;
}

static void survey_line(Survey *survey, Map *seen, Bytes line) {
    SlotReader reader = read_slots(line);
    for (Slot slot; next_slot(&reader, survey, &slot);) {
        uint32_t count = survey->place_map.count;
        uint32_t index = map_index(&survey->place_map, hash(slot.place, 0));
        if (index == count) APPEND(survey->places, count, (Place){0});
        Place *place = &survey->places[index];
        place->count++;
        if (!is_first_sight(seen, hash(slot.place, hash_bytes(slot.text)))) continue;
        place->values++;
        place->shapes += is_first_sight(seen, hash(slot.place, shape_of(slot.text)));
    }
}

Survey survey_lines(Bytes lines) {
    Survey survey = {.delimiter = find_delimiter(lines), .place_map = new_map()};
    Map seen = new_map();
    const uint8_t *at = lines.start, *end = lines.start + lines.length;
    for (size_t stretch = 0; stretch < SURVEY_STRETCHES; stretch++) {
        const uint8_t *start = lines.start + lines.length * stretch / SURVEY_STRETCHES;
        if (start > at) at = start - 1 + first_line(start - 1, end).length;
        while (at < end && at - start < STRETCH_BYTES) {
            Bytes line = first_line(at, end);
            survey_line(&survey, &seen, line);
            at += line.length;
        }
    }
    return survey;
}
