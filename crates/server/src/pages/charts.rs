//! The front page's two charts, of the present round.

use arh_api::{LogQuery, Result, Status, Summary};
use arh_contract::text::{commas, shorten};
use arh_ledger::Ledger;
use maud::{Markup, html};

use super::chart::{Axis, Dot, chart};
use super::parts::{entry_path, seconds, speeds};

/// Of each kind. More would only be a blur.
const MOST_DOTS: usize = 120;

pub async fn charts(ledger: &Ledger) -> Result<Markup> {
    let round = ledger.head().await?.round;
    let class = &ledger.challenge().config.runner.class;
    let mut incumbents = ledger.incumbents().await?;
    incumbents.retain(|entry| entry.round == round);
    let mut frontier = ledger.log(&LogQuery { frontier: true, ..LogQuery::default() }).await?;
    frontier.retain(|entry| entry.class.as_ref() == Some(class));
    frontier.reverse();
    let ranked = ledger.latest_ranked(MOST_DOTS as u64).await?;
    let misses =
        LogQuery { status: Some(Status::NotImproved), limit: Some(MOST_DOTS as u64), ..LogQuery::default() };
    let mut misses = ledger.log(&misses).await?;
    misses.retain(|entry| entry.round == round);
    Ok(html! {
        div.charts {
            section.card #progress {
                h2 { "Score over time" (legend("incumbents", "recent misses")) }
                (over_time(&incumbents, &misses))
            }
            section.card #frontier {
                h2 { "Size against CPU time" (legend("frontier", "recent others")) }
                (against_cpu(&frontier, &ranked))
            }
        }
    })
}

fn legend(line: &str, others: &str) -> Markup {
    html! { span.legend { span.key.best { (line) } span.key.other { (others) } } }
}

fn over_time(incumbents: &[Summary], others: &[Summary]) -> Markup {
    let at = |entry: &Summary| Some(entry.decided_at?.as_millisecond() as f64 / 1000.0);
    let steps = dots(incumbents, "best", at);
    // One entry that is far larger than the baseline would flatten all the gains.
    let mut others = dots(others, "other", at);
    others.retain(|dot| steps.first().is_some_and(|baseline| dot.y <= baseline.y));
    plot("The incumbent's score over time", Axis::time, &steps, &others)
}

fn against_cpu(frontier: &[Summary], others: &[Summary]) -> Markup {
    let [steps, others] = [(frontier, "best"), (others, "other")]
        .map(|(entries, class)| dots(entries, class, |entry| entry.cpu_s));
    plot("The score against both sides' CPU time", Axis::cpu, &steps, &others)
}

fn dots(entries: &[Summary], class: &'static str, x: impl Fn(&Summary) -> Option<f64>) -> Vec<Dot> {
    let dot = |entry: &Summary| {
        let score = entry.score?;
        let cpu = entry.cpu_s.map_or("unverified".into(), seconds);
        let title = format!(
            "Entry {}: {}, {cpu} {}\n{}",
            entry.id,
            commas(score),
            speeds(entry),
            shorten(&entry.note, 80)
        );
        Some(Dot { x: x(entry)?, y: score as f64, class, link: entry_path(entry.id), title })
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
