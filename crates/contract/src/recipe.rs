//! The fixed build's rules. They are here, not in the harness, because the grader fingerprints them too.

use crate::digest::sha256;

pub const ZIG_VERSION: &str = "0.17.0";

pub const COMPILE_FLAGS: &[&str] = &[
    "--no-default-config",
    "--target=x86_64-unknown-linux5.10.0-musl",
    "-march=x86-64-v3",
    "-mtune=generic",
    "-O2",
    "-DNDEBUG",
    // Fusing depends on inlining, so the two programs could round one expression differently.
    "-ffp-contract=off",
    "-fno-PIE",
    "-fno-PIC",
    "-fno-stack-protector",
    "-ffunction-sections",
    "-fdata-sections",
    "-nostdinc",
];

pub const C_FLAGS: &[&str] = &["-std=gnu23", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"];

pub const CXX_FLAGS: &[&str] = &["-std=gnu++23", "-nostdinc++"];

/// The settings that the toolchain builds its libc++ with; the headers must see the same.
pub const LIBCXX_DEFINES: &[&str] = &[
    "-D_LIBCPP_ABI_VERSION=1",
    "-D_LIBCPP_ABI_NAMESPACE=__1",
    "-D_LIBCPP_HAS_THREADS=1",
    "-D_LIBCPP_HAS_MONOTONIC_CLOCK",
    "-D_LIBCPP_HAS_TERMINAL",
    "-D_LIBCPP_HAS_MUSL_LIBC=1",
    "-D_LIBCXXABI_DISABLE_VISIBILITY_ANNOTATIONS",
    "-D_LIBCPP_DISABLE_VISIBILITY_ANNOTATIONS",
    "-D_LIBCPP_HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0",
    "-D_LIBCPP_HAS_FILESYSTEM=1",
    "-D_LIBCPP_HAS_RANDOM_DEVICE",
    "-D_LIBCPP_HAS_LOCALIZATION",
    "-D_LIBCPP_HAS_UNICODE",
    "-D_LIBCPP_HAS_WIDE_CHARACTERS",
    "-D_LIBCPP_HAS_NO_STD_MODULES",
    "-D_LIBCPP_HAS_TIME_ZONE_DATABASE",
    "-D_LIBCPP_PSTL_BACKEND_SERIAL",
    "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
    "-D_LIBCPP_ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
];

/// Header folders inside the toolchain, in search order.
pub const C_INCLUDES: &[&str] = &[
    "lib/include",
    "lib/libc/include/x86_64-linux-musl",
    "lib/libc/include/generic-musl",
    "lib/libc/include/x86-linux-any",
    "lib/libc/include/any-linux-any",
];

/// Searched before [`C_INCLUDES`].
pub const CXX_INCLUDES: &[&str] = &["lib/libcxx/include", "lib/libcxxabi/include"];

pub const LINK_FLAGS: &[&str] = &[
    "-m",
    "elf_x86_64",
    "-static",
    "-O2",
    "--gc-sections",
    "--build-id=none",
    "--eh-frame-hdr",
    "-z",
    "norelro",
];

pub const STRIP_FLAG: &str = "-s";

/// How zig builds libc and libc++.
pub const LIBRARY_FLAGS: &[&str] = &["-target", "x86_64-linux-musl", "-mcpu=x86_64_v3", "-O2", "-s"];

/// In link order.
pub const C_LIBRARIES: &[&str] = &["crt1.o", "libc.a", "libzigc.a", "libcompiler_rt.a"];

/// Linked before [`C_LIBRARIES`].
pub const CXX_LIBRARIES: &[&str] = &["libc++abi.a", "libc++.a", "libunwind.a"];

/// For a source that includes a header which is neither beside it nor the compiler's.
///
/// The others are compiled without, so that these cannot change which header such a source gets.
pub const TREE_INCLUDE_FLAGS: &[&str] =
    &["-iquote", "src", "-iquote", "src/common", "-idirafter", "src", "-idirafter", "src/common"];

/// The hash of [`later_rules`] as they were when the first fingerprints were made without them. Never update it.
const UNSTATED_RULES_SHA256: &str = "08ce5602d9f0c78a5fdd742061caf923e63836a81a89cfb1d4c66a45d3b8a889";

/// Everything above, for hashing.
pub fn describe() -> String {
    describe_with(&later_rules(LIBRARY_FLAGS))
}

fn later_rules(library_flags: &[&str]) -> String {
    lines(&[library_flags, C_LIBRARIES, CXX_LIBRARIES, TREE_INCLUDE_FLAGS])
}

/// The later rules show only once they change, so that stating them forced no challenge into a new round.
fn describe_with(later_rules: &str) -> String {
    let lists = [COMPILE_FLAGS, C_FLAGS, CXX_FLAGS, LIBCXX_DEFINES, C_INCLUDES, CXX_INCLUDES, LINK_FLAGS];
    let first_rules = format!("zig {ZIG_VERSION}\n{}\n{STRIP_FLAG}", lines(&lists));
    if sha256(later_rules.as_bytes()) == UNSTATED_RULES_SHA256 {
        return first_rules;
    }
    format!("{first_rules}\n{later_rules}")
}

fn lines(lists: &[&[&str]]) -> String {
    lists.iter().map(|list| list.join(" ")).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_change_of_libcs_flags_changes_the_description() {
        let mut seen = std::collections::BTreeSet::from([describe()]);
        for index in 0..LIBRARY_FLAGS.len() {
            let mut flags = LIBRARY_FLAGS.to_vec();
            flags[index] = "-O3";
            assert!(seen.insert(describe_with(&later_rules(&flags))));
        }
    }
}
