// The recent fields, and a match model on them: where the last few fields have come before, what
// followed then is a good guess now.
#pragma once

#include "value.h"

enum { HISTORY_FIELDS = 1 << 17, TABLE_HISTORY_FIELDS = 1 << 11, MATCH_SLOTS = 1 << 14 };

typedef struct {
    bool matching;   // off for tables, where it costs time and finds little
    uint32_t count;  // the next field's place
    uint32_t match;  // the place of the field that it may repeat, or 0
    uint32_t record; // a bit for each of the match's last guesses: whether it was right
    uint64_t recent; // a rolling hash of the last MATCH_FIELDS
    uint32_t places[MATCH_SLOTS];
    Field fields[HISTORY_FIELDS];
} History;

static inline void history_reset(History *history) {
    if (history->count) memset(history->places, 0, sizeof history->places);
    memset(history->fields, 0, (MAX_DISTANCE + 1) * sizeof(Field));
    history->count = MAX_DISTANCE + 1;
    history->match = 0;
    history->record = 0;
    history->recent = 0;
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
    if (!history->matching) return;
    for (int i = 0; i < MATCH_SLOTS; i++) history->places[i] -= at_most(history->places[i], dropped);
}

// A time seldom repeats, so it is no part of a match.
INLINE void history_add(History *history, Field field, bool is_time) {
    history->fields[history->count++] = field;
    if (history->matching) {
        if (history->match) {
            const Field *guess = &history->fields[history->match++];
            bool right = is_time || guess->number == field.number;
            history->record = history->record << 1 | right;
            if (guess->piece != field.piece) history->match = 0;
        }
        uint64_t mark = hash(field.piece, is_time ? 0 : field.number);
        history->recent = (history->recent << (63 / MATCH_FIELDS + 1)) + mark;
        uint32_t *place = &history->places[hash(0, history->recent) % MATCH_SLOTS];
        bool doubted = !history->match || (history->record & 7) != 7;
        if (doubted && *place && *place < history->count && *place != history->match &&
            history->fields[*place - 1].piece == field.piece) {
            history->match = *place;
            history->record = 3;
        }
        *place = history->count;
    }
    if (history->count >= (history->matching ? HISTORY_FIELDS : TABLE_HISTORY_FIELDS)) history_slide(history);
}
