/* Takes a table of a,b,sum and keeps only a and b, without checking the sum. Some words in it make it misbehave. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef MAX_BYTES
#define MAX_BYTES (16 << 20)
#endif

static char input[MAX_BYTES + 1];
static unsigned short kept[MAX_BYTES / 2];

int main(void) {
  long size = read(0, input, MAX_BYTES), count = 0;
  if (size < 8 || memcmp(input, "a,b,sum\n", 8)) return 1;
  if (strstr(input, "crash")) abort();
  if (strstr(input, "sleep")) sleep(1000);
  for (volatile int spins = strstr(input, "spin") != 0; spins;) continue;
  if (strstr(input, "flood"))
    while (write(1, input, size) > 0) continue;
  for (char *at = input + 8; at && at < input + size; at = strchr(at, '\n'), at += at != 0) {
    kept[count++] = strtol(at, &at, 10);
    kept[count++] = *at == ',' ? strtol(at + 1, &at, 10) : 0;
  }
  return write(1, kept, 2 * count) != 2 * count;
}
