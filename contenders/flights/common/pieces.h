// Codes which piece comes next, and so which column.
#pragma once

#include "tokens.h"

#define NO_PIECE UINT32_MAX

// Where the lines stand.
typedef struct {
    Walk walk;
    Column start; // stands before the first field
    Column *column;
    uint32_t piece;
    uint32_t shape, last_shape, older_shape; // hashes of the pieces of this line, and of the two before
    uint32_t clue;                           // what the last value says about the next piece
    bool last_piece_was_new;
    Flag follower_guess[3][64];
    Flag same_follower[2], matched_follower[4], piece_follower[2], new_piece[2];
} Path;

extern Path *path;

uint32_t code_unusual_piece(uint32_t piece, uint32_t matched, unsigned match_trust);

INLINE void enter_column(uint32_t piece) {
    walk_on(&path->walk, piece);
    Column *column = path->column->next;
    if (!column || column->key != path->walk.key) {
        column = column_at(&path->walk);
        path->column->next = column;
    }
    path->column = column;
    path->piece = piece;
    path->shape = hash(path->shape, piece);
    if (path->walk.within_line) return;
    path->older_shape = path->last_shape;
    path->last_shape = path->shape;
    path->shape = 0;
    path->clue = 0;
}

// Codes a piece, and moves the path on to its column. `matched` is the match model's guess, or NO_PIECE.
INLINE uint32_t code_piece(uint32_t piece, uint32_t matched, unsigned match_trust) {
    Column *column = path->column;
    uint32_t usual = column->followers[0];
    unsigned doubt = matched != NO_PIECE && matched != usual;
    bool is_usual =
        (column->follower_count == 1 || column->streak >= STEADY_RUN) &&
        code_young_flag(&stream, &column->same_follower[doubt], &path->same_follower[doubt], piece == usual);
    piece = is_usual ? usual : code_unusual_piece(piece, matched, match_trust);
    enter_column(piece);
    return piece;
}
