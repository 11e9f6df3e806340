//! What packing one input came to.

use serde::Serialize;

/// Of one archive.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub content_bytes: u64,
    pub packed_bytes: u64,
    pub codec_blocks: u64,
    pub deflate_blocks: u64,
    pub fallbacks: Fallbacks,
    /// Set if the input was too small to pay for the decompressor: what that would have added.
    pub unpaid_decompressor_bytes: Option<u64>,
}

/// How many blocks got DEFLATE for each reason.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fallbacks {
    pub failed: u64,
    pub out_of_time: u64,
    pub wrong: u64,
    pub not_smaller: u64,
    /// Only a small input is packed both ways, to find this out.
    pub lost_to_deflate: u64,
    /// Of the first that failed or ran out of time.
    pub first_detail: Option<String>,
}

#[derive(Clone)]
pub enum Fallback {
    Failed(String),
    OutOfTime(String),
    Wrong,
    NotSmaller,
    LostToDeflate,
}

impl Fallbacks {
    pub(crate) fn add(&mut self, fallback: &Fallback) {
        *match fallback {
            Fallback::Failed(_) => &mut self.failed,
            Fallback::OutOfTime(_) => &mut self.out_of_time,
            Fallback::Wrong => &mut self.wrong,
            Fallback::NotSmaller => &mut self.not_smaller,
            Fallback::LostToDeflate => &mut self.lost_to_deflate,
        } += 1;
        if let Fallback::Failed(detail) | Fallback::OutOfTime(detail) = fallback {
            self.first_detail.get_or_insert_with(|| detail.clone());
        }
    }
}
