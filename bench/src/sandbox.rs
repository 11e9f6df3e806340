//! What confinement costs.

use std::fs::File;
use std::process::Command;

use arh_contract::config::Limits;
use arh_contract::{Side, Unwatched};
use arh_harness::Compression;
use arh_sandbox::{Blob, Executable};
use arh_testkit::Fixture;

use crate::measure::{beside, header, quantile, race, row, seconds, time};

/// A built compressor, and the ways to run it.
struct Subject {
    fixture: Fixture,
    compressor: Executable,
    input: File,
}

impl Subject {
    fn new(body: &str) -> Self {
        let fixture = Fixture::new("");
        fixture.set_main("compress", body).arh(&["build", "--out", "bin"]).exits(0);
        let program = Blob::from_path(&fixture.path("bin/compress")).unwrap();
        let input = File::open(fixture.path("corpus.txt")).unwrap();
        Self { compressor: Executable::check(program, Side::Compress).unwrap(), input, fixture }
    }

    fn confined(&self) {
        let (compressor, input) = (&self.compressor, &self.input);
        Compression { compressor, input, limits: &Limits::default(), watch: &Unwatched }
            .run()
            .result
            .unwrap();
    }

    fn bare(&self) {
        assert!(Command::new(self.fixture.path("bin/compress")).status().unwrap().success());
    }

    fn in_bubblewrap(&self) {
        let mut command = Command::new("bwrap");
        command
            .args(["--unshare-all", "--die-with-parent", "--ro-bind"])
            .arg(self.fixture.path("bin/compress"));
        assert!(command.args(["/compress", "/compress"]).status().unwrap().success());
    }
}

pub fn launch() {
    let subject = Subject::new("return 0;");
    let [bare, confined, bubblewrap] =
        race(1000, [&mut || subject.bare(), &mut || subject.confined(), &mut || subject.in_bubblewrap()]);
    header(&["", "Bare exec", "arh's sandbox", "bubblewrap"]);
    row!["Start, exit and wait", time(bare), beside(confined, bare), beside(bubblewrap, bare)];
    println!("\narh is {:.1} times as fast as bubblewrap.", bubblewrap / confined);
}

pub fn overhead() {
    let spin =
        "unsigned long x = 1; for (long i = 0; i < 400000000; i++) x = (x ^ x >> 7) * 3 + 1; return x == 0;";
    let subject = Subject::new(spin);
    let ratio = |_| seconds(|| subject.confined()) / seconds(|| subject.bare());
    let ratios: Vec<f64> = (0..31).map(ratio).collect();
    let [low, median, high] = [0.25, 0.5, 0.75].map(|share| 100.0 * (quantile(ratios.clone(), share) - 1.0));
    println!("Inside against outside, over 31 pairs: {median:+.2}% (quartiles {low:+.2}% and {high:+.2}%).");
}
