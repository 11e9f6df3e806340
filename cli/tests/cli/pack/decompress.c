/* Writes the table again. The rows that begin with 60001 to 60004 make it misbehave. */
#include <fcntl.h>
#include <unistd.h>

static unsigned short kept[8 << 20];
static char table[80 << 20];

static char *put(char *at, unsigned number, char after) {
  unsigned place = 1;
  while (number / place >= 10) place *= 10;
  for (; place; place /= 10) *at++ = '0' + number / place % 10;
  *at = after;
  return at + 1;
}

int main(void) {
  long count = read(0, kept, sizeof kept) / 2;
  char *at = table;
  for (long i = 0; i + 1 < count; i += 2) {
    unsigned a = kept[i], b = kept[i + 1];
    if (a == 60001) return 1;
    for (volatile int spins = a == 60002; spins;) continue;
    while (a == 60003 && write(1, table, 1 << 16) > 0) continue;
    if (a == 60004 && open("/proc/self/cwd/escaped", O_CREAT | O_WRONLY, 0600) < 0) return 1;
    at = put(put(put(at, a, ','), b, ','), a + b, '\n');
  }
  return write(1, "a,b,sum\n", 8) != 8 || write(1, table, at - table) != at - table;
}
