// Prints each setting of the full grid after its archives' size on the files named. It needs no build for each.
#include <stdio.h>

static int SHORT_ORDER, LONG_ORDER, SHORT_RATE, LONG_RATE, LONG_SHARE, TRUST_AFTER;

#include "common/blend.h"

int main(int count, char **paths) {
    static unsigned char input[MAX_BYTES], archive[16 * MAX_BYTES];
    for (int setting = 0; setting < 1 << 12; setting++) {
        SHORT_ORDER = setting & 3;
        LONG_ORDER = 3 + (setting >> 2 & 3);
        SHORT_RATE = 2 + (setting >> 4 & 3);
        LONG_RATE = 1 + (setting >> 6 & 3);
        LONG_SHARE = 1 + (setting >> 8 & 3);
        TRUST_AFTER = setting >> 10;
        long size = 0;
        for (int i = 1; i < count; i++) {
            FILE *file = fopen(paths[i], "rb");
            if (!file) return 1;
            size += encode(input, fread(input, 1, sizeof input - 1, file), archive);
            fclose(file);
        }
        printf("%ld %d %d %d %d %d %d\n", size, SHORT_ORDER, LONG_ORDER, SHORT_RATE, LONG_RATE, LONG_SHARE, TRUST_AFTER);
    }
}
