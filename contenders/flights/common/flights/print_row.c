#include "../print.h"
#include "row.h"

INLINE uint8_t *print_cell(uint8_t *to, int64_t number) {
    *to = '-';
    to = print_whole(to + (number < 0), magnitude(number), 0);
    *to = ',';
    return to + 1;
}

INLINE uint8_t *print_name(uint8_t *to, Name name) {
    store64(to, name);
    to += (bit_length(name) + 7) / 8;
    *to = ',';
    return to + 1;
}

INLINE uint8_t *print_if(bool is_known, uint8_t *to, int64_t number) {
    return is_known ? print_cell(to, number) : print_name(to, 'N' | 'A' << 8);
}

// 5:17 is 517, and midnight is 2400.
INLINE int32_t clock_of(int64_t minutes) {
    uint32_t time = time_of_day(minutes - 1) + 1;
    return time + time / 60 * 40;
}

static unsigned days_in_month(Date date) {
    if (date.month == 2) return 28 + (date.year % 4 == 0);
    return 30 + ((date.month + date.month / 8) & 1);
}

// The hour in UTC, as print_time counts.
static uint64_t utc_hour(Date date, unsigned hour) {
    hour += date.hours_behind_utc;
    uint64_t month = (uint64_t)(date.year - FIRST_YEAR) * 12 + date.month - 1;
    bool is_next_month = hour >= 24 && date.day == days_in_month(date);
    uint64_t day = is_next_month ? (month + 1) * 31 : month * 31 + date.day - 1 + hour / 24;
    return (day * 24 + hour % 24) * 3600;
}

uint8_t *print_row(uint8_t *to, const Row *row) {
    const Service *service = &row->service;
    bool has_left = row->fate != CANCELLED, has_arrived = row->fate == ARRIVED;
    unsigned departure = service->departure;
    to = print_cell(to, row->date.year);
    to = print_cell(to, row->date.month);
    to = print_cell(to, row->date.day);
    to = print_if(has_left, to, clock_of((int64_t)departure + row->departure_delay));
    to = print_cell(to, clock_of(departure));
    to = print_if(has_left, to, row->departure_delay);
    to = print_if(has_arrived || row->fate == DIVERTED_AND_LANDED, to,
                  clock_of((int64_t)service->arrival + row->arrival_delay));
    to = print_cell(to, clock_of(service->arrival));
    to = print_if(has_arrived, to, row->arrival_delay);
    to = print_name(to, service->carrier);
    to = print_cell(to, service->number);
    to = print_name(to, row->plane);
    to = print_name(to, service->route);
    to = print_if(has_arrived, to, row->air_time);
    to = print_cell(to, service->distance);
    to = print_cell(to, departure / 60);
    to = print_cell(to, departure % 60);
    Form form = {.kind = TIME, .layout = HAS_DATE | HAS_TIME | T_BETWEEN};
    to = print_time(to, form, utc_hour(row->date, departure / 60));
    memcpy(to, "Z\n", 2);
    return to + 2;
}
