//! The front page's two charts, of the present round.

use arh_api::{LogQuery, Result, Status, Summary};
use arh_contract::config::GateMode;
use arh_contract::text::{commas, shorten};
use arh_engine::peers::TimedPeer;
use arh_ledger::Ledger;
use maud::{Markup, html};

use super::chart::{Axis, Dot, chart};
use super::parts::{entry_path, speeds, time_of};

/// Of each kind. More would only be a blur.
const MOST_DOTS: usize = 120;
/// Of the steps, the latest have their ideas listed.
const MOST_IDEAS: usize = 6;

/// The round's entries that are worth a dot.
pub struct Charts {
    mode: GateMode,
    /// The bytes of the public files over those of the scored ones.
    public_to_scored: f64,
    /// Each smaller than the one before. The first is the baseline.
    steps: Vec<Summary>,
    recent: Vec<Summary>,
    /// Fastest first.
    frontier: Vec<Summary>,
    ranked: Vec<Summary>,
}

pub async fn read_charts(ledger: &Ledger) -> Result<Charts> {
    let head = ledger.head().await?;
    let class = &ledger.challenge().config.runner.class;
    let mut steps = ledger.incumbents().await?;
    // On a frontier, an entry may be accepted for its speed alone.
    let mut best = u64::MAX;
    steps.retain(|entry| {
        let score = entry.score.filter(|score| entry.round == head.round && *score < best);
        best = score.unwrap_or(best);
        score.is_some()
    });
    let mut frontier = ledger.log(&LogQuery { frontier: true, ..LogQuery::default() }).await?;
    frontier.retain(|entry| entry.class.as_ref() == Some(class));
    frontier.reverse();
    let ranked = ledger.latest_ranked(MOST_DOTS as u64).await?;
    let mut recent = ledger.log(&LogQuery { limit: Some(MOST_DOTS as u64), ..LogQuery::default() }).await?;
    recent.retain(|entry| {
        entry.round == head.round && matches!(entry.status, Status::NotImproved | Status::Accepted)
    });
    let config = &ledger.challenge().config;
    let public_to_scored =
        config.held_out.as_ref().map_or(1.0, |pin| config.corpus.bytes as f64 / pin.bytes as f64);
    Ok(Charts { mode: head.mode, public_to_scored, steps, recent, frontier, ranked })
}

impl Charts {
    pub fn draw(&self, peers: &[TimedPeer]) -> Markup {
        html! {
            div.charts {
                section.card #progress {
                    h2 { "Progress" (legend("incumbents", false)) }
                    (over_time(&self.steps, &self.recent))
                    (ideas(&self.steps))
                }
                section.card #frontier {
                    h2 { "Size against CPU time" (legend("frontier", !peers.is_empty())) }
                    (self.against_cpu(peers))
                    (points(&self.frontier))
                }
            }
        }
    }

    fn against_cpu(&self, peers: &[TimedPeer]) -> Markup {
        let [steps, mut others] = [(&self.frontier, "best"), (&self.ranked, "other")]
            .map(|(entries, class)| dots(entries, class, |entry| entry.time_ratio.or(entry.cpu_s)));
        others.extend(peers.iter().filter_map(|peer| self.peer_dot(peer)));
        match self.mode {
            GateMode::Incumbent => plot("The score against both sides' CPU time", Axis::cpu, &steps, &others),
            GateMode::Frontier => {
                plot("The score against CPU time, to the baseline's", Axis::ratio, &steps, &others)
            }
        }
    }

    fn peer_dot(&self, peer: &TimedPeer) -> Option<Dot> {
        // An entry's seconds are of the public files.
        let public_s = peer.cpu_s * self.public_to_scored;
        let x = match self.mode {
            GateMode::Incumbent => public_s,
            GateMode::Frontier => public_s / self.steps.first()?.cpu_s.filter(|cpu_s| *cpu_s > 0.0)?,
        };
        let title = format!("{}: {}, timed by arh compare", peer.name, commas(peer.score));
        Some(Dot { x, y: peer.score as f64, class: "peer", link: None, title, label: peer.name.clone() })
    }
}

