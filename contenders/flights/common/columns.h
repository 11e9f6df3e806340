// Which column a field belongs to. That follows from the pieces of its line, so the archive never says it.
#pragma once

#include "lexicon.h"
#include "value.h"

enum { MAX_COLUMNS = 1 << 15, FOLLOWERS = 15, NAME_SLOTS = 1 << 10 };

// What may hold for all of a column's fields in a run, and spare coding each.
enum { SAME_FORMS, SAME_NUMBERS, ALL_ESTIMATES, SHORTCUTS };

// Where a walk through the pieces of some lines stands. All zeros is the start.
typedef struct {
    uint32_t key;    // of the column
    uint32_t family; // the same, but for how often the name has come in this line
    uint32_t line;
    bool within_line;
    struct {
        uint32_t line, piece, count;
    } names[NAME_SLOTS];
} Walk;

// A piece that names a column starts afresh, so that one message shares its columns whatever comes before
// it. Any other piece, such as a comma, counts on from there or from the start of the line.
INLINE void walk_on(Walk *walk, uint32_t piece) {
    if (!walk->within_line) {
        walk->key = 0;
        walk->family = 0;
        walk->line++;
    }
    walk->within_line = !lexicon.pieces[piece].ends_line;
    if (!lexicon.pieces[piece].names_column) {
        walk->key = hash(walk->key, piece);
        walk->family = hash(walk->family, piece);
        return;
    }
    __auto_type name = &walk->names[piece % NAME_SLOTS];
    name->count = name->line == walk->line && name->piece == piece ? name->count + 1 : 0;
    name->line = walk->line;
    name->piece = piece;
    walk->family = hash(1, piece);
    walk->key = walk->family + name->count * 0x3D4D51CBu;
}

typedef struct Column {
    uint32_t key;
    uint32_t pass;       // the last one that asked for its plan: the primer's, or the block's
    struct Column *next; // the column that came after it last, which saves a look-up
    Form form, older_form;
    Flag same_form[4];
    Flag same_follower[2];
    Flag matched_follower[4];
    uint32_t match_run;           // how often in a row the match model foresaw the piece after it
    Flag shortcuts[SHORTCUTS][2]; // by whether the last run took it
    bool took[SHORTCUTS];
    uint32_t streak; // how often in a row the same piece came after it
    uint32_t follower_count;
    uint32_t followers[FOLLOWERS]; // pieces that came after it, the latest first
    Values values;
} Column;

void columns_reset(void);

// NULL if there is none yet.
const Column *find_column(uint32_t key);

// The walk's column. A new one starts as a copy of the last of its family, if there is one.
Column *column_at(const Walk *walk);
