//! What the host must have before anything runs.

use arh_contract::{HostError, OrHost};

use crate::{landlock_abi, prepare_process, sys};

pub fn check_host() -> Result<(), HostError> {
    prepare_process()?;
    landlock_abi()?;
    check_seccomp()?;
    check_cpu()
}

pub fn check_seccomp() -> Result<(), HostError> {
    sys::seccomp_can_kill().map_err(|errno| {
        HostError::new(format!(
            "seccomp filters are not available ({errno:?}), so nothing runs: use a kernel built with \
             CONFIG_SECCOMP_FILTER, and let any container around arh call seccomp"
        ))
    })
}

/// On an older processor every program would crash, and that is no submission's fault.
pub fn check_cpu() -> Result<(), HostError> {
    use std::arch::is_x86_feature_detected as has;
    if has!("avx2")
        && has!("fma")
        && has!("bmi1")
        && has!("bmi2")
        && has!("lzcnt")
        && has!("movbe")
        && has!("f16c")
    {
        return Ok(());
    }
    Err(HostError::new(
        "this processor lacks x86-64-v3 (AVX2, FMA, BMI2), which programs are built for: use a newer one",
    ))
}

pub fn host_memory_mib() -> Result<u64, HostError> {
    Ok(nix::sys::sysinfo::sysinfo().or_host("read the host's memory")?.ram_total() >> 20)
}
