// Reads an archive on descriptor 0 and writes the original to descriptor 1.
#include <unistd.h>

#include "../common/dictionary.h"
#include "../common/pages.h"
#include "../common/system.h"
#include "decoder.h"

// Returns the number of pages, and notes where each starts and where the last ends.
COMPACT static size_t decode_text(uint8_t *text, size_t length, uint32_t *page_starts) {
    static const Token blank = {.path = ROOT_PATH};
    WordCase word_case = NO_WORD;
    size_t page_count = 1;
    for (size_t done = 0; done < length;) {
        const Token *token = code_token(word_case ? WORDS : MARKS, &blank);
        if (token->length > length - done) _exit(1); // a damaged archive
        if (starts_page(token)) page_starts[page_count++] = done;
        for (int i = 0; i < token->length; i++) {
            bool capital = word_case == UPPER_CASE || (word_case == CAPITALIZED && i == 0);
            text[done++] = capital ? token->text[i] - 32 : token->text[i];
        }
        word_case = token->announces;
    }
    page_starts[page_count] = length;
    return page_count;
}

COMPACT int main(void) {
    decoder_start();
    size_t length = code_size(0);
    uint8_t *text = allocate(length + 1);
    uint32_t *page_starts = allocate((length / 6 + 2) * sizeof *page_starts);
    dictionary_init(length, nullptr);
    size_t page_count = decode_text(text, length, page_starts);
    for (size_t page = 0; page < page_count; page++) {
        size_t place = code_place(0, page_count);
        if (place >= page_count) _exit(1);
        for (size_t i = page_starts[place]; i < page_starts[place + 1]; i++) write_byte(text[i]);
    }
    flush_output();
    return 0;
}
