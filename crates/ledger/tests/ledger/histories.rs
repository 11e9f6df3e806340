//! No shortcut, fault of the host or order of finishing changes a verdict.
//!
//! Jobs here finish in any order, and skip the decompressor whenever they like unless the gate asks for it.
//! That takes in every shortcut that a real job can choose.

use std::collections::BTreeMap;

use arh_api::{
    Caller, Content, LogQuery, ReviewDecision, RevokeRequest, Role, Status, SubmitRequest, Summary,
};
use arh_contract::{Fault, FaultKind, HostError};
use arh_engine::Challenge;
use arh_gate::{Entry, Head, MAX_ERRORS};
use arh_ledger::{Ledger, local_owner};
use arh_testkit::Fixture;
use arh_testkit::history::made_up;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::plain_gate::{PlainGate, Truth};

const BASELINE_SCORE: u64 = 1_000_000;

#[derive(Clone, Debug)]
struct Idea {
    author: usize,
    /// The incumbent by default.
    base: Option<Index>,
    keeps_base: bool,
    /// An entry whose idea it has too, without saying so.
    takes_from: Option<Index>,
    twin_of: Option<Index>,
    /// In ten-thousandths of the incumbent.
    gain: i64,
    decodes: bool,
    has_finding: bool,
}

#[derive(Clone, Debug)]
enum Step {
    Submit(Idea),
    Finish { job: Index, skips: bool },
    Fail { job: Index, times: u32 },
    Cancel(Index),
    Retry(Index),
    Review { entry: Index, decision: ReviewDecision },
    Revoke { entry: Index, undo: bool },
    Reinstate(Index),
    Round,
}

prop_compose! {
    fn idea()(
        author in 0..3usize,
        base in any::<Option<Index>>(),
        keeps_base in prop::bool::weighted(0.6),
        takes_from in prop::option::weighted(0.2, any::<Index>()),
        twin_of in prop::option::weighted(0.15, any::<Index>()),
        gain in prop_oneof![2 => -50..53i64, 3 => 52..300i64, 1 => 990..1500i64],
        decodes in prop::bool::weighted(0.9),
        has_finding in prop::bool::weighted(0.1),
    ) -> Idea {
        Idea { author, base, keeps_base, takes_from, twin_of, gain, decodes, has_finding }
    }
}

fn step() -> impl Strategy<Value = Step> {
    let decision = prop_oneof![3 => Just(ReviewDecision::Approve), 1 => Just(ReviewDecision::Reject)];
    prop_oneof![
        14 => idea().prop_map(Step::Submit),
        6 => any::<(Index, bool)>().prop_map(|(job, skips)| Step::Finish { job, skips }),
        2 => (any::<Index>(), 3..=MAX_ERRORS).prop_map(|(job, times)| Step::Fail { job, times }),
        1 => any::<Index>().prop_map(Step::Cancel),
        1 => any::<Index>().prop_map(Step::Retry),
        3 => (any::<Index>(), decision).prop_map(|(entry, decision)| Step::Review { entry, decision }),
        3 => (any::<Index>(), prop::bool::weighted(0.3)).prop_map(|(entry, undo)| Step::Revoke { entry, undo }),
        1 => any::<Index>().prop_map(Step::Reinstate),
        1 => Just(Step::Round),
    ]
}

fn pick<T: Clone>(index: Index, among: impl IntoIterator<Item = T>) -> Option<T> {
    let among: Vec<T> = among.into_iter().collect();
    (!among.is_empty()).then(|| index.get(&among).clone())
}

struct Game {
    ledger: Ledger,
    plain: PlainGate,
    owner: Caller,
}

