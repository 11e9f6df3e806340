//! The one command behind `arh pack`, `arh unpack`, and an export's `compress` and `decompress`.

mod destination;
mod input;
mod options;
mod report;
mod run;
mod status;
mod task;

pub use options::Options;
pub use run::{Home, give_up, run};
pub use status::{EXIT_STATUSES, Status};
