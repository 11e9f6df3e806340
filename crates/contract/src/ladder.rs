//! The sizes that others have published for enwik8. They say nothing of any other corpus.

/// One compressor's result.
#[derive(Clone, Copy, Debug)]
pub struct Rung {
    pub name: &'static str,
    pub bytes: u64,
    /// Otherwise the size is the archive's alone.
    pub has_decompressor: bool,
    /// Time and memory on its source's machine, where those are known.
    pub cost: &'static str,
    pub source: &'static str,
    /// Whether a short list shows it.
    pub is_landmark: bool,
}

const LTCB: &str = "LTCB";
const ORIGINAL: &str = "The original challenge";

const fn archive(name: &'static str, bytes: u64, cost: &'static str, source: &'static str) -> Rung {
    Rung { name, bytes, has_decompressor: false, cost, source, is_landmark: false }
}

const fn total(name: &'static str, bytes: u64, cost: &'static str, source: &'static str) -> Rung {
    Rung { has_decompressor: true, ..archive(name, bytes, cost, source) }
}

const fn landmark(rung: Rung) -> Rung {
    Rung { is_landmark: true, ..rung }
}

/// The largest first.
pub const ENWIK8: [Rung; 15] = [
    archive("An order-2 context model", 37_916_665, "17 s, 160 MiB", ORIGINAL),
    archive("bzip2 -9", 29_008_758, "17 s, 14 MiB", ORIGINAL),
    archive("zstd --ultra -22", 25_273_900, "172 s, 0.8 GiB", ORIGINAL),
    landmark(archive("xz -9e", 24_831_648, "166 s, 0.7 GiB", ORIGINAL)),
    archive("xz, AR-bench's anchor", 24_740_524, "", "AR-bench"),
    total("The original challenge's baseline", 22_522_413, "293 s, 543 MiB", ORIGINAL),
    archive("paq9a -9", 19_974_112, "7 min, 1.6 GB", LTCB),
    landmark(archive("lpaq1 9", 19_755_948, "265 s, 1.4 GiB", ORIGINAL)),
    archive("fp8 v3 -8", 18_438_169, "34 min, 1.2 GB", LTCB),
    landmark(total("AR-bench's best agent", 17_289_760, "4 h for both sides, 10 GB", "AR-bench")),
    landmark(archive("paq8hp12any -8", 16_230_028, "63 min, 1.85 GB", LTCB)),
    archive("paq8px v206fix1 -12L", 15_849_084, "8 h, 28 GB", LTCB),
    landmark(total("Hutter Prize record, 2017", 15_284_944, "2.4 h, 6.3 GB", "The Hutter Prize")),
    archive("nncp v3.2", 14_915_298, "6.7 h, 7.6 GB", LTCB),
    landmark(archive("cmix v21", 14_623_723, "17 h, 31 GB", LTCB)),
];
