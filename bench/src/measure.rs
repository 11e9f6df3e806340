//! Timing, and printing what was timed.

use std::process::Command;
use std::time::{Duration, Instant};

use arh_testkit::{Fixture, Ran, repository};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// Prints a row of a Markdown table.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { println!("| {} |", [$($cell.to_string()),*].join(" | ")) };
}
pub(crate) use row;

pub fn header(columns: &[&str]) {
    println!("| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// The CPU time of the commands that `work` ran, and of all that they ran.
pub fn cpu_seconds(work: impl FnOnce()) -> f64 {
    let spent = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    };
    let before = spent();
    work();
    spent() - before
}

pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

/// The median time of each rival. They take turns, so that the machine's moods fall on all alike.
pub fn race<const N: usize>(rounds: usize, mut rivals: [&mut dyn FnMut(); N]) -> [f64; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        rivals.iter_mut().zip(&mut times).for_each(|(rival, times)| times.push(seconds(rival)));
    }
    times.map(|times| quantile(times, 0.5))
}

pub fn time(seconds: f64) -> String {
    match seconds {
        ..0.001 => format!("{:.2} ms", seconds * 1e3),
        ..0.01 => format!("{:.1} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn beside(seconds: f64, floor: f64) -> String {
    format!("{} ({:.1}×)", time(seconds), seconds / floor)
}

/// The most that the process has had resident, in MiB, as last seen before `is_done`.
pub fn peak_mib(pid: u32, mut is_done: impl FnMut() -> bool) -> f64 {
    let mut peak_kib = 0.0;
    loop {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok());
        peak_kib = kib.unwrap_or(peak_kib);
        if is_done() {
            return peak_kib / 1024.0;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn shell(fixture: &Fixture, script: &str) {
    Ran::of(Command::new("sh").args(["-ec", script]).current_dir(fixture.root())).exits(0);
}

/// The floor: the two programs in `bin/` and `cmp`, with nothing around them.
pub fn bare_pipeline(fixture: &Fixture) {
    shell(fixture, "bin/compress <corpus.txt | bin/decompress | cmp - corpus.txt");
}

/// A challenge on seeded text, with the baseline codec.
pub fn with_baseline(corpus_bytes: usize) -> Fixture {
    let fixture = Fixture::on(arh_testkit::text(corpus_bytes, 9), "");
    arh_contract::Tree::load(&repository().join("src"), u64::MAX)
        .unwrap()
        .write(&fixture.path("src"))
        .unwrap();
    fixture
}

/// Text that no earlier run has built, so that no stored build can answer for it.
pub fn fresh_comment() -> String {
    format!("// {:?}\n", std::time::SystemTime::now())
}

pub fn edit(fixture: &Fixture, path: &str, change: impl FnOnce(String) -> String) {
    fixture.write(path, change(String::from_utf8(fixture.read(path)).unwrap()));
}
