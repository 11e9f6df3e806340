//! The standings and the frontier, for people.

use arh_api::{AuthorStanding, Point, Standings, time_ratio};
use arh_client::rescore::{Rescored, RescoredEntry};
use arh_contract::text::{commas, ratio};

use super::table::{row, table};

pub fn describe(standings: &Standings) -> String {
    let mut text = ranking(&standings.authors);
    if standings.rounds.len() > 1 {
        text = format!("In all rounds\n{text}");
        for round in &standings.rounds {
            text += &format!("\nRound {}\n{}", round.round, ranking(&round.authors));
        }
    }
    text + &standings.finality().unwrap_or_default()
}

fn ranking(authors: &[AuthorStanding]) -> String {
    if authors.is_empty() {
        return "no entries\n".into();
    }
    let mut rows = vec![row!["rank", "author", "credit", "best entry", "its score", "accepted", "entries"]];
    for AuthorStanding { rank, author, credit, best_entry, best_score, accepted, entries } in authors {
        let entry = best_entry.map(|id| id.to_string()).unwrap_or_default();
        let score = best_score.map(commas).unwrap_or_default();
        rows.push(row![
            rank,
            author,
            format!("{credit:.3}"),
            entry,
            score,
            commas(*accepted),
            commas(*entries)
        ]);
    }
    table("rlrrrrr", &rows)
}

/// Nothing where there is no frontier.
pub fn frontier(points: &[Point]) -> String {
    let line = |point: &Point| {
        row![format!("  entry {}", point.id), commas(point.score), ratio(time_ratio(point.time_ppm))]
    };
    let mut rows = vec![row!["The frontier", "score", "time to the baseline's"]];
    rows.extend(points.iter().map(line));
    if points.is_empty() { String::new() } else { table("lrr", &rows) }
}

pub fn describe_rescored(rescored: &Rescored) -> String {
    let size = |size: f64| format!("{size:.4}");
    let line = |entry: &RescoredEntry| {
        row![
            entry.id,
            entry.author,
            size(entry.scored_size),
            entry.size.map_or("fails".into(), size),
            entry.scored_time.map(ratio).unwrap_or_default(),
            entry.time.map(ratio).unwrap_or_default(),
            entry.carried_over.map(|share| format!("{:.0}%", 100.0 * share)).unwrap_or_default()
        ]
    };
    let mut rows =
        vec![row!["entry", "author", "scored size", "size here", "scored time", "time here", "carries over"]];
    rows.extend(rescored.entries.iter().map(line));
    let mut text = format!(
        "On {} files ({} bytes), as ratios to the baseline\n{}",
        commas(rescored.files),
        commas(rescored.bytes),
        table("rlrrrrr", &rows)
    );
    for entry in &rescored.entries {
        text.extend(entry.failure.as_ref().map(|failure| format!("Entry {} fails: {failure}\n", entry.id)));
    }
    text + &match rescored.agreement {
        Some(agreement) => {
            format!("The two rankings by size agree at {agreement:.3} (Spearman's; 1 is the same order).")
        }
        None => "There are too few different sizes to compare the rankings.".into(),
    }
}
