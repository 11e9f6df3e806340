// Reads an archive on descriptor 0 and writes the original to descriptor 1.
#include <unistd.h>

#include "../common/coder.h"
#include "../common/dictionary.h"
#include "../common/system.h"
#include "decoder.h"

COMPACT static void decode_text(uint8_t *text, size_t length) {
    static const Token blank = {.path = ROOT_PATH};
    WordCase word_case = NO_WORD;
    for (size_t done = 0; done < length;) {
        const Token *token = code_token(word_case ? WORDS : MARKS, &blank);
        if (token->length > length - done) _exit(1); // a damaged archive
        for (int i = 0; i < token->length; i++) {
            bool capital = word_case == UPPER_CASE || (word_case == CAPITALIZED && i == 0);
            text[done++] = capital ? token->text[i] - 32 : token->text[i];
        }
        word_case = token->announces;
    }
}

COMPACT int main(void) {
    decoder_start();
    size_t length = code_size(0);
    uint8_t *text = allocate(length + 1);
    dictionary_init(length, nullptr);
    decode_text(text, length);
    for (size_t i = 0; i < length; i++) write_byte(text[i]);
    flush_output();
    return 0;
}
