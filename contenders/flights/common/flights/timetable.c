#include "timetable.h"

enum { MINUTE_ENTRIES = 96, NUMBER_SLOTS = 1 << 13 };

// The latest to fly comes first.
typedef struct {
    Entry **entries;
    uint32_t count;
} Minute;

typedef struct {
    int32_t distance, duration;
} Route;

static struct Timetable {
    Minute minutes[DAY_MINUTES];
    Names carriers, route_names;
    Route routes[MOST_NAMES];
    const Entry *by_number[NUMBER_SLOTS]; // the last new one, by a hash of its carrier and number
} *timetable;

void timetable_reset(void) { timetable = allocate(1, sizeof *timetable); }

static Entry *code_new_entry(Service service) {
    Entry *entry = allocate(1, sizeof *entry);
    entry->carrier = code_name(&timetable->carriers, CARRIER_INDEX, 0, service.carrier);
    service.carrier = timetable->carriers.items[entry->carrier];
    service.number = code_plain(FLIGHT_NUMBER, entry->carrier, 2, service.number);

    const Entry **namesake = &timetable->by_number[hash(service.carrier, service.number) % NUMBER_SLOTS];
    Name usual_route = *namesake ? timetable->route_names.items[(*namesake)->route] : 0;
    if (*namesake && code_plain(SAME_ROUTE, entry->carrier, 1, usual_route == service.route))
        entry->route = (*namesake)->route;
    else
        entry->route = code_name(&timetable->route_names, ROUTE_INDEX, entry->carrier, service.route);
    service.route = timetable->route_names.items[entry->route];
    *namesake = entry;

    Route *route = &timetable->routes[entry->route];
    bool is_new = !route->distance;
    service.distance =
        (int16_t)(route->distance + code_plain(DISTANCE_CHANGE, is_new, 1, service.distance - route->distance));
    int32_t duration = time_of_day(service.arrival - service.departure);
    duration = time_of_day(route->duration + code_plain(DURATION_CHANGE, is_new, 1, duration - route->duration));
    service.arrival = time_of_day(service.departure + duration);
    *route = (Route){service.distance, duration};
    entry->service = service;
    return entry;
}

// Counts from 1, and passes over those that have flown today. 0 if it is not there.
static uint32_t rank_of(const Minute *minute, Service service, uint32_t day) {
    uint32_t rank = 0;
    for (uint32_t i = 0; i < minute->count; i++) {
        if (minute->entries[i]->day == day) continue;
        rank++;
        if (!memcmp(&minute->entries[i]->service, &service, sizeof service)) return rank;
    }
    return 0;
}

const Entry *code_service(Service service, uint32_t day) {
    Minute *minute = &timetable->minutes[service.departure];
    uint32_t flown = 0, due = 0;
    while (flown < minute->count && minute->entries[flown]->day == day) flown++;
    while (flown + due < minute->count && minute->entries[flown + due]->day == day - 1) due++;
    uint32_t waiting = minute->count - flown;
    uint32_t rank = stream.decoding ? 0 : rank_of(minute, service, day);
    rank = code_blending(SERVICE_RANK, at_most(due, 12), at_most(waiting - due, 6), 2, rank);
    require(rank <= waiting);

    if (!rank) {
        if (!minute->entries) minute->entries = allocate(MINUTE_ENTRIES, sizeof *minute->entries);
        minute->count += minute->count < MINUTE_ENTRIES;
        minute->entries[minute->count - 1] = code_new_entry(service);
    }
    uint32_t place = rank ? flown + rank - 1 : minute->count - 1;
    Entry *entry = minute->entries[place];
    for (; place; place--) minute->entries[place] = minute->entries[place - 1];
    minute->entries[0] = entry;
    entry->day = day;
    return entry;
}
