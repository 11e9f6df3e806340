// Reads the input on descriptor 0 and writes its archive to descriptor 1.
#include "../common/dictionary.h"
#include "../common/pages.h"
#include "../common/system.h"
#include "encoder.h"
#include "reorder.h"
#include "vocabulary.h"

int main(void) {
    size_t length;
    const uint8_t *input = read_all(&length);
    if (length > UINT32_MAX / 2) return 1; // positions are 32 bits, and a byte can make two tokens
    code_size(length);

    Text text = tokenize(input, length);
    Numbers places = reorder_pages(&text);
    static Path letters[LETTER_COUNT];
    plan_dictionary(&text, letters);

    dictionary_init(length, letters);
    for (size_t i = 0; i < text.sequence.count; i++) {
        const Token *token = &text.distinct.items[text.sequence.items[i]];
        code_token(token->alphabet, token);
    }
    for (size_t page = 0; page < places.count; page++) code_place(places.items[page], places.count);
    encoder_finish();
    return 0;
}
