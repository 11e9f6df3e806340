//! The judge's half of a run: the corpus, the decompressor, the comparison and the score.

mod client;
mod corpus;
mod dataset;
mod fingerprint;
mod item;
mod listing;
mod output;
mod pinned;
mod roundtrip;
mod scorecard;

pub use client::WorkerClient;
pub use corpus::Corpus;
pub use dataset::Dataset;
pub use fingerprint::fingerprint;
pub use item::Item;
pub use listing::Listing;
pub use output::{ResultFolder, write_atomically};
pub use pinned::{PinnedCorpus, Source, open_held_out};
pub use roundtrip::Decompression;
pub use scorecard::{Scorecard, Verified, admit_decompressor, this_host};
