// Reads the input on descriptor 0 and writes its archive to descriptor 1.
#include "../common/encoder/choice.h"
#include "../common/flights/table.h"

int main(void) {
    load_model(embedded_model());
    Bytes input = read_input();
    while (input.length) {
        Bytes block = first_block(input);
        if (!write_flights(block)) write_block(block);
        input = (Bytes){input.start + block.length, input.length - block.length};
    }
    return 0;
}
