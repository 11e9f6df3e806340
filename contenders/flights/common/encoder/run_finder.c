#include "run_finder.h"

#include "slots.h"

static bool have_same_pieces(const Token *a, const Token *b, uint32_t width) {
    for (uint32_t i = 0; i < width; i++)
        if (a[i].piece != b[i].piece) return false;
    return true;
}

static bool ends_line(Bytes piece) { return piece.length && piece.start[piece.length - 1] == '\n'; }

static void renumber_words(Lexed *lexed, Runs runs) {
    uint32_t *numbers = allocate(lexed->words.count, sizeof *numbers); // each plus 1
    Bytes *words = allocate(lexed->words.count, sizeof *words);
    uint32_t used = 0;
    Token *tokens = lexed->tokens;
    for (const Run *run = runs.items; run < runs.items + runs.count; run++) {
        for (uint32_t place = 0; place < run->width; place++)
            for (uint32_t line = 0; line < run->lines; line++) {
                Token *token = &tokens[line * run->width + place];
                if (token->form.kind != WORD) continue;
                if (!numbers[token->number]) {
                    words[used++] = lexed->words.items[token->number];
                    numbers[token->number] = used;
                }
                token->number = numbers[token->number] - 1;
            }
        tokens += run->width * run->lines;
    }
    lexed->words.items = words;
}

Runs find_runs(Lexed *lexed) {
    Runs runs = {0};
    size_t line_count = 0;
    const uint8_t *at = lexed->lines.start, *end = at + lexed->lines.length;
    for (const Token *line = lexed->tokens; at < end; line_count++) {
        uint32_t width = 1;
        while (!ends_line(lexed->pieces.items[line[width - 1].piece])) width++;
        size_t bytes = first_line(at, end).length;
        if (width > RUN_WIDTH || bytes > RUN_LINE_BYTES) return (Runs){0};
        Run *run = runs.count ? &runs.items[runs.count - 1] : NULL;
        bool has_room = run && run->lines < at_most(RUN_LINES, RUN_TOKENS / width);
        if (has_room && run->width == width && have_same_pieces(line - width, line, width))
            run->lines++;
        else
            APPEND(runs.items, runs.count, ((Run){width, 1}));
        line += width;
        at += bytes;
    }
    if (line_count < runs.count * LEAST_MEAN_RUN) return (Runs){0};
    renumber_words(lexed, runs);
    return runs;
}
