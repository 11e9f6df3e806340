// A row of the flights table, without the columns that follow from the others.
#pragma once

#include "../basics.h"

enum { DAY_MINUTES = 24 * 60, LONGEST_ROW = 512 };

// Up to seven bytes of text, none of them zero, the first in the lowest.
typedef uint64_t Name;

typedef enum { ARRIVED, CANCELLED, DIVERTED, DIVERTED_AND_LANDED } Fate;

typedef struct {
    uint16_t year, month, day;
    uint16_t hours_behind_utc;
} Date;

// What the timetable says. Times are minutes since midnight.
typedef struct {
    Name carrier;
    Name route; // as in EWR,IAH
    int32_t number, distance, departure, arrival;
} Service;

// What a fate leaves out is 0.
typedef struct {
    Date date;
    Service service;
    Fate fate;
    Name plane;
    int32_t departure_delay, arrival_delay, air_time;
} Row;

static inline int32_t time_of_day(int64_t minutes) { return (minutes % DAY_MINUTES + DAY_MINUTES) % DAY_MINUTES; }

// Any row takes at most LONGEST_ROW bytes. Returns the end.
uint8_t *print_row(uint8_t *to, const Row *row);

// True only if print_row gives the very same line back.
bool parse_row(Bytes line, Row *row);
