//! The default gate, written plainly: it knows every true result, and plays the whole history each time.

use arh_api::Status;

pub struct PlainEntry {
    pub base: usize,
    pub total_bytes: u64,
    pub decodes: bool,
    pub status: Status,
    once_held: bool,
    approved: bool,
}

enum Turn {
    Submission(usize),
    Approval(usize),
}

pub struct PlainGate {
    pub entries: Vec<PlainEntry>,
    pub incumbent: usize,
    turns: Vec<Turn>,
}

impl PlainGate {
    pub fn new(baseline_bytes: u64) -> Self {
        let mut gate = Self { entries: Vec::new(), incumbent: 0, turns: Vec::new() };
        gate.add(0, baseline_bytes, true, Status::Accepted);
        gate
    }

    pub fn submit(&mut self, base: usize, total_bytes: u64, decodes: bool) {
        self.turns.push(Turn::Submission(self.entries.len()));
        self.add(base, total_bytes, decodes, Status::Queued);
    }

    pub fn approve(&mut self, id: usize) {
        self.entries[id].approved = true;
        self.turns.push(Turn::Approval(id));
    }

    pub fn reject(&mut self, id: usize) {
        self.entries[id].status = Status::Rejected;
    }

    pub fn revoke(&mut self, id: usize) {
        let family: Vec<usize> =
            (id..self.entries.len()).filter(|other| self.line(*other).any(|base| base == id)).collect();
        family.into_iter().for_each(|member| self.entries[member].status = Status::Revoked);
    }

    pub fn play(&mut self) {
        self.incumbent = 0;
        for index in 0..self.turns.len() {
            let (id, is_approval) = match self.turns[index] {
                Turn::Submission(id) => (id, false),
                Turn::Approval(id) => (id, true),
            };
            let entry = &self.entries[id];
            if matches!(entry.status, Status::Revoked | Status::Rejected)
                || (is_approval && entry.status != Status::Held)
            {
                continue;
            }
            // In thousandths of a byte.
            let incumbent_bytes = self.entries[self.incumbent].total_bytes as i64;
            let step = (5 * incumbent_bytes).max(self.entries[0].total_bytes as i64);
            let gain = 1000 * (incumbent_bytes - entry.total_bytes as i64);
            let status = if !entry.decodes {
                Status::Invalid
            } else if 100 * gain < 105 * step {
                Status::NotImproved
            } else if !is_approval && (gain > 20 * step || entry.once_held || self.has_doubtful_base(id)) {
                Status::Held
            } else {
                self.incumbent = id;
                Status::Accepted
            };
            self.entries[id].status = status;
            self.entries[id].once_held |= status == Status::Held;
        }
    }

    fn add(&mut self, base: usize, total_bytes: u64, decodes: bool, status: Status) {
        self.entries.push(PlainEntry {
            base,
            total_bytes,
            decodes,
            status,
            once_held: false,
            approved: false,
        });
    }

    /// The entry, its base, and so on down to entry 0.
    fn line(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(id), |id| (*id != 0).then(|| self.entries[*id].base))
    }

    fn has_doubtful_base(&self, id: usize) -> bool {
        let bases = self.line(id).skip(1).map(|base| &self.entries[base]);
        bases.take_while(|base| base.status != Status::Accepted).any(|base| {
            matches!(base.status, Status::Held | Status::Rejected) || (base.once_held && !base.approved)
        })
    }
}