impl Game {
    async fn take(&mut self, step: Step) {
        self.adopt_new_entries().await;
        match step {
            Step::Submit(idea) => self.submit(idea).await,
            Step::Finish { job, skips } => {
                if let Some(entry) = pick(job, self.jobs().await) {
                    self.finish(&entry, skips).await;
                }
            }
            Step::Fail { job, times } => self.fail(job, times).await,
            Step::Cancel(index) => {
                let Some(id) = self.pick_first_run(index).await else { return };
                self.ledger.cancel(&self.owner, id).await.unwrap();
                self.plain.end(id as usize, Status::Cancelled);
            }
            Step::Retry(index) => {
                let Some(id) = self.pick_settled(index, |entry| entry.status == Status::Error).await else {
                    return;
                };
                self.ledger.retry(&self.owner, id).await.unwrap();
                self.settle().await;
            }
            Step::Review { entry, decision } => self.review(entry, decision).await,
            Step::Revoke { entry, undo } => self.revoke(entry, undo).await,
            Step::Reinstate(index) => {
                let is_root = |entry: &Entry| entry.revoked_for.contains(&entry.id);
                let Some(id) = self.pick_settled(index, is_root).await else { return };
                self.reinstate(id).await;
            }
            Step::Round => self.new_round().await,
        }
    }

    async fn submit(&mut self, idea: Idea) {
        let id = self.plain.entries.len();
        let incumbent = self.ledger.head().await.unwrap().incumbent as usize;
        let truth_of = |id: usize| &self.plain.entries[id].truth;
        let base = idea.base.map_or(incumbent, |base| base.index(id));
        let mut truth = Truth {
            author: idea.author,
            base,
            ideas: if idea.keeps_base { truth_of(base).ideas.clone() } else { [].into() },
            programs: id,
            score: (truth_of(incumbent).score as i64 * (10_000 - idea.gain) / 10_000) as u64,
            decodes: idea.decodes,
            has_finding: idea.has_finding,
        };
        truth.ideas.insert(id);
        let taken = idea.takes_from.map(|other| self.plain.entries[other.index(id)].original);
        truth.ideas.extend(taken.filter(|other| *other != 0));
        if let Some(twin) = idea.twin_of.map(|other| truth_of(other.index(id))) {
            truth = Truth { programs: twin.programs, score: twin.score, decodes: twin.decodes, ..truth };
        }

        let file = |idea: &usize| {
            (format!("common/idea-{idea}.h"), format!("static int idea_number_{idea};\n").into_bytes())
        };
        let content = Content::Files(truth.ideas.iter().map(file).collect());
        // As an owner, who may build on what is not public and has no quota.
        let author = Caller { name: format!("team-{}", idea.author), role: Role::Owner };
        let request = SubmitRequest { content, note: String::new(), base: Some(base as u64) };
        let waiting = self.ledger.queue().await.unwrap();
        assert_eq!(self.ledger.submit(&author, request).await.unwrap().summary.id, id as u64);
        self.plain.submit(truth);
        check_takes_its_turn(&self.ledger.queue().await.unwrap(), &waiting, id as u64);
    }

    async fn fail(&mut self, job: Index, times: u32) {
        let Some(id) = self.pick_first_run(job).await else { return };
        for time in 0..times {
            let Some(started) = self.ledger.start_job(id, "made-up".into()).await.unwrap() else { return };
            match time % 2 {
                0 => self.ledger.record_abandoned(&started).await.unwrap(),
                _ => assert!(self.ledger.record_error(&started, HostError::new("no disk")).await.unwrap()),
            }
            if started.errors + 1 == MAX_ERRORS {
                self.plain.end(id as usize, Status::Error);
                return self.ledger.decide().await.unwrap();
            }
        }
    }

    async fn review(&mut self, index: Index, decision: ReviewDecision) {
        let approves = decision == ReviewDecision::Approve;
        let is_reviewable = |entry: &Entry| {
            let can_sign_off =
                entry.status == Status::Accepted && entry.approval.is_none() && !entry.is_baseline;
            entry.status == Status::Held || (approves && can_sign_off)
        };
        let Some(id) = self.pick_settled(index, is_reviewable).await else { return };
        let recorded = self.recorded().await;
        self.ledger.review(&self.owner, id, decision, "read it").await.unwrap();
        match approves {
            true => self.plain.approve(id as usize),
            false => self.plain.reject(id as usize, &recorded),
        }
        self.settle().await;
    }

