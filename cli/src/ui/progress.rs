//! Progress on stderr: a bar on a terminal, and an occasional line in a log.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use arh_contract::{Stage, Watch};
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

const STEPS: u64 = 1000;
const FIRST_LINE_AFTER: Duration = Duration::from_secs(3);
const LINE_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Progress(Arc<Mutex<Option<Activity>>>);

struct Activity {
    label: String,
    started: Instant,
    next_line: Duration,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn clear(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// Lets `print` write above the bar. The activity goes on, and so keeps its start and its estimate.
    pub fn around(&self, print: impl FnOnce()) {
        let current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match current.as_ref().and_then(|activity| activity.bar.as_ref()) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn show(&self, label: &str, share: Option<f64>) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|activity| activity.label != label);
        current.get_or_insert_with(|| Activity::new(label)).update(share.map(|share| share.clamp(0.0, 1.0)));
    }
}

impl Watch for Progress {
    fn progress(&self, stage: Stage, share: Option<f64>) {
        self.show(&stage.to_string(), share);
    }
}

impl Activity {
    fn new(label: &str) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let bar = ProgressBar::new(STEPS).with_prefix(label.to_owned()).with_style(style(None));
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        Self { label: label.into(), started: Instant::now(), next_line: FIRST_LINE_AFTER, bar }
    }

    fn update(&mut self, share: Option<f64>) {
        let elapsed = self.started.elapsed();
        let estimate = share.filter(|share| *share > 0.001).map_or_else(String::new, |share| {
            format!(
                "{:.0}%, about {} left",
                share * 100.0,
                HumanDuration(elapsed.mul_f64((1.0 - share) / share))
            )
        });
        if let Some(bar) = &self.bar {
            bar.set_style(style(share));
            bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
            bar.set_message(estimate);
        } else if elapsed >= self.next_line {
            self.next_line = elapsed + LINE_EVERY;
            let line = format!("arh: {} for {} s  {estimate}", self.label, elapsed.as_secs());
            let _ = writeln!(std::io::stderr(), "{}", line.trim_end());
        }
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn style(share: Option<f64>) -> ProgressStyle {
    let template = if share.is_some() {
        "{spinner} {prefix} {elapsed} {bar:24} {msg}"
    } else {
        "{spinner} {prefix} {elapsed}"
    };
    ProgressStyle::with_template(template).expect("a valid template")
}
