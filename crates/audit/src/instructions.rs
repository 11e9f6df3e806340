//! Instructions that can make an archive decode on one machine and not on another.

use std::collections::BTreeMap;

use goblin::elf::Elf;
use goblin::elf::section_header::SHF_EXECINSTR;
use iced_x86::{CpuidFeature, Decoder, DecoderOptions, Instruction, Mnemonic};

pub struct Use {
    pub reason: &'static str,
    /// Of the first.
    pub address: u64,
}

/// By mnemonic. Code that is hidden in data or made at run time is not seen.
pub fn unportable(executable: &[u8]) -> BTreeMap<String, Use> {
    let mut found = BTreeMap::new();
    for (address, code) in code(executable) {
        for instruction in Decoder::with_ip(64, code, address, DecoderOptions::NONE) {
            if let Some(reason) = fault(&instruction) {
                let name = format!("{:?}", instruction.mnemonic()).to_lowercase();
                found.entry(name).or_insert(Use { reason, address: instruction.ip() });
            }
        }
    }
    found
}

/// The function at `address` in `stripped`, if `with_symbols` is the same code.
pub fn function_at(address: u64, stripped: &[u8], with_symbols: &[u8]) -> Option<String> {
    if code(stripped) != code(with_symbols) {
        return None;
    }
    let elf = Elf::parse(with_symbols).ok()?;
    let before = elf.syms.iter().filter(|symbol| symbol.is_function() && symbol.st_value <= address);
    // Functions written in assembly often give no size.
    let nearest = before.max_by_key(|symbol| symbol.st_value)?;
    let covers = nearest.st_size == 0 || address - nearest.st_value < nearest.st_size;
    if covers { elf.strtab.get_at(nearest.st_name).map(str::to_owned) } else { None }
}

fn code(executable: &[u8]) -> Vec<(u64, &[u8])> {
    let sections = Elf::parse(executable).map(|elf| elf.section_headers).unwrap_or_default();
    let executed = sections.iter().filter(|section| section.sh_flags & u64::from(SHF_EXECINSTR) != 0);
    executed.filter_map(|section| Some((section.sh_addr, executable.get(section.file_range()?)?))).collect()
}

fn fault(instruction: &Instruction) -> Option<&'static str> {
    use Mnemonic::*;
    match instruction.mnemonic() {
        Rcpps | Rcpss | Rsqrtps | Rsqrtss | Vrcpps | Vrcpss | Vrsqrtps | Vrsqrtss => {
            Some("is an approximation that differs between Intel and AMD; divide, or take the exact root")
        }
        F2xm1 | Fyl2x | Fyl2xp1 | Fsin | Fcos | Fsincos | Fptan | Fpatan => {
            Some("rounds differently between Intel and AMD; use double, not long double")
        }
        Rdrand | Rdseed => Some("gives a random number"),
        Rdtsc | Rdtscp | Rdpmc | Rdpru => Some("reads a counter that differs by run"),
        Cpuid | Xgetbv | Rdpid => Some("asks which CPU it runs on"),
        _ if instruction.is_invalid() || instruction.cpuid_features().iter().all(is_in_v3) => None,
        _ => Some("lies beyond x86-64-v3, so some CPUs lack it"),
    }
}

fn is_in_v3(feature: &CpuidFeature) -> bool {
    use CpuidFeature::*;
    let v1 = [
        INTEL8086,
        INTEL186,
        INTEL286,
        INTEL386,
        INTEL486,
        X64,
        FPU,
        FPU287,
        FPU387,
        CMOV,
        CX8,
        MMX,
        FXSR,
        SSE,
        SSE2,
        CLFSH,
        SYSCALL,
        MULTIBYTENOP,
        PAUSE,
    ];
    let v2 = [CMPXCHG16B, POPCNT, SSE3, SSSE3, SSE4_1, SSE4_2];
    let v3 = [AVX, AVX2, BMI1, BMI2, F16C, FMA, LZCNT, MOVBE, XSAVE];
    let harmless_hints = [CET_IBT, PREFETCHW];
    [&v1[..], &v2, &v3, &harmless_hints].iter().any(|level| level.contains(feature))
}
