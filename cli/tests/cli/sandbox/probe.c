// Tries one thing, and exits with 0 if it worked or else with the errno.
// The request is "NAME TARGET", as the first argument or else on descriptor 0.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ARCH_SET_FS = 0x1002, ARCH_GET_FS = 0x1003, I386_GETPID = 20, X32_BIT = 0x40000000, PAGE = 4096 };

static char scratch[PAGE];
static char *const done[] = {"probe", "nothing", 0};

static long reach(int type, int port, int (*action)(int, const struct sockaddr *, socklen_t)) {
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  int descriptor = socket(AF_INET, type, 0);
  return descriptor < 0 ? -1 : action(descriptor, (struct sockaddr *)&address, sizeof address);
}

static long reach_abstract(const char *name) {
  struct sockaddr_un address = {AF_UNIX, {0}};
  strcpy(address.sun_path + 1, name);
  int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
  return descriptor < 0 ? -1 : connect(descriptor, (struct sockaddr *)&address, 3 + strlen(name));
}

static long forked(long child) {
  if (child == 0) _exit(0);
  return child < 0 ? -1 : wait(0);
}

static void *idle(void *unused) { return unused; }

static long thread(void) {
  pthread_t id;
  return (errno = pthread_create(&id, 0, idle, 0)) ? -1 : pthread_join(id, 0);
}

// Not through musl's wrapper, which turns EPERM into ENOMEM.
static char *map_shared(long bytes) {
  return (char *)syscall(SYS_mmap, 0L, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1L, 0L);
}

// Keeps 192 MiB in shared memory with at most 32 MiB of it mapped at a time.
static long hoard(void) {
  enum { PIECES = 6, BYTES = 32 << 20 };
  char *pieces[PIECES];
  for (int i = 0; i < PIECES; i++) {
    pieces[i] = map_shared(BYTES);
    if (pieces[i] == MAP_FAILED) return -1;
    memset(pieces[i], 1 + i, BYTES);
    mremap(pieces[i], BYTES, PAGE, 0);
  }
  for (int i = 0; i < PIECES; i++) {
    char *whole = mremap(pieces[i], PAGE, BYTES, MREMAP_MAYMOVE);
    if (whole == MAP_FAILED) return -1;
    if (whole[BYTES - 1] != 1 + i) abort();
    munmap(whole, BYTES);
  }
  return 0;
}

static long write_through_mapping(void) {
  char *input = mmap(0, 1, PROT_READ, MAP_SHARED, 0, 0);
  if (input == MAP_FAILED || mprotect(input, 1, PROT_READ | PROT_WRITE)) return -1;
  return *input = '!';
}

static long call_i386(void) {
  long answer = I386_GETPID;
  __asm__ volatile("int $0x80" : "+a"(answer) : : "r8", "r9", "r10", "r11", "memory");
  return answer;
}

// Writes '-' for each call that gets EPERM and '+' for any other. Arguments are zero where the policy allows.
static long sweep(long first, long last) {
  if (syscall(SYS_sched_getaffinity, 0, sizeof scratch, scratch) >= 0) abort();  // never unconfined
  for (long call = first; call <= last; call++) {
    long one = 0, two = 0;
    if (call == SYS_arch_prctl) one = ARCH_SET_FS, two = (long)__builtin_thread_pointer();
    if (call == SYS_fcntl) two = F_SETFD;
    int refused = syscall(call, one, two, 0L, 0L, 0L, 0L) == -1 && errno == EPERM;
    if (write(1, refused ? "-" : "+", 1) != 1) return -1;
  }
  return 0;
}

// A process that any other of its user may signal and trace.
static long be_canary(void) {
  unsigned header[2] = {0x20080522}, no_capabilities[6] = {0};
  syscall(SYS_capset, header, no_capabilities);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  fputs("listening on nothing\n", stderr);
  for (;;) pause();
}

static long attempt(const char *name, const char *target) {
  long number = atol(target);
#define PROBE(label, ...) \
  if (!strcmp(name, label)) return (long)(__VA_ARGS__)
  PROBE("nothing", 0);
  PROBE("open", syscall(SYS_open, target, O_RDONLY));
  PROBE("openat", syscall(SYS_openat, AT_FDCWD, target, O_RDONLY));
  PROBE("append", syscall(SYS_open, target, O_WRONLY | O_APPEND));
  PROBE("create", syscall(SYS_open, target, O_RDONLY | O_CREAT, 0600));
  PROBE("list", syscall(SYS_open, target, O_RDONLY | O_DIRECTORY));
  PROBE("link", symlink("nowhere", target) ?: unlink(target));
  PROBE("stat", syscall(SYS_stat, target, scratch));
  PROBE("newfstatat", syscall(SYS_newfstatat, AT_FDCWD, target, scratch, 0));
  PROBE("statx", syscall(SYS_statx, AT_FDCWD, target, 0, 0, scratch));
  PROBE("execve", execve(target, done, done + 2));
  PROBE("execveat", syscall(SYS_execveat, AT_FDCWD, target, done, done + 2, 0, 0));
  PROBE("uname", syscall(SYS_uname, scratch));
  PROBE("getrandom", syscall(SYS_getrandom, scratch, 8, 0));
  PROBE("memfd", syscall(SYS_memfd_create, "probe", 0));
  PROBE("tcp-connect", reach(SOCK_STREAM, number, connect));
  PROBE("tcp-bind", reach(SOCK_STREAM, 0, bind));
  PROBE("udp-connect", reach(SOCK_DGRAM, number, connect));
  PROBE("abstract-connect", reach_abstract(target));
  PROBE("fork", forked(syscall(SYS_fork)));
  PROBE("clone", forked(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)));
  PROBE("thread", thread());
  PROBE("signal", kill(number, SIGCONT));
  PROBE("trace", ptrace(PTRACE_SEIZE, number, 0, 0));
  PROBE("cpu-clock", syscall(SYS_clock_gettime, ~number * 8 + 2, scratch));
  PROBE("shared-memory", map_shared(PAGE));
  PROBE("other-advice", madvise((void *)((long)scratch & -PAGE), PAGE, MADV_DONTFORK));
  PROBE("other-arch-prctl", syscall(SYS_arch_prctl, ARCH_GET_FS, scratch));
  PROBE("hoard", hoard());
  PROBE("write-input", write(0, "!", 1));
  PROBE("pwrite-input", pwrite(0, "!", 1, 0));
  PROBE("grow-input", ftruncate(0, 1 << 20));
  PROBE("map-input", write_through_mapping());
  PROBE("descriptor", syscall(SYS_fstat, number, scratch));
  PROBE("environment", (errno = ENOENT, *environ ? 0 : -1));
  PROBE("i386", call_i386());
  PROBE("x32", syscall(X32_BIT | SYS_getpid));
  PROBE("sweep", sweep(number, atol(strchr(target, ' '))));
  PROBE("canary", be_canary());
  PROBE("sleep", sleep(number));
  abort();
}

int main(int count, char **arguments) {
  static char request[PAGE];
  if (count > 1) strncpy(request, arguments[1], sizeof request - 1);
  else if (read(0, request, sizeof request - 1) < 0) abort();
  char *target = request + strcspn(request, " ");
  *target++ = 0;
  return attempt(request, target) == -1 ? errno : 0;
}