    async fn revoke(&mut self, index: Index, undo: bool) {
        let has_own_idea = |entry: &Entry| !entry.is_baseline && entry.submission.follows.is_none();
        let is_revocable = |entry: &Entry| has_own_idea(entry) && !entry.revoked_for.contains(&entry.id);
        let Some(id) = self.pick_settled(index, is_revocable).await else { return };
        let before = self.recorded().await;
        let score_before = self.incumbent_score();
        let request = |dry_run| RevokeRequest { reason: "pasted".into(), dry_run };
        let planned = self.ledger.revoke(&self.owner, id, &request(true)).await.unwrap();
        assert_eq!(self.recorded().await, before);
        let done = self.ledger.revoke(&self.owner, id, &request(false)).await.unwrap();
        assert_eq!(planned.affected, done.affected);
        self.plain.revoke(id as usize, &before);
        self.settle().await;
        if undo {
            self.reinstate(id).await;
            assert!(self.incumbent_score() <= score_before, "reinstating lost a gain");
        }
    }

    async fn reinstate(&mut self, id: u64) {
        self.ledger.reinstate(&self.owner, id, "a mistake").await.unwrap();
        self.plain.reinstate(id as usize);
        self.settle().await;
    }

    async fn new_round(&mut self) {
        self.settle().await;
        let before = self.ledger.overview().await.unwrap();
        let sources = self.ledger.sources(&self.owner, None).await.unwrap().tree;
        let baseline = self.ledger.new_round(&self.owner, Some(sources), "again").await.unwrap();
        assert_eq!(baseline.summary.author, before.incumbent.author);
        self.settle().await;
        let recorded = self.recorded().await;
        assert!(before.held.iter().all(|id| recorded[*id as usize].submission.round == before.round + 1));
        assert!(self.ledger.overview().await.unwrap().unreviewed_gain >= before.unreviewed_gain);
    }

    fn incumbent_score(&self) -> u64 {
        self.plain.entries[self.plain.incumbent()].truth.score
    }

    async fn jobs(&self) -> Vec<Entry> {
        let mut jobs = self.ledger.wanting_work().await.unwrap();
        jobs.retain(|entry| entry.errors < MAX_ERRORS);
        jobs
    }

    /// An entry whose job is wanted, and that has had no verdict.
    async fn pick_first_run(&self, index: Index) -> Option<u64> {
        let jobs =
            self.jobs().await.into_iter().filter(|entry| entry.decided_at.is_none() && !entry.is_baseline);
        pick(index, jobs.map(|entry| entry.id))
    }

    async fn pick_settled(&mut self, index: Index, test: impl Fn(&Entry) -> bool) -> Option<u64> {
        self.settle().await;
        pick(index, self.recorded().await.into_iter().filter(test).map(|entry| entry.id))
    }

    async fn finish(&self, entry: &Entry, skips: bool) {
        let truth = &self.plain.entries[entry.id as usize].truth;
        let mut measured = made_up(&self.ledger, truth.score, 1.0);
        measured.programs = Some(format!("programs {}", truth.programs));
        if skips && !entry.full_run_wanted {
            measured.verified = false;
            measured.new_findings = None;
        } else if !truth.decodes {
            measured.verified = false;
            measured.fault = Some(Fault::new(FaultKind::Mismatch, "at 0"));
        } else if truth.has_finding {
            measured.new_findings = Some(vec!["a table".into()]);
        }
        self.ledger.record_measurement(entry, measured.into()).await.unwrap();
        self.ledger.decide().await.unwrap();
    }

    /// Tells the plain gate of those that the ledger made itself: baselines and follow-ups.
    async fn adopt_new_entries(&mut self) {
        while (self.plain.entries.len() as u64) < self.ledger.head().await.unwrap().entries {
            let id = self.plain.entries.len();
            let entry = self.ledger.show(&self.owner, id as u64).await.unwrap().summary;
            let base = entry.base.unwrap() as usize;
            let Some(followed) = entry.follows else {
                self.plain.begin_round(base);
                continue;
            };
            let tree = self.ledger.sources(&self.owner, Some(entry.id)).await.unwrap().tree;
            let idea_in = |path: &String| path.strip_prefix("common/idea-")?.strip_suffix(".h")?.parse().ok();
            let ideas = tree.files().keys().filter_map(idea_in).collect();
            let followed = &self.plain.entries[followed as usize];
            let (author, original) = (followed.truth.author, followed.original);
            assert_eq!(entry.author, format!("team-{author}"));
            let score = self.plain.entries[base].truth.score * (10_000 - entry.id * 37 % 150) / 10_000;
            let mut truth =
                Truth { author, base, ideas, programs: id, score, decodes: true, has_finding: false };
            if let Some(twin) = self.plain.entries.iter().find(|other| other.truth.ideas == truth.ideas) {
                truth = Truth { author, base, ..twin.truth.clone() };
            }
            self.plain.submit(truth);
            self.plain.entries[id].original = original;
        }
    }

