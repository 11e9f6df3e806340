//! Jobs as the gate and the audit make them.

use arh_contract::config::Limits;
use arh_contract::digest::{sha256, sha256_of_parts};
use arh_contract::{FaultKind, Unwatched};
use arh_engine::{
    Built, Challenge, Conclusion, Evaluation, Extent, Input, Job, Reuse, Shortcut, Subject, evaluate,
};
use arh_grader::Corpus;
use arh_harness::Variant;
use arh_testkit::Fixture;

/// A built codec, with sources and an input that no earlier build or run has had.
struct Case {
    _fixture: Fixture,
    challenge: Challenge,
    built: Built,
    input: Corpus,
}

impl Case {
    fn new(side: &str, body: &str) -> Self {
        let fixture = Fixture::new("");
        let unique = fixture.root().to_str().unwrap();
        fixture.set_main(side, &format!("{body}\n// {unique}")).write("input", unique);
        let challenge = Challenge::open(fixture.root()).unwrap();
        let tree = challenge.load_tree(&challenge.src()).unwrap();
        let built = Built::new(&challenge, &tree, &Variant::default(), &Unwatched).unwrap();
        let input = Corpus::open(&fixture.path("input")).unwrap();
        Self { _fixture: fixture, challenge, built, input }
    }

    fn official(&self) -> Job<'_> {
        Job::official(&self.challenge, Subject::Built(&self.built), Input::Open(&self.input))
    }

    fn reusable(&self) -> Job<'_> {
        Job { reuse: Reuse::Take(0), ..self.official() }
    }
}

fn run(job: Job) -> Evaluation {
    evaluate(&job, &Unwatched).unwrap()
}

fn was_measured(job: Job) -> bool {
    !run(job).own_time.is_zero()
}

#[test]
fn the_programs_hash_is_the_one_that_histories_hold() {
    let Built { programs, hash, .. } = Case::new("compress", "return copy() + 0;").built;
    let each = [programs.compress, programs.decompress].map(|program| sha256(&program.to_vec().unwrap()));
    assert_eq!(hash, sha256_of_parts(each));
}

#[test]
fn a_shortcut_skips_the_decompressor_only_when_both_its_conditions_hold() {
    let case = Case::new("decompress", "return 1;");
    let score = case.input.size() + case.built.programs.decompress.size();
    let with = |score_over, min_compress_cpu_s| {
        let shortcuts = [Shortcut { score_over, min_compress_cpu_s }];
        run(Job { extent: Extent::RoundTripUnless(&shortcuts), ..case.official() })
    };
    let skipped = with(score - 1, 0.0);
    assert_eq!(skipped.conclusion, Conclusion::Unverified { score });
    assert!(
        skipped.result.is_none() && skipped.files.is_none() && skipped.figures.decompress_cpu_s.is_none()
    );
    for decoded in [with(score, 0.0), with(score - 1, 1000.0)] {
        assert_eq!(decoded.fault().unwrap().kind, FaultKind::DecompressExit);
    }
}

#[test]
fn the_cache_answers_only_for_the_same_run() {
    let case = Case::new("compress", "return copy();");
    let limits = case.official().limits;
    assert!(was_measured(Job { extent: Extent::CompressOnly, ..case.reusable() }));
    let first = run(case.reusable());
    assert!(first.is_verified() && first.files.is_some());

    let again = run(Job { limits: Limits { cpu_s: limits.cpu_s + 1, ..limits }, ..case.reusable() });
    assert!(again.own_time.is_zero());
    assert_eq!((again.conclusion, again.figures), (first.conclusion, first.figures));

    assert!(was_measured(case.official()));
    assert!(was_measured(Job { reuse: Reuse::Take(1), ..case.reusable() }));
    assert!(was_measured(Job { limits: Limits { compress_memory_mib: 64, ..limits }, ..case.reusable() }));
    assert!(was_measured(Job {
        input: Input::Open(&case.input.prefix(case.input.size() - 1).unwrap()),
        ..case.reusable()
    }));
}

#[test]
fn a_failure_of_time_is_never_reused_nor_a_run_that_would_now_be_one() {
    let case = Case::new(
        "compress",
        "while (clock() < 1.3 * CLOCKS_PER_SEC) for (volatile int i = 0; i < 99999; i++);\nreturn copy();",
    );
    let hurried = Job { limits: Limits { cpu_s: 1, ..case.official().limits }, ..case.reusable() };
    assert_eq!(run(hurried).fault().unwrap().kind, FaultKind::CompressCpu);
    assert!(was_measured(hurried));
    assert!(run(case.reusable()).is_verified());
    assert_eq!(run(hurried).fault().unwrap().kind, FaultKind::CompressCpu);
}
