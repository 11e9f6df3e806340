//! Which runners a job is for.

use arh_contract::audit::Audit;
use arh_contract::digest::sha256_of_parts;
use arh_engine::Challenge;

/// The name of a queue. It holds all that a runner must share with the server, so no other can take its jobs.
#[derive(Clone, PartialEq)]
pub struct Lane(pub String);

impl Lane {
    pub fn new(challenge: &Challenge, fingerprint: &str) -> Self {
        let Audit {
            gate,
            unrelated,
            private,
            rest,
            allow_harm,
            max_harm_percent,
            references,
            max_pasted_tokens,
            max_table_bytes,
        } = &challenge.config.audit;
        // The audit's folders may be in another place on each host.
        let folders = (
            Vec::from_iter(unrelated.keys()),
            Vec::from_iter(private.keys()),
            rest.is_some(),
            references.len(),
        );
        let audit = format!(
            "{:?}",
            (gate, folders, allow_harm, max_harm_percent, max_pasted_tokens, max_table_bytes)
        );
        Self(format!("{} {}", sha256_of_parts([fingerprint, &audit]), challenge.config.runner.class))
    }

    pub fn of_runner(challenge: &Challenge) -> Self {
        Self::new(challenge, &challenge.fingerprint())
    }

    /// Why a runner in this lane gets none of the jobs in `servers`, though it has the round's rules.
    pub fn difference_from(&self, servers: &Self) -> String {
        match (self.class(), servers.class()) {
            (ours, theirs) if ours != theirs => {
                format!("the server's jobs are for class {theirs}; this runner takes only {ours}")
            }
            _ => "this runner takes no jobs, because its [audit] settings are not the server's".into(),
        }
    }

    fn class(&self) -> &str {
        self.0.split_once(' ').map_or("", |(_, class)| class)
    }
}
