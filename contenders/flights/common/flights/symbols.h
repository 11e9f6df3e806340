// The sorts of number that a block of flights is made of, each with distributions of its own.
#pragma once

#include "../integer.h"
#include "row.h"

typedef enum {
    LINE_SORT,
    DATE_PART,
    LETTER,
    CLOCK_STEP,
    DEPARTURE_DELAY,
    CANCELLED_TIME,
    SERVICE_RANK,
    CARRIER_INDEX,
    FLIGHT_NUMBER,
    SAME_ROUTE,
    ROUTE_INDEX,
    DISTANCE_CHANGE,
    DURATION_CHANGE,
    PLANE_INDEX,
    AIR_TIME_MISS,
    GROUND_TIME_MISS,
    LATE_LANDING,
} Sort;

extern Forest flight_forest;

// Each `variety` of a sort is learned apart, and each `context` in it is blended with the variety as a whole.
// Numbers wrap, and are cut to 16 bits so that even a damaged archive overflows no sum.
static inline int32_t code_blending(Sort sort, uint32_t variety, uint32_t context, unsigned depth, int32_t number) {
    return (int16_t)code_integer(&flight_forest, (uint64_t)variety << 8 | sort, 1ull << 32 | context, depth, number);
}

static inline int32_t code_plain(Sort sort, uint32_t variety, unsigned depth, int32_t number) {
    return (int16_t)code_integer(&flight_forest, (uint64_t)variety << 8 | sort, 0, depth, number);
}

// Names in the order of their first use.
typedef struct {
    Name *items;
    uint32_t count;
} Names;

enum { MOST_NAMES = 1 << 12 };

// Spells a name out.
Name code_new_name(Sort sort, uint32_t variety, Name name);

// The name's index. A new one is added, or takes the last place if there are MOST_NAMES.
uint32_t code_name(Names *names, Sort sort, uint32_t variety, Name name);
