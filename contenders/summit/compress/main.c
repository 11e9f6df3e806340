// Reads the input on descriptor 0 and writes its archive to descriptor 1.
#include "../common/coder.h"
#include "../common/dictionary.h"
#include "../common/system.h"
#include "encoder.h"
#include "vocabulary.h"

int main(void) {
    size_t length;
    const uint8_t *input = read_all(&length);
    code_size(length);

    Text text = tokenize(input, length);
    static Path letters[LETTER_COUNT];
    plan_dictionary(&text, letters);

    dictionary_init(length, letters);
    for (size_t i = 0; i < text.sequence.count; i++) {
        const Token *token = &text.distinct.items[text.sequence.items[i]];
        code_token(token->alphabet, token);
    }
    encoder_finish();
    return 0;
}
