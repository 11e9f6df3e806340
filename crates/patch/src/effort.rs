//! A bound on the work that one diff can cause. It counts steps, so a verdict never depends on the clock.

/// A byte that is read or written costs one step, and a line this many more.
pub const LINE: usize = 16;

pub struct Effort(usize);

impl Default for Effort {
    fn default() -> Self {
        Self(400_000_000)
    }
}

impl Effort {
    pub fn spend(&mut self, steps: usize) -> Result<(), &'static str> {
        const SPENT: &str = "the diff takes too long to apply; submit the tree with --src";
        self.0 = self.0.checked_sub(steps).ok_or(SPENT)?;
        Ok(())
    }
}
