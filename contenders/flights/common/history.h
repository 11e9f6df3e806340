// The recent fields, and a match model on them: where the last few fields have come before, what
// followed then is a good guess now.
#pragma once

#include "value.h"

enum { HISTORY_FIELDS = 1 << HISTORY_BITS, MATCH_SLOTS = 1 << 14 };

typedef struct {
    uint32_t count;  // the next field's place
    uint32_t match;  // the place of the field that it may repeat, or 0
    uint32_t record; // a bit for each of the match's last guesses: whether it was right
    uint64_t recent; // a rolling hash of the last MATCH_FIELDS
    uint32_t places[MATCH_SLOTS];
    Field fields[HISTORY_FIELDS];
} History;

static inline History *new_history(void) {
    History *history = allocate(1, sizeof *history);
    history->count = MAX_DISTANCE + 1;
    return history;
}

static inline unsigned match_trust(const History *history) {
    unsigned streak = __builtin_ctz(~history->record | 1 << 24);
    return (streak >= 2) + (streak >= 6) + (streak >= 20);
}

// Drops the older half.
static inline void history_slide(History *history) {
    uint32_t dropped = history->count / 2;
    history->count -= dropped;
    memmove(history->fields, history->fields + dropped, history->count * sizeof(Field));
    history->match = history->match > dropped ? history->match - dropped : 0;
    for (int i = 0; i < MATCH_SLOTS; i++) history->places[i] -= at_most(history->places[i], dropped);
}

// A time seldom repeats, so it is no part of a match.
INLINE void history_add(History *history, Field field, bool is_time) {
    history->fields[history->count++] = field;
    if (history->match) {
        const Field *guess = &history->fields[history->match++];
        bool right = is_time || guess->number == field.number;
        history->record = history->record << 1 | right;
        if (guess->piece != field.piece) history->match = 0;
    }
    uint64_t mark = hash(field.piece, is_time ? 0 : field.number);
    history->recent = (history->recent << (63 / MATCH_FIELDS + 1)) + mark;
    if (history->count >= HISTORY_FIELDS) history_slide(history);
    if (history->match && (history->record & 0xFFFF) == 0xFFFF) return; // a look-up is dear, and adds little here

    uint32_t *place = &history->places[hash(0, history->recent) % MATCH_SLOTS];
    bool doubted = !history->match || (history->record & 7) != 7;
    if (doubted && *place && *place < history->count && *place != history->match &&
        history->fields[*place - 1].piece == field.piece) {
        history->match = *place;
        history->record = 3;
    }
    *place = history->count;
}
