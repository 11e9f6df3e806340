#include "lines.h"

#include "history.h"
#include "lz.h"

// Owners of distributions and guesses that belong to no column.
enum { FOR_RANK = 1, FOR_SETTING, FOR_NOISE_ERROR, FOR_NOISE_DECIMALS, FOR_FORM };

static Memory memory;
static History history;

static struct {
    Walk walk;
    Column start; // stands before the first field
    Column *column;
    uint32_t pass;
    uint32_t shape, last_shape, older_shape; // hashes of the pieces of this line, and of the two before
    uint32_t clue;                           // what the last value says about the next piece
    bool form_changed;
    Flag follower_guess[3][64];
    Flag same_follower[2], piece_follower[2], new_piece[2];
    Flag same_form[4], older_form;
    Flag new_plan[2], new_setting[PLAN_SETTINGS];
    Flag same_noise[4];
    bool last_piece_was_new;
} lines;

void lines_reset(void) {
    memset(&lines, 0, sizeof lines);
    lines.column = &lines.start;
    memory_reset(&memory);
    history_reset(&history);
    columns_reset();
    lexicon_reset();
}

// A piece that the column has not lately had after it.
static uint32_t code_strange_piece(uint32_t piece) {
    bool is_new = code_flag(&lines.new_piece[lines.last_piece_was_new], piece == lexicon.pieces_used);
    lines.last_piece_was_new = is_new;
    if (is_new) return lexicon.pieces_used++;
    uint32_t usual = lexicon.pieces[history.fields[history.count - 1].piece].follower;
    if (code_flag(&lines.piece_follower[lines.column->follower_count > 0], piece == usual)) return usual;
    return code_bits(bit_length(lexicon.pieces_used), piece);
}

static uint32_t code_ranked_piece(uint32_t piece) {
    const Column *column = lines.column;
    unsigned rank = 0;
    while (rank < column->follower_count && column->followers[rank] != piece) rank++;
    if (rank == column->follower_count) rank = FOLLOWERS;
    Nibble *wide = nibble_for(&memory, hash(FOR_RANK, column->follower_count), 4);
    rank = code_blended(wide, nibble_for(&memory, hash(FOR_RANK, column->values.family), 4), rank);
    return rank < column->follower_count ? column->followers[rank] : code_strange_piece(piece);
}

