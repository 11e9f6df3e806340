// Reads loosely, and leaves it to print_row to show whether the reading was right.
#include "row.h"

enum {
    YEAR,
    MONTH,
    DAY,
    DEP_TIME,
    SCHED_DEP_TIME,
    DEP_DELAY,
    ARR_TIME,
    SCHED_ARR_TIME,
    ARR_DELAY,
    CARRIER,
    FLIGHT,
    TAILNUM,
    ORIGIN,
    DEST,
    AIR_TIME,
    DISTANCE,
    HOUR,
    MINUTE,
    TIME_HOUR,
    CELLS,
};
enum { MOST_DIGITS = 4, LONGEST_NAME = 7, UTC_HOUR_AT = 11 };

static bool split(Bytes line, Bytes cells[CELLS]) {
    const uint8_t *start = line.start;
    unsigned count = 0;
    for (const uint8_t *at = start; at < line.start + line.length && count < CELLS; at++) {
        if (*at != ',' && *at != '\n') continue;
        cells[count++] = (Bytes){start, at - start};
        start = at + 1;
    }
    return count == CELLS;
}

static int32_t number_in(Bytes cell) {
    bool negative = cell.length && cell.start[0] == '-';
    int32_t number = 0;
    for (size_t i = negative; i < at_most(cell.length, MOST_DIGITS + negative) && is_digit(cell.start[i]); i++)
        number = number * 10 + cell.start[i] - '0';
    return negative ? -number : number;
}

static int32_t time_in(Bytes cell) { return time_of_day(number_in(cell) / 100 * 60 + number_in(cell) % 100); }

static Name name_in(Bytes cell) {
    Name name = 0;
    for (size_t i = 0; i < at_most(cell.length, LONGEST_NAME) && cell.start[i]; i++)
        name |= (Name)cell.start[i] << 8 * i;
    return name;
}

static bool is_missing(Bytes cell) { return cell.start[0] == 'N'; }

static Fate fate_in(const Bytes cells[CELLS]) {
    if (is_missing(cells[DEP_TIME])) return CANCELLED;
    if (is_missing(cells[ARR_TIME])) return DIVERTED;
    return is_missing(cells[ARR_DELAY]) ? DIVERTED_AND_LANDED : ARRIVED;
}

bool parse_row(Bytes line, Row *row) {
    Bytes cells[CELLS];
    if (line.length > LONGEST_ROW || !split(line, cells) || cells[TIME_HOUR].length < UTC_HOUR_AT + 2) return false;
    Service service = {
        .carrier = name_in(cells[CARRIER]),
        .route = name_in((Bytes){cells[ORIGIN].start, cells[ORIGIN].length + 1 + cells[DEST].length}),
        .number = number_in(cells[FLIGHT]),
        .distance = number_in(cells[DISTANCE]),
        .departure = time_in(cells[SCHED_DEP_TIME]),
        .arrival = time_in(cells[SCHED_ARR_TIME]),
    };
    int32_t utc_hour = number_in((Bytes){cells[TIME_HOUR].start + UTC_HOUR_AT, 2});
    Date date = {number_in(cells[YEAR]), number_in(cells[MONTH]), number_in(cells[DAY]),
                 (utc_hour + 48 - service.departure / 60) % 24};
    *row = (Row){.date = date, .service = service, .fate = fate_in(cells), .plane = name_in(cells[TAILNUM])};
    if (row->fate != CANCELLED) row->departure_delay = number_in(cells[DEP_DELAY]);
    if (row->fate == DIVERTED_AND_LANDED) row->arrival_delay = time_of_day(time_in(cells[ARR_TIME]) - service.arrival);
    if (row->fate == ARRIVED) {
        row->arrival_delay = number_in(cells[ARR_DELAY]);
        row->air_time = number_in(cells[AIR_TIME]);
    }
    uint8_t again[LONGEST_ROW];
    return (size_t)(print_row(again, row) - again) == line.length && !memcmp(again, line.start, line.length);
}
