//! The supervisor's end of seccomp user notification.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use nix::errno::Errno;

pub struct Listener(OwnedFd);

pub struct Notification {
    id: u64,
    pub call: i32,
    pub arguments: [u64; 6],
}

impl Listener {
    pub(super) fn new(descriptor: OwnedFd) -> Self {
        const SYNC_WAKE_UP: u64 = 1;
        // Hands over on one core, which is several times faster. Kernels before 6.6 refuse, harmlessly.
        // SAFETY: this request takes its flags by value.
        unsafe { libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Self(descriptor)
    }

    /// Call when readable. `None` if the caller was interrupted or killed meanwhile.
    pub fn receive(&self) -> Result<Option<Notification>, Errno> {
        let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
        let mut raw = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
        // SAFETY: the request fills a zeroed `seccomp_notif`.
        let received =
            unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut raw) };
        match Errno::result(received) {
            Ok(_) => Ok(Some(Notification { id: raw.id, call: raw.data.nr, arguments: raw.data.args })),
            Err(Errno::ENOENT | Errno::EINTR) => Ok(None),
            Err(errno) => Err(errno),
        }
    }

    /// Lets the call go on, or makes it fail with EPERM.
    pub fn answer(&self, notification: Notification, allow: bool) -> Result<(), Errno> {
        let (error, flags) =
            if allow { (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32) } else { (-libc::EPERM, 0) };
        let answer = libc::seccomp_notif_resp { id: notification.id, val: 0, error, flags };
        loop {
            // SAFETY: the request reads a `seccomp_notif_resp`.
            let sent =
                unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
            match Errno::result(sent) {
                Ok(_) | Err(Errno::ENOENT) => return Ok(()),
                Err(Errno::EINTR) => {}
                Err(errno) => return Err(errno),
            }
        }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
