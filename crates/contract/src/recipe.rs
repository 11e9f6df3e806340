//! The fixed build's rules. They are here, not in the harness, because the grader fingerprints them too.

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

/// Everything above, for hashing.
pub fn describe() -> String {
    let lists = [COMPILE_FLAGS, C_FLAGS, CXX_FLAGS, LIBCXX_DEFINES, C_INCLUDES, CXX_INCLUDES, LINK_FLAGS];
    format!("zig {ZIG_VERSION}\n{}\n{STRIP_FLAG}", lists.map(|list| list.join(" ")).join("\n"))
}
