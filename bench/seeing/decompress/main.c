#include <unistd.h>

#include "../common/settings.h"

#include "../common/blend.h"

int main(void) {
    static unsigned char archive[16 * MAX_BYTES], output[MAX_BYTES];
    for (long size = 0, got; (got = read(0, archive + size, sizeof archive - size)) > 0;) size += got;
    long length = decode(archive, output);
    return write(1, output, length) != length;
}