fn legend(line: &str, has_peers: bool) -> Markup {
    html! {
        span.legend { span.key.best { (line) } span.key.other { "recent others" } @if has_peers { span.key.peer { "peers" } } }
    }
}

fn over_time(incumbents: &[Summary], others: &[Summary]) -> Markup {
    let at = |entry: &Summary| Some(entry.decided_at?.as_millisecond() as f64 / 1000.0);
    let steps = dots(incumbents, "best", at);
    // One entry that is far larger than the baseline would flatten all the gains.
    let mut others = dots(others, "other", at);
    others.retain(|dot| steps.first().is_some_and(|baseline| dot.y <= baseline.y));
    plot("The incumbent's score over time", Axis::time, &steps, &others)
}

/// The latest first, each with its gain on the one before.
fn ideas(steps: &[Summary]) -> Markup {
    let gain = |pair: &[Summary]| Some(100.0 * (pair[1].score? as f64 / pair[0].score? as f64 - 1.0));
    html! {
        table.steps { @for pair in steps.windows(2).rev().take(MOST_IDEAS) {
            (step(&pair[1], html! { td.number.won { @if let Some(percent) = gain(pair) { (format!("{percent:.2}%")) } } }))
        } }
        @if steps.len() > MOST_IDEAS + 1 { p.quiet { a href="/entries?status=accepted" { "Earlier steps" } } }
    }
}

/// The smallest first.
fn points(frontier: &[Summary]) -> Markup {
    html! {
        table.steps { @for entry in frontier.iter().rev().take(MOST_IDEAS) {
            (step(entry, html! { td.number { (entry.score.map(commas).unwrap_or_default()) } td.number.quiet { (time_of(entry)) } }))
        } }
        @if frontier.len() > MOST_IDEAS { p.quiet { a href="/entries?frontier=true" { "All " (frontier.len()) " points" } } }
    }
}

fn step(entry: &Summary, figures: Markup) -> Markup {
    html! {
        tr {
            td.id { a href=(entry_path(entry.id)) { (entry.id) } }
            td.note { (shorten(&entry.note, 80)) " " span.quiet { bdi { (entry.author) } } }
            (figures)
        }
    }
}

fn dots(entries: &[Summary], class: &'static str, x: impl Fn(&Summary) -> Option<f64>) -> Vec<Dot> {
    let dot = |entry: &Summary| {
        let score = entry.score?;
        let time = if entry.verified { time_of(entry) } else { "unverified".into() };
        let title = format!(
            "Entry {}: {}, {time} {}\n{}",
            entry.id,
            commas(score),
            speeds(entry),
            shorten(&entry.note, 80)
        );
        let label = if class == "best" { entry.id.to_string() } else { String::new() };
        Some(Dot { x: x(entry)?, y: score as f64, class, link: Some(entry_path(entry.id)), title, label })
    };
    entries.iter().filter_map(dot).collect()
}

fn plot(
    description: &str,
    x_axis: fn(std::vec::IntoIter<f64>) -> Axis,
    steps: &[Dot],
    others: &[Dot],
) -> Markup {
    if steps.is_empty() {
        return html! { p.chart.empty.quiet { "Nothing is measured yet." } };
    }
    let (xs, ys): (Vec<f64>, Vec<f64>) = steps.iter().chain(others).map(|dot| (dot.x, dot.y)).unzip();
    let marked = steps.iter().rev().step_by(steps.len().div_ceil(MOST_DOTS)).rev();
    let others = others.iter().filter(|other| steps.iter().all(|step| step.link != other.link));
    chart(
        description,
        &x_axis(xs.into_iter()),
        &Axis::bytes(ys.into_iter()),
        steps,
        &others.chain(marked).collect::<Vec<_>>(),
    )
}
