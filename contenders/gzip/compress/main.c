// Reads the input on descriptor 0 and writes it to descriptor 1 as one gzip member (RFC 1952).
#include "deflate.h"
#include "input.h"
#include "output.h"

enum { MAGIC = 0x8B1F, METHOD_DEFLATE = 8, UNKNOWN_SYSTEM = 255 };

int main(void) {
    init_format();
    make_room();
    put_bits(&output, MAGIC | METHOD_DEFLATE << 16, 32); // and no flags
    put_bits(&output, 0, 32);                            // no time
    put_bits(&output, UNKNOWN_SYSTEM << 8, 16);

    deflate();

    make_room();
    pad_to_byte();
    put_bits(&output, input_crc(), 32);
    put_bits(&output, (uint32_t)input_length(), 32);
    flush_output();
    return 0;
}
