//! The checks that only read the sources.

mod directives;
mod lexer;
mod literals;
mod pasted;
mod places;
mod reach;
mod splices;
mod tables;

use arh_contract::HostError;

use crate::Audit;
use crate::report::Part;
use reach::Sources;

pub fn check(audit: &Audit) -> Result<[Part; 2], HostError> {
    let subject = Sources::of(audit.subject);
    let beside = audit.beside.map(|beside| Sources::of(beside.tree)).unwrap_or_default();
    Ok([pasted::check(audit, &subject, &beside)?, tables::check(audit, &subject, &beside)])
}
