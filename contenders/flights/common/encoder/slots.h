// Finds the stretches of a line that are values as a whole: a table's cells, quoted strings, and those
// words of a log that vary. A survey of sample lines tells which places hold such values.
#pragma once

#include "../map.h"

typedef struct {
    uint32_t count;
    uint32_t values; // how many different ones
    uint32_t shapes; // and how many once digits are ignored
} Place;

typedef struct {
    uint8_t delimiter; // 0 unless the lines are a table
    Map place_map;
    Place *places;
} Survey;

typedef struct {
    Bytes text;
    uint64_t place; // a cell's number, or else the shape of what came before
    uint64_t shape;
    bool quoted;
    bool is_one_value; // if not, it is fixed text, perhaps with numbers in it
} Slot;

typedef struct {
    const uint8_t *at, *end;
    uint64_t place;
} SlotReader;

Survey survey_lines(Bytes lines);

SlotReader read_slots(Bytes line);
bool next_slot(SlotReader *reader, const Survey *survey, Slot *slot);

// The text must have a newline.
static inline Bytes first_line(const uint8_t *at, const uint8_t *end) {
    return (Bytes){at, (const uint8_t *)memchr(at, '\n', end - at) + 1 - at};
}
