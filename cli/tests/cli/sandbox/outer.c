// Stands in for a container manager or another kernel: runs a command under a seccomp filter of its own.
//
//   outer answer CALL ERRNO COMMAND...   CALL does nothing, and answers ERRNO (0 is success)
//   outer no-filters COMMAND...          installing a seccomp filter does nothing, and says that it worked
//   outer listen COMMAND...              holds the one listener that a process may have
//   outer kill-at CALL NTH COMMAND...    kills COMMAND while its child is making CALL for the NTH time
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS(test, value, skip) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, skip)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

static long must(long answer) {
  if (answer < 0) perror("outer"), exit(99);
  return answer;
}

static int install(struct sock_filter *steps, size_t bytes, int flags) {
  struct sock_fprog program = {bytes / sizeof *steps, steps};
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  return must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

static int intercept(unsigned call, unsigned action) {
  struct sock_filter steps[] = {LOAD(nr), UNLESS(BPF_JEQ, call, 1), RETURN(action), RETURN(SECCOMP_RET_ALLOW)};
  return install(steps, sizeof steps, action == SECCOMP_RET_USER_NOTIF ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0);
}

static void ignore_filters(void) {
  struct sock_filter steps[] = {
      LOAD(nr),      UNLESS(BPF_JEQ, SYS_seccomp, 6),
      LOAD(args[0]), UNLESS(BPF_JEQ, SECCOMP_SET_MODE_FILTER, 4),
      LOAD(args[1]), UNLESS(BPF_JSET, SECCOMP_FILTER_FLAG_NEW_LISTENER, 1),
      RETURN(SECCOMP_RET_ERRNO | EBUSY),
      RETURN(SECCOMP_RET_ERRNO),
      RETURN(SECCOMP_RET_ALLOW),
  };
  install(steps, sizeof steps, 0);
}

// Prints how the orphan ended.
static int kill_at(unsigned call, int nth, char **command) {
  must(prctl(PR_SET_CHILD_SUBREAPER, 1));
  int listener = intercept(call, SECCOMP_RET_USER_NOTIF), parent = must(fork()), status;
  if (parent == 0) must(execv(*command, command));
  for (int ended; !(ended = must(waitpid(-1, &status, WNOHANG))) || ended == parent;) {
    struct seccomp_notif asked = {0};
    if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, 10) < 1) continue;
    if (ioctl(listener, (int)SECCOMP_IOCTL_NOTIF_RECV, &asked) < 0) continue;
    char thread[64];
    snprintf(thread, sizeof thread, "/proc/%d/task/%d", parent, asked.pid);
    if (access(thread, F_OK) && --nth == 0) must(kill(parent, SIGKILL)), must(waitpid(parent, 0, 0));
    struct seccomp_notif_resp answer = {.id = asked.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, (int)SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  if (WIFSIGNALED(status)) printf("signal %d\n", WTERMSIG(status));
  else printf("status %d\n", WEXITSTATUS(status));
  return 0;
}

int main(int, char **arguments) {
  char *mode = arguments[1], **command = arguments + 2;
  if (!strcmp(mode, "kill-at")) return kill_at(atoi(command[0]), atoi(command[1]), command + 2);
  if (!strcmp(mode, "answer")) intercept(atoi(command[0]), SECCOMP_RET_ERRNO | atoi(command[1])), command += 2;
  else if (!strcmp(mode, "no-filters")) ignore_filters();
  else must(fcntl(intercept(SYS_acct, SECCOMP_RET_USER_NOTIF), F_SETFD, 0));
  must(execv(*command, command));
}
