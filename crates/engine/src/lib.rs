//! Joins the harness and the grader in one process. Every interface scores through here.

mod challenge;
mod official;
pub mod trial;

pub use challenge::{Challenge, Data};
pub use official::{Scored, pack};
