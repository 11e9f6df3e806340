//! Whether a participant's copy of the rules is still the server's.

use arh_api::Result;
use arh_engine::Challenge;
use arh_ledger::Ledger;
use serde_json::{Value, json};

use super::HttpClient;

impl HttpClient {
    /// The server's rules for the folder of `copy`. If they differ from it, the user is told.
    pub fn current_rules(&self, copy: &Challenge) -> Result<Challenge> {
        let current = self.challenge(&copy.root)?;
        let (old, new) = (comparable(copy), comparable(&current));
        // A folder with a history is the owner's, whose file has paths that the server leaves out.
        if old == new || Ledger::exists(copy) {
            return Ok(current);
        }
        let mut tables: Vec<&String> = [&old, &new]
            .into_iter()
            .filter_map(|rules| rules.as_object())
            .flat_map(|rules| rules.keys())
            .collect();
        tables.sort();
        tables.dedup();
        tables.retain(|table| old[table] != new[table]);
        let tables: Vec<String> = tables.iter().map(|table| format!("[{table}]")).collect();
        let mend = match copy.config.corpus.sha256 == current.config.corpus.sha256 {
            true => format!("`arh init {}` renews it, and keeps your src/", copy.root.display()),
            false => "`arh init NEW_FOLDER` fetches the new corpus with them".into(),
        };
        (self.note)(&format!("your copy of the rules is stale, in {}; {mend}", tables.join(", ")));
        Ok(current)
    }
}

/// Where the corpus comes from is no rule.
fn comparable(challenge: &Challenge) -> Value {
    let mut rules = json!(challenge.config);
    rules["corpus"]["path"] = Value::Null;
    rules["corpus"]["url"] = Value::Null;
    rules
}
