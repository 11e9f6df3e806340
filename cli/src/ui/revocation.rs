//! What revoking and reinstating did, for people.

use arh_api::{EntryId, Revocation};

use super::entry::{describe, entry_table};

pub fn revoked(revocation: &Revocation) -> String {
    let incumbent = revocation.new_incumbent;
    let taken = entry_table(&revocation.affected);
    let earlier = earlier_sources(revocation);
    if revocation.dry_run {
        let unless = match &revocation.contenders[..] {
            [] => String::new(),
            ids => format!(", unless a full run lets in {}", list(ids)),
        };
        return format!(
            "This would take out:\n{taken}{earlier}The incumbent would be entry {incumbent}{unless}. Nothing was changed."
        );
    }
    let id = revocation.entry.summary.id;
    format!(
        "{}Taken out, as they were:\n{taken}{earlier}The incumbent is entry {incumbent}. `arh reinstate {id}` undoes this.",
        describe(&revocation.entry)
    )
}

pub fn reinstated(undone: &Revocation) -> String {
    let returned = match undone.affected.is_empty() {
        true => "Nothing came back, because another revocation holds it too.\n".into(),
        false => format!("Came back:\n{}", entry_table(&undone.affected)),
    };
    format!("{}{returned}The incumbent is entry {}.", describe(&undone.entry), undone.new_incumbent)
}

fn earlier_sources(revocation: &Revocation) -> String {
    if revocation.earlier_sources.is_empty() {
        return String::new();
    }
    let sources = list(&revocation.earlier_sources);
    format!(
        "Some of its code came first in {sources}. That part stays, unless you revoke it there.
"
    )
}

fn list(ids: &[EntryId]) -> String {
    ids.iter().map(|id| format!("entry {id}")).collect::<Vec<_>>().join(", ")
}
