//! An inline SVG chart. Places are percentages, so that it fits any width while its text keeps its size.

use std::fmt::Write;

use arh_contract::text::commas;
use jiff::Timestamp;
use maud::{Markup, html};

const MOST_TICKS: f64 = 5.0;
/// The share of an axis that is left free at each end.
const MARGIN: f64 = 0.05;
const DAY_S: f64 = 86_400.0;
const TIME_STEPS_S: [f64; 14] =
    [1.0, 5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 1800.0, 3600.0, 7200.0, 10_800.0, 21_600.0, 43_200.0];
/// A wider ratio of times gets a logarithmic axis.
const WIDEST_LINEAR: f64 = 30.0;
const WIDEST_LINEAR_RATIO: f64 = 10.0;
/// Labels are left out where they would be closer than this, in percent of the width and of the height.
const LABEL_ROOM: (f64, f64) = (2.0, 7.0);
const SHORTEST_CPU_S: f64 = 0.001;

pub struct Axis {
    /// After `scale`.
    low: f64,
    high: f64,
    scale: fn(f64) -> f64,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn bytes(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = range(values);
        let axis = Self::around(low, high, (high / 100.0).max(4.0), |value| value);
        let step = round_step((axis.high - axis.low) / MOST_TICKS).max(1.0);
        axis.ticked(step, |bytes| commas(bytes as u64))
    }

    /// Of seconds since 1970.
    pub fn time(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = range(values);
        let axis = Self::around(low, high, 10.0, |value| value);
        // These labels are wide.
        let least = (axis.high - axis.low) / (MOST_TICKS - 1.0);
        let step = TIME_STEPS_S.into_iter().find(|step| *step >= least);
        let step = step.unwrap_or_else(|| round_step(least / DAY_S).max(1.0) * DAY_S);
        axis.ticked(step, |at| {
            let pattern = match () {
                () if step < 60.0 => "%H:%M:%S",
                () if at % DAY_S == 0.0 => "%b %-d",
                () => "%H:%M",
            };
            Timestamp::from_second(at as i64).unwrap_or_default().strftime(pattern).to_string()
        })
    }

    pub fn cpu(values: impl Iterator<Item = f64>) -> Self {
        Self::duration(values, " s", WIDEST_LINEAR)
    }

    /// Of multiples of the baseline's time.
    pub fn ratio(values: impl Iterator<Item = f64>) -> Self {
        Self::duration(values, "×", WIDEST_LINEAR_RATIO)
    }

    fn duration(values: impl Iterator<Item = f64>, unit: &str, widest_linear: f64) -> Self {
        let (low, high) = range(values);
        let label = |seconds: f64| format!("{}{unit}", commas((seconds * 1e6).round() / 1e6));
        if high <= widest_linear * low.max(SHORTEST_CPU_S) {
            let axis = Self::around(low, high, (high / 5.0).max(10.0 * SHORTEST_CPU_S), |value| value);
            let step = round_step((axis.high - axis.low) / MOST_TICKS);
            return axis.ticked(step, label);
        }
        let mut axis = Self::around(low, high, 1.0, |seconds| seconds.max(SHORTEST_CPU_S).log10());
        let multiples: &[f64] = if axis.high - axis.low < 3.0 { &[1.0, 3.0] } else { &[1.0] };
        let powers = (axis.low.floor() as i32..=axis.high.floor() as i32).map(|power| 10f64.powi(power));
        let ticks = powers.flat_map(|power| multiples.iter().map(move |multiple| multiple * power));
        let is_shown = |tick: &f64| (axis.low..=axis.high).contains(&tick.log10()) && *tick >= SHORTEST_CPU_S;
        axis.ticks = ticks.filter(is_shown).map(|seconds| (seconds, label(seconds))).collect();
        axis
    }

    fn around(low: f64, high: f64, least_span: f64, scale: fn(f64) -> f64) -> Self {
        let (low, high) = (scale(low), scale(high));
        let (middle, reach) = ((low + high) / 2.0, (high - low).max(least_span) * (0.5 + MARGIN));
        Self { low: middle - reach, high: middle + reach, scale, ticks: Vec::new() }
    }

