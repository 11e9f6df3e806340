//! No shortcut and no order of finishing changes who the incumbent is.
//!
//! Jobs here finish in any order, and skip the decompressor whenever they like unless the gate asks for it.
//! That takes in every shortcut that a real job can choose.

use std::collections::BTreeMap;

use arh_api::{Caller, Error, LogQuery, ReviewDecision, Status, Summary};
use arh_contract::{Fault, FaultKind};
use arh_engine::Challenge;
use arh_gate::{Entry, Head};
use arh_ledger::{Ledger, local_owner};
use arh_testkit::Fixture;
use arh_testkit::history::{made_up, submit_numbered};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::plain_gate::PlainGate;

const BASELINE_BYTES: u64 = 1_000_000;

#[derive(Clone, Debug)]
enum Step {
    /// The gain is in ten-thousandths of the incumbent.
    Submit {
        base: Option<Index>,
        gain: i64,
        decodes: bool,
    },
    Finish {
        job: Index,
        skips: bool,
    },
    Review {
        held: Index,
        verdict: ReviewDecision,
    },
    Revoke(Index),
}

fn step() -> impl Strategy<Value = Step> {
    let gain = prop_oneof![-50..53i64, 52..300i64, 990..1500i64];
    let verdict = prop_oneof![3 => Just(ReviewDecision::Approve), 1 => Just(ReviewDecision::Reject)];
    prop_oneof![
        6 => (any::<Option<Index>>(), gain, prop::bool::weighted(0.85))
            .prop_map(|(base, gain, decodes)| Step::Submit { base, gain, decodes }),
        4 => any::<(Index, bool)>().prop_map(|(job, skips)| Step::Finish { job, skips }),
        2 => (any::<Index>(), verdict).prop_map(|(held, verdict)| Step::Review { held, verdict }),
        1 => any::<Index>().prop_map(Step::Revoke),
    ]
}

struct Game {
    ledger: Ledger,
    plain: PlainGate,
    owner: Caller,
}

impl Game {
    async fn take(&mut self, step: Step) {
        match step {
            Step::Submit { base, gain, decodes } => {
                let (number, incumbent) =
                    (self.plain.entries.len(), self.ledger.head().await.unwrap().incumbent);
                let base = base.map_or(incumbent as usize, |base| base.index(number));
                match submit_numbered(&self.ledger, "agent", number as u64, Some(base as u64)).await {
                    Ok(id) => assert_eq!(id, number as u64),
                    Err(Error::Conflict(_)) => return self.check_is_no_base(base).await,
                    Err(error) => panic!("{error}"),
                }
                let total_bytes =
                    self.plain.entries[incumbent as usize].total_bytes as i64 * (10_000 - gain) / 10_000;
                self.plain.submit(base, total_bytes as u64, decodes);
            }
            Step::Finish { job, skips } => {
                let jobs = self.ledger.wanting_work().await.unwrap();
                if !jobs.is_empty() {
                    self.finish(job.get(&jobs), skips).await;
                }
            }
            Step::Review { held, verdict } => {
                let Some(id) = self.pick(held, |status| status == Status::Held).await else { return };
                self.ledger.review(&self.owner, id as u64, verdict, "read it").await.unwrap();
                if verdict == ReviewDecision::Approve {
                    self.plain.approve(id)
                } else {
                    self.plain.reject(id)
                }
                self.settle().await;
            }
            Step::Revoke(index) => {
                let Some(id) = self.pick(index, |status| status != Status::Revoked).await else { return };
                self.ledger
                    .revoke(
                        &self.owner,
                        id as u64,
                        &arh_api::RevokeRequest { reason: "pasted".into(), dry_run: false },
                    )
                    .await
                    .unwrap();
                self.plain.revoke(id);
            }
        }
    }

    async fn check_is_no_base(&mut self, id: usize) {
        self.settle().await;
        assert!(matches!(self.plain.entries[id].status, Status::Held | Status::Rejected | Status::Revoked));
    }

    async fn pick(&mut self, index: Index, test: impl Fn(Status) -> bool) -> Option<usize> {
        self.settle().await;
        let ids: Vec<usize> =
            (1..self.plain.entries.len()).filter(|id| test(self.plain.entries[*id].status)).collect();
        (!ids.is_empty()).then(|| *index.get(&ids))
    }

    async fn finish(&self, entry: &Entry, skips: bool) {
        let truth = &self.plain.entries[entry.id as usize];
        let mut measured = made_up(&self.ledger, truth.total_bytes, 1.0);
        if skips && !entry.full_run_wanted {
            (measured.verified, measured.new_findings) = (false, None);
        } else if !truth.decodes {
            (measured.verified, measured.fault) = (false, Some(Fault::new(FaultKind::Mismatch, "at 0")));
        }
        self.ledger.record_measurement(entry, measured.into()).await.unwrap();
        self.ledger.decide().await.unwrap();
    }

    /// Finishes all jobs, the last first, and compares the two gates.
    async fn settle(&mut self) {
        while let Some(entry) = self.ledger.wanting_work().await.unwrap().pop() {
            self.finish(&entry, true).await;
        }
        self.plain.play();
        assert_eq!(self.ledger.head().await.unwrap().incumbent, self.plain.incumbent as u64);
        for (entry, plain) in self.log().await.iter().zip(&self.plain.entries) {
            let never_decoded = !entry.verified && entry.status == Status::NotImproved && !plain.decodes;
            assert_eq!(if never_decoded { Status::Invalid } else { entry.status }, plain.status, "{entry:?}");
            assert!(entry.verified || !matches!(entry.status, Status::Accepted | Status::Held));
        }
    }

    async fn log(&self) -> Vec<Summary> {
        let log = self.ledger.log(&LogQuery { limit: Some(1000), ..LogQuery::default() }).await.unwrap();
        log.into_iter().rev().collect()
    }

    async fn check_state_is_the_fold_of_the_events(&self) {
        let (mut head, mut entries) = (Head::default(), BTreeMap::new());
        for event in self.ledger.events_after(0, u32::MAX).await.unwrap() {
            assert_eq!(event.seq, head.seq + 1);
            let entry = Entry::fold(entries.remove(&event.entry), &event).unwrap();
            head.apply(&event, &entry);
            entries.insert(event.entry, entry);
        }
        assert_eq!(head, self.ledger.head().await.unwrap());
        assert_eq!(entries.values().map(Summary::from).collect::<Vec<_>>(), self.log().await);
    }
}

proptest! {
    #![proptest_config(arh_testkit::seeded(24))]

    #[test]
    fn the_gate_agrees_with_a_plain_one(steps in prop::collection::vec(step(), 20..50)) {
        let fixture = Fixture::new("");
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let ledger = Ledger::connect(Challenge::open(fixture.root()).unwrap(), None).await.unwrap();
            let mut game = Game { ledger, plain: PlainGate::new(BASELINE_BYTES), owner: local_owner() };
            game.ledger.create(&game.owner).await.unwrap();
            for step in steps {
                game.take(step).await;
            }
            game.settle().await;
            game.check_state_is_the_fold_of_the_events().await;
            game.ledger.close().await;
        });
    }
}
