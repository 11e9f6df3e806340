//! Diffs as people, models and programs write them.

mod diffs;
