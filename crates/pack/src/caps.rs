//! How much of the host a codec may use.

use std::num::NonZeroUsize;

/// The most address space that an archive gets by asking for it.
const MAX_UNASKED_MEMORY_MIB: u64 = 4096;
const UNPACK_SPARE_CPU_S: u64 = 20;
const UNPACK_BYTES_A_CPU_S: u64 = 5000;

/// What the caller sets. All else has a default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resources {
    /// By default, as many as the cores and the memory hold.
    pub threads: Option<NonZeroUsize>,
    /// For one program on one block.
    pub cpu_s: Option<u64>,
    /// Of one program's address space.
    pub memory_mib: Option<u64>,
}

/// For one run.
#[derive(Clone, Copy)]
pub struct Caps {
    pub cpu_s: u64,
    pub memory_mib: u64,
}

impl Resources {
    pub(crate) fn thread_count(&self) -> usize {
        self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    /// `defaults`, where the caller has set nothing.
    pub(crate) fn or(&self, defaults: Caps) -> Caps {
        Caps {
            cpu_s: self.cpu_s.unwrap_or(defaults.cpu_s),
            memory_mib: self.memory_mib.unwrap_or(defaults.memory_mib),
        }
    }
}

impl Caps {
    /// What anyone's archive gets for a block of `bytes`, if it asks for `memory_mib`.
    pub fn for_unpacking(bytes: u64, memory_mib: u64) -> Self {
        Self {
            cpu_s: UNPACK_SPARE_CPU_S + bytes / UNPACK_BYTES_A_CPU_S,
            memory_mib: memory_mib.min(MAX_UNASKED_MEMORY_MIB),
        }
    }
}
