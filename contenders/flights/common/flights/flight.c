#include "flight.h"

#include "timetable.h"

typedef struct {
    int32_t air_time, ground_time;
} Pace;

static struct Flights {
    int32_t clock; // when the last one left
    Names fleets[MOST_NAMES];
    Pace routes[MOST_NAMES];
} *flights;

void flights_reset(void) {
    flight_forest = new_forest();
    flights = allocate(1, sizeof *flights);
    timetable_reset();
}

// Rows are in the order of leaving.
static void code_departure(Row *row) {
    if (row->fate == CANCELLED) {
        row->service.departure = time_of_day(code_plain(CANCELLED_TIME, 0, 3, row->service.departure));
        return;
    }
    int32_t clock = time_of_day(row->service.departure + row->departure_delay);
    flights->clock = time_of_day(flights->clock + code_plain(CLOCK_STEP, 0, 1, clock - flights->clock));
    row->departure_delay = code_plain(DEPARTURE_DELAY, 0, 1, row->departure_delay);
    row->service.departure = time_of_day(flights->clock - row->departure_delay);
}

// The time on the ground, and any change of time zone, is what the delays and the time in the air leave over.
static void code_arrival(Row *row, const Entry *entry) {
    Pace *route = &flights->routes[entry->route];
    row->air_time = (int16_t)(route->air_time + code_plain(AIR_TIME_MISS, 0, 1, row->air_time - route->air_time));
    int32_t known = row->departure_delay + row->air_time - time_of_day(row->service.arrival - row->service.departure);
    int32_t estimate = known + route->ground_time;
    row->arrival_delay = (int16_t)(estimate + code_plain(GROUND_TIME_MISS, 0, 1, row->arrival_delay - estimate));
    *route = (Pace){row->air_time, row->arrival_delay - known};
}

void code_flight(Row *row, uint32_t day) {
    code_departure(row);
    const Entry *entry = code_service(row->service, day);
    row->service = entry->service;
    Names *fleet = &flights->fleets[entry->carrier];
    uint32_t plane = code_name(fleet, PLANE_INDEX, entry->carrier, row->plane);
    row->plane = fleet->items[plane];
    if (row->fate == ARRIVED) code_arrival(row, entry);
    if (row->fate == DIVERTED_AND_LANDED) row->arrival_delay = code_plain(LATE_LANDING, 0, 1, row->arrival_delay);
}
