// Reads an archive on descriptor 0 and writes its bytes to descriptor 1.
#include "../common/block.h"
#include "../common/flights/table.h"
#include "../common/model.h"

int main(void) {
    load_model(embedded_model());
    Bytes archive = read_input();
    while (archive.length) archive = archive.start[0] == FLIGHTS ? decode_flights(archive) : decode_block(archive);
    return 0;
}