// Where lines branch, the match model and the lines before suggest which way.
static uint32_t code_branch(uint32_t piece) {
    uint64_t place = hash(lines.column->key, lines.shape);
    Guess *long_guess = guess_for(&memory, hash(place, (uint64_t)lines.last_shape << 32 | lines.older_shape));
    Guess *clued_guess = guess_for(&memory, hash(place + lines.clue, lines.last_shape));
    Guess *short_guess = guess_for(&memory, hash(lines.column->values.family, lines.clue));
    const uint32_t none = UINT32_MAX;
    uint32_t matched = history.match ? history.fields[history.match].piece : none;
    uint32_t candidates[] = {
        clued_guess->count ? clued_guess->newest : short_guess->count ? short_guess->newest : none,
        matched,
        long_guess->count ? long_guess->newest : none,
    };
    unsigned trust[] = {clued_guess->count ? 1 + (clued_guess->hits + 1) / 2 : 0, match_trust(&history),
                        long_guess->hits};
    bool found = false;
    for (int i = 0; i < 3 && !found; i++) {
        uint32_t candidate = candidates[i];
        bool refused = (i > 0 && candidate == candidates[0]) || (i > 1 && candidate == candidates[1]);
        if (candidate == none || refused) continue;
        unsigned support = i == 0 && matched != none ? 1 + (candidate == matched) * (1 + (trust[1] > 1)) : 0;
        unsigned state = trust[i] * 16 + support * 4 + (candidate == candidates[2]) * 2 +
                         (candidate == short_guess->newest && short_guess->hits > 1);
        found = code_flag(&lines.follower_guess[i][state], piece == candidate);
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
    lexicon.pieces[history.fields[history.count - 1].piece].follower = piece;
}

INLINE uint32_t code_piece(uint32_t piece) {
    Column *column = lines.column;
    if (column->follower_count == 1 || column->streak >= STEADY_RUN) {
        uint32_t usual = column->followers[0];
        unsigned doubt = history.match && history.fields[history.match].piece != usual;
        if (code_young_flag(&column->same_follower[doubt], &lines.same_follower[doubt], piece == usual)) return usual;
    }
    piece = column->follower_count || history.match ? code_branch(piece) : code_strange_piece(piece);
    require(piece < lexicon.piece_count);
    column->streak = piece == column->followers[0] ? column->streak + 1 : 0;
    promote_follower(column, piece);
    return piece;
}

static void code_plan(Column *column, const Plan *wanted) {
    Plan plan = column->values.plan;
    column->pass = lines.pass;
    if (!code_flag(&lines.new_plan[column->values.last != 0], wanted && memcmp(wanted, &plan, sizeof plan))) return;
    for (int i = 0; i < PLAN_SETTINGS; i++) {
        uint16_t setting = wanted ? wanted->settings[i] : 0;
        if (code_flag(&lines.new_setting[i], setting != plan.settings[i]))
            plan.settings[i] = code_integer(&memory, hash(FOR_SETTING, i), 0, 1, setting);
    }
    for (int i = 0; i < TERMS; i++) require(plan.terms[i] == 0 || plan.terms[i] / 4u - 1 < MAX_DISTANCE);
    for (int i = 0; i < KEYS; i++) require(plan.keys[i][0] <= MAX_DISTANCE && plan.keys[i][1] <= MAX_DISTANCE);
    require(plan.context <= MAX_DISTANCE && plan.unit != 1);
    adopt_plan(&column->values, plan, column->key);
}

INLINE Form code_form(Column *column, Form form) {
    // Missing values come in rows, so forms tend to change together.
    unsigned state = lines.form_changed + 2 * (column->form.kind == WORD);
    lines.form_changed = !code_young_flag(&column->same_form[state], &lines.same_form[state], form.all == column->form.all);
    if (!lines.form_changed) return column->form;
    if (code_flag(&lines.older_form, form.all == column->older_form.all))
        form = column->older_form;
    else
        form.all = code_integer(&memory, FOR_FORM, 0, 5, form.all);
    column->older_form = column->form;
    column->form = form;
    return form;
}

// A number that comes again mostly has the noise that it had before.
static Noise code_noise(const Column *column, uint64_t number, Noise noise) {
    Guess *guess = guess_for(&memory, hash(hash(FOR_NOISE_ERROR, column->key), number));
    uint32_t packed = (uint32_t)noise.decimals << 16 | (uint16_t)noise.error;
    if (guess->count && code_flag(&lines.same_noise[guess->hits], packed == guess->newest)) {
        noise = (Noise){(int16_t)guess->newest, guess->newest >> 16 & 31};
    } else {
        uint64_t size = hash(column->key, bit_length(magnitude(number)));
        noise.error = code_integer(&memory, hash(FOR_NOISE_ERROR, column->key), size, 2, noise.error);
        noise.decimals = noise.error ? code_integer(&memory, FOR_NOISE_DECIMALS, size + noise.error, 2, noise.decimals) & 31 : 0;
    }
    learn_guess(guess, (uint32_t)noise.decimals << 16 | (uint16_t)noise.error);
    return noise;
}

INLINE Column *enter_column(uint32_t piece) {
    walk_on(&lines.walk, piece);
    Column *column = lines.column->next;
    if (!column || column->key != lines.walk.key) {
        column = column_at(&lines.walk);
        lines.column->next = column;
    }
    lines.column = column;
    return column;
}

INLINE Token code_token(Token token, const Plan *plan) {
    token.piece = code_piece(token.piece);
    Column *column = enter_column(token.piece);
    lines.shape = hash(lines.shape, token.piece);
    if (lexicon.pieces[token.piece].ends_line) {
        history_add(&history, (Field){lines.shape, 0, token.piece}, false);
        lines.older_shape = lines.last_shape;
        lines.last_shape = lines.shape;
        lines.shape = 0;
        lines.clue = 0;
        return token;
    }

    if (column->pass != lines.pass) code_plan(column, plan);
    token.form = code_form(column, token.form);
    Setting setting = {&history.fields[history.count], NULL, 0, token.form.kind == WORD, lexicon.words_used};
    if (history.match && history.fields[history.match].piece == token.piece && token.form.kind != TIME) {
        setting.match = &history.fields[history.match];
        setting.match_trust = match_trust(&history);
    }
    uint64_t last = column->values.last;
    token.number = code_value(&memory, &column->values, &setting, token.number);
    if (token.form.noisy) token.noise = code_noise(column, token.number, token.noise);
    lexicon.words_used += setting.is_word && token.number == lexicon.words_used;

    uint64_t change = token.number - last;
    history_add(&history, (Field){token.number, (int32_t)change, token.piece}, token.form.kind == TIME);
    lines.clue = setting.is_word ? token.number : token.form.kind == TIME ? (bit_length(change) + 1) / 4 : 0;
    return token;
}

static void start_pass(bool matching) {
    lines.pass++;
    history.matching = code_bits(1, matching);
    history.match = 0;
}

void encode_lines(const Token *tokens, size_t count, const Plan *const *plans, bool matching) {
    start_pass(matching);
    for (size_t i = 0; i < count; i++) code_token(tokens[i], plans[tokens[i].column]);
}

INLINE uint8_t *print_string(uint8_t *to, String string) {
    const uint8_t *from = window + string.start;
    memcpy(to, from, 32);
    for (uint32_t i = 32; i < string.length; i += 32) memcpy(to + i, from + i, 32);
    return to + string.length;
}

void decode_lines(size_t length, bool end_was_added, bool write) {
    // Only the front of this is touched, unless a string is very long.
    enum { FLUSH_BYTES = 32 << 10 };
    static uint8_t buffer[FLUSH_BYTES + 2 * WINDOW_BYTES + LONGEST_PRINT + WINDOW_SLACK];
    start_pass(false);
    while (length) {
        uint8_t *to = buffer;
        for (size_t count = 0; count < FLUSH_BYTES && to < buffer + FLUSH_BYTES; count++) {
            Token token = code_token((Token){0}, NULL);
            const Piece *piece = &lexicon.pieces[token.piece];
            to = print_string(to, piece->text);
            if (piece->ends_line) {
                if ((size_t)(to - buffer) >= length) break;
            } else if (token.form.kind == WORD) {
                require(token.number < lexicon.word_count);
                to = print_string(to, lexicon.words[token.number]);
            } else {
                to = print_value(to, token.form, token.number, token.noise);
            }
        }
        size_t made = to - buffer;
        require(made && made <= length);
        length -= made;
        if (write) write_output(buffer, made - (length == 0 && end_was_added));
    }
}