    fn ticked(self, step: f64, label: impl Fn(f64) -> String) -> Self {
        let multiples = (self.low.max(0.0) / step).ceil() as u64..=(self.high / step) as u64;
        Self {
            ticks: multiples.map(|n| n as f64 * step).map(|value| (value, label(value))).collect(),
            ..self
        }
    }

    fn percent(&self, value: f64) -> f64 {
        100.0 * ((self.scale)(value) - self.low) / (self.high - self.low)
    }
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// The first of 1, 2, 5, 10 and so on that is at least `least`.
fn round_step(least: f64) -> f64 {
    let decade = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|n| n * decade).find(|step| *step >= least).unwrap_or(10.0 * decade)
}

pub struct Dot {
    pub x: f64,
    pub y: f64,
    pub class: &'static str,
    pub link: Option<String>,
    pub title: String,
    /// Written beside it, if there is room.
    pub label: String,
}

/// `steps` go from left to right, and are joined by a line that runs on to the edge. Later dots lie on top.
pub fn chart(description: &str, x: &Axis, y: &Axis, steps: &[Dot], dots: &[&Dot]) -> Markup {
    let (across, down) = (|value| x.percent(value), |value| 100.0 - y.percent(value));
    let place = |percent: f64| format!("{percent:.2}%");
    let mut line = String::new();
    for step in steps {
        let (x, y) = (across(step.x), down(step.y));
        let _ = if line.is_empty() { write!(line, "M{x:.2} {y:.2}") } else { write!(line, "H{x:.2}V{y:.2}") };
    }
    let mut labelled: Vec<&Dot> = Vec::new();
    for dot in dots.iter().rev().filter(|dot| !dot.label.is_empty()) {
        let is_clear_of = |other: &&Dot| {
            let letters = dot.label.len().max(other.label.len()) as f64;
            (across(dot.x) - across(other.x)).abs() > LABEL_ROOM.0 * letters
                || (down(dot.y) - down(other.y)).abs() > LABEL_ROOM.1
        };
        if labelled.iter().all(is_clear_of) {
            labelled.push(dot);
        }
    }
    html! {
        div.chart { svg aria-label=(description) {
            @for (value, label) in &y.ticks {
                @let at = place(down(*value));
                line x1="0" x2="100%" y1=(at) y2=(at) {}
                text.side x="-8" y=(at) { (label) }
            }
            line.base x1="0" x2="100%" y1="100%" y2="100%" {}
            @for (value, label) in &x.ticks { text.foot x=(place(across(*value))) y="100%" dy="18" { (label) } }
            @if !line.is_empty() { svg viewBox="0 0 100 100" preserveAspectRatio="none" { path d={ (line) "H100" } {} } }
            @for dot in dots {
                a href=[&dot.link] tabindex="-1" {
                    circle.(dot.class) cx=(place(across(dot.x))) cy=(place(down(dot.y))) r="4" { title { (dot.title) } }
                }
            }
            @for dot in labelled {
                @let is_at_edge = across(dot.x) > 80.0;
                text.label.(dot.class).leftward[is_at_edge] x=(place(across(dot.x))) y=(place(down(dot.y)))
                    dx=(if is_at_edge { -5 } else { 5 }) dy="-7" { (dot.label) }
            }
        } }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_axis_holds_its_values_and_a_few_distinct_ticks(low in 0u32..32, span in 0u32..32, part in 0.0..1.0f64) {
            let values = [((1u64 << low) - 1) as f64, ((1u64 << low) - 1) as f64 + (part * (1u64 << span) as f64).floor()];
            let cpu = values.map(|ms| ms / 1000.0);
            for (axis, values) in [
                (Axis::bytes(values.into_iter()), values),
                (Axis::time(values.into_iter()), values),
                (Axis::cpu(cpu.into_iter()), cpu),
                (Axis::ratio(cpu.into_iter()), cpu),
            ] {
                let shown = values.into_iter().chain(axis.ticks.iter().map(|tick| tick.0));
                prop_assert!(shown.map(|value| axis.percent(value)).all(|at| (-0.01..100.01).contains(&at)));
                prop_assert!((1..=11).contains(&axis.ticks.len()), "{:?}", axis.ticks);
                prop_assert!(axis.ticks.windows(2).all(|pair| pair[0].0 < pair[1].0));
            }
        }
    }
}
