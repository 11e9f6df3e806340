#include "pieces.h"

Path *path;

// A piece that the column has not lately had after it.
static uint32_t code_strange_piece(uint32_t piece) {
    bool is_new = code_flag(&stream, &path->new_piece[path->last_piece_was_new], piece == lexicon.pieces_used);
    path->last_piece_was_new = is_new;
    if (is_new) return lexicon.pieces_used++;
    uint32_t usual = lexicon.pieces[path->piece].follower;
    if (code_flag(&stream, &path->piece_follower[path->column->follower_count > 0], piece == usual)) return usual;
    return code_bits(&stream, bit_length(lexicon.pieces_used), piece);
}

static uint32_t code_ranked_piece(uint32_t piece) {
    const Column *column = path->column;
    unsigned rank = 0;
    while (rank < column->follower_count && column->followers[rank] != piece) rank++;
    if (rank == column->follower_count) rank = FOLLOWERS;
    Nodes nodes = {tree_for(&learned.forest, hash(FOR_RANK, column->follower_count + 1)),
                   tree_for(&learned.forest, hash(FOR_RANK, column->values.family))};
    rank = code_at(&stream, nodes, rank);
    return rank < column->follower_count ? column->followers[rank] : code_strange_piece(piece);
}

// Where lines branch, the match model and the lines before suggest which way.
static uint32_t code_branch(uint32_t piece, uint32_t matched, unsigned match_trust) {
    uint64_t place = hash(path->column->key, path->shape);
    Guess *long_guess = guess_for(&learned, hash(place, (uint64_t)path->last_shape << 32 | path->older_shape));
    Guess *clued_guess = guess_for(&learned, hash(place + path->clue, path->last_shape));
    Guess *short_guess = guess_for(&learned, hash(path->column->values.family, path->clue));
    uint32_t candidates[] = {
        clued_guess->count   ? clued_guess->newest
        : short_guess->count ? short_guess->newest
                             : NO_PIECE,
        matched,
        long_guess->count ? long_guess->newest : NO_PIECE,
    };
    unsigned trust[] = {clued_guess->count ? 1 + (clued_guess->hits + 1) / 2 : 0, match_trust, long_guess->hits};
    bool found = false;
    for (int i = 0; i < 3 && !found; i++) {
        uint32_t candidate = candidates[i];
        bool refused = (i > 0 && candidate == candidates[0]) || (i > 1 && candidate == candidates[1]);
        if (candidate == NO_PIECE || refused) continue;
        unsigned support = i == 0 && matched != NO_PIECE ? 1 + (candidate == matched) * (1 + (trust[1] > 1)) : 0;
        unsigned state = trust[i] * 16 + support * 4 + (candidate == candidates[2]) * 2 +
                         (candidate == short_guess->newest && short_guess->hits > 1);
        found = code_flag(&stream, &path->follower_guess[i][state], piece == candidate);
        if (found) piece = candidate;
    }
    if (!found) piece = code_ranked_piece(piece);
    learn_guess(long_guess, piece);
    learn_guess(clued_guess, piece);
    learn_guess(short_guess, piece);
    return piece;
}

static void promote_follower(Column *column, uint32_t piece) {
    unsigned rank = 0;
    while (rank < column->follower_count && column->followers[rank] != piece) rank++;
    if (rank == FOLLOWERS) rank--;
    if (rank == column->follower_count) column->follower_count++;
    for (; rank; rank--) column->followers[rank] = column->followers[rank - 1];
    column->followers[0] = piece;
    lexicon.pieces[path->piece].follower = piece;
}

uint32_t code_unusual_piece(uint32_t piece, uint32_t matched, unsigned match_trust) {
    Column *column = path->column;
    if (matched != NO_PIECE && column->match_run >= SURE_MATCHES &&
        code_young_flag(&stream, &column->matched_follower[match_trust], &path->matched_follower[match_trust],
                        piece == matched))
        return matched;

    bool has_ideas = column->follower_count || matched != NO_PIECE;
    require(lexicon.piece_count);
    piece = has_ideas ? code_branch(piece, matched, match_trust) : code_strange_piece(piece);
    require(piece < lexicon.piece_count);
    column->streak = piece == column->followers[0] ? column->streak + 1 : 0;
    if (matched != NO_PIECE) column->match_run = piece == matched ? column->match_run + 1 : 0;
    promote_follower(column, piece);
    return piece;
}
