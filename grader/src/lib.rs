//! The judge's half of a run: the corpus, the decompressor, the comparison and the score.

mod archives;
mod bundle;
mod client;
mod corpus;
mod dataset;
mod fingerprint;
mod floors;
mod gzip;
mod item;
mod listing;
mod output;
mod pass;
mod pinned;
mod roundtrip;
mod sample;
mod scorecard;
mod transfer;

pub use archives::max_archive_file_bytes;
pub use client::WorkerClient;
pub use corpus::Corpus;
pub use dataset::Dataset;
pub use fingerprint::fingerprint;
pub use floors::Floors;
pub use gzip::check_gzip;
pub use item::Item;
pub use listing::Listing;
pub use output::{ResultFolder, write_atomically};
pub use pass::Turn;
pub use pinned::{PinnedCorpus, Source, open_held_out};
pub use roundtrip::{Decoder, Decompression};
pub use scorecard::{Counted, Scorecard, Verified, admit_decompressor, this_host};
pub use transfer::{max_handout_bytes, unpack_handout, write_new};