    /// Finishes all jobs, the last first, and compares the two gates.
    async fn settle(&mut self) {
        self.adopt_new_entries().await;
        while let Some(entry) = self.jobs().await.pop() {
            self.finish(&entry, true).await;
            self.adopt_new_entries().await;
        }
        let recorded = self.recorded().await;
        self.plain.play(&recorded);
        for (entry, plain) in recorded.iter().zip(&self.plain.entries) {
            let never_decoded =
                !entry.is_verified() && entry.status == Status::NotImproved && !plain.truth.decodes;
            assert_eq!(
                if never_decoded { Status::Invalid } else { entry.status },
                plain.status(),
                "{entry:?}"
            );
            assert!(entry.is_verified() || !matches!(entry.status, Status::Accepted | Status::Held));
        }
        assert_eq!(self.ledger.head().await.unwrap().incumbent, self.plain.incumbent() as u64);
        self.check_no_survivor_is_better();
    }

    /// In any round: all of these rounds have the same rules, so their scores compare.
    fn check_no_survivor_is_better(&self) {
        for (id, entry) in self.plain.entries.iter().enumerate() {
            let (gain, _) = self.plain.gain_and_step(id);
            assert!(
                entry.status() != Status::Accepted || gain <= 0,
                "entry {id} is better than the incumbent"
            );
        }
    }

    /// The entries as a fold of the events, which must be the state that is stored.
    async fn recorded(&self) -> Vec<Entry> {
        let mut head = Head::default();
        let mut entries = BTreeMap::new();
        for event in self.ledger.events_after(0, u32::MAX).await.unwrap() {
            assert_eq!(event.seq, head.seq + 1);
            let entry = Entry::fold(entries.remove(&event.entry), &event).unwrap();
            head.apply(&event, &entry);
            entries.insert(event.entry, entry);
        }
        assert_eq!(head, self.ledger.head().await.unwrap());
        entries.into_values().collect()
    }

    async fn check_the_log_is_the_fold(&self) {
        let log = self.ledger.log(&LogQuery { limit: Some(1000), ..LogQuery::default() }).await.unwrap();
        assert_eq!(self.recorded().await.iter().rev().map(Summary::from).collect::<Vec<_>>(), log);
    }
}

/// It comes after its author's own. With none of those, it waits for at most two of each other author's.
fn check_takes_its_turn(queue: &[Entry], waiting_before: &[Entry], id: u64) {
    let place = queue.iter().position(|entry| entry.id == id).unwrap();
    let by = |entries: &[Entry], author: &str| {
        entries.iter().filter(|entry| entry.submission.author == author && !entry.is_baseline).count()
    };
    let author = &queue[place].submission.author;
    assert_eq!(by(&queue[..place], author), by(waiting_before, author));
    if by(waiting_before, author) == 0 {
        assert!(queue[..place].iter().all(|other| by(&queue[..place], &other.submission.author) <= 2));
    }
}

proptest! {
    #![proptest_config(arh_testkit::seeded(24))]

    #[test]
    fn the_gate_agrees_with_a_plain_one(steps in prop::collection::vec(step(), 25..60)) {
        let fixture = Fixture::new("");
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let ledger = Ledger::connect(Challenge::open(fixture.root()).unwrap(), None).await.unwrap();
            let mut game = Game { ledger, plain: PlainGate::default(), owner: local_owner() };
            game.plain.submit(Truth { author: usize::MAX, score: BASELINE_SCORE, decodes: true, ..Truth::default() });
            game.ledger.create(&game.owner).await.unwrap();
            for step in steps {
                game.take(step).await;
            }
            game.settle().await;
            game.check_the_log_is_the_fold().await;
            game.ledger.close().await;
        });
    }
}
