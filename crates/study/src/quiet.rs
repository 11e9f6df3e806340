//! The watch of one job among many.

use arh_contract::Watch;

/// Shows no progress, since no one job says how far the work is.
pub struct Quiet<'a>(pub &'a dyn Watch);

impl Watch for Quiet<'_> {
    fn cancelled(&self) -> bool {
        self.0.cancelled()
    }
}
