// Takes a file of under 64 KiB.
#include <unistd.h>

#include "../common/settings.h"

#include "../common/blend.h"

int main(void) {
    static unsigned char input[MAX_BYTES], archive[16 * MAX_BYTES];
    long length = read(0, input, sizeof input);
    if (length < 0 || length == MAX_BYTES) return 1;
    long size = encode(input, length, archive);
    return write(1, archive, size) != size;
}
