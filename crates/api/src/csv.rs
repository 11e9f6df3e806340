//! The standings for a spreadsheet.

use arh_gate::{AuthorStanding, Standings};

/// The ranking in all, whose round is `all`, and then each round's.
pub fn standings_csv(standings: &Standings) -> String {
    let mut text = String::from("round,rank,author,credit,best_entry,best_score,accepted,entries\r\n");
    let rounds = standings.rounds.iter().map(|round| (round.round.to_string(), &round.authors));
    for (round, authors) in [("all".into(), &standings.authors)].into_iter().chain(rounds) {
        for AuthorStanding { rank, author, credit, best_entry, best_score, accepted, entries } in authors {
            let [entry, score] =
                [best_entry, best_score].map(|cell| cell.map(|n| n.to_string()).unwrap_or_default());
            let author = inert(author);
            text += &format!("{round},{rank},{author},{credit:.6},{entry},{score},{accepted},{entries}\r\n");
        }
    }
    text
}

/// A spreadsheet runs a cell that starts like a formula, even in quotes.
fn inert(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    match text.contains([',', ';', '"', '\t', '\r', '\n']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}
