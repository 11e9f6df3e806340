//! What the owner sees of the history.

use arh_testkit::Fixture;

use crate::client::{transcript, with_filters};

#[test]
fn the_history_and_the_owners_verbs() {
    let fixture = Fixture::dial("");
    for (total, note) in [(99_000, "A gain"), (98_900, "A near miss"), (80_000, "A leap")] {
        transcript(fixture.set_total(total), &format!("submit -m {}", note.replace(' ', "_")));
    }
    fixture.set_rules("[gate]\nk = 30");
    let lines = [
        "status",
        "log --author ada",
        "show 3",
        "revoke 1 --dry-run",
        "revoke 1 -m Pasted",
        "reinstate 1",
        "review 3 reject -m Unread",
        "review 1 approve -m Read",
        "cancel 2",
        "round",
    ];
    let shown: String = lines.map(|line| transcript(&fixture, line)).concat();
    with_filters(&fixture, || {
        let mut settings = insta::Settings::clone_current();
        settings.add_filter(r" +[\d,.]+ / [\d,.-]+  ", " [speeds]  ");
        settings.add_filter(r" +\d+\.\d\d ", " [cpu] ");
        settings.add_filter(r" +MB/s  author", "  MB/s  author");
        settings.bind(|| insta::assert_snapshot!(shown));
    });
}
