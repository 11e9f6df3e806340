#include "history.h"

HistoryState history_states[256];
int32_t history_next[2][256];

// Bounds (zeros + 1) * (ones + 1). It is the largest bound at which the states fit a byte.
#define COUNT_AREA 42

COMPACT static HistoryState after(HistoryState state, int bit) {
    int same = state.count[bit] + 1, other = state.count[!bit];
    if (other > 4) other = (other + 4) / 2; // a surprise makes old evidence count for less
    while ((same + 1) * (other + 1) > COUNT_AREA) {
        // Give up the count that changes the ratio least, but let a long run wear the other away.
        if (other > 1 || (other == 1 && same < 3)) same -= same > 2 * other ? same / (other + 1) - 1: 0, other--;
        else same--;
    }
    state.count[bit] = same;
    state.count[!bit] = other;
    state.last = bit;
    return state;
}

// Numbers the states in the order in which they can be reached.
COMPACT void history_init(void) {
    int known = 1;
    for (int from = 0; from < known; from++)
        for (int bit = 0; bit < 2; bit++) {
            HistoryState next = after(history_states[from], bit);
            int to = 0;
            while (to < known && __builtin_memcmp(&history_states[to], &next, sizeof next)) to++;
            if (to == known) history_states[known++] = next;
            history_next[bit][from] = to;
        }
}
