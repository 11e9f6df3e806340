//! What revoking and reinstating did, for people.

use arh_api::Revocation;

use super::entry::{describe, entry_table};

pub fn revoked(revocation: &Revocation) -> String {
    let incumbent = revocation.new_incumbent;
    let taken = entry_table(&revocation.affected);
    let earlier = earlier_sources(revocation);
    if revocation.dry_run {
        return format!(
            "This would take out:\n{taken}{earlier}By what is measured so far, the incumbent would be entry {incumbent}. Nothing was changed."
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
    let ids: Vec<String> = revocation.earlier_sources.iter().map(|id| format!("entry {id}")).collect();
    format!(
        "Some of its code came first in {}. That part stays, unless you revoke it there.\n",
        ids.join(", ")
    )
}
