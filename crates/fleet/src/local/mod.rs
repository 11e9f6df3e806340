//! Jobs with no daemon: whichever command needs the work done does it.

mod background;
mod claims;
mod worker;

pub use background::{DRAIN_VERB, drain_in_background};
pub use claims::{Claim, Claims, default_jobs};
pub use worker::LocalWorker;
