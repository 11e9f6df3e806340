//! Gives out turns to the agents, and knows when the loop is over.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arh_api::Overview;
use jiff::Timestamp;
use serde::Serialize;

use super::keeper::{GRACE, POLL};
use super::plan::Ends;

/// Turns end so long before the closing time, to be submitted in time.
const CLOSING_MARGIN: Duration = GRACE.saturating_add(Duration::from_secs(7));

/// Why a loop ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    #[strum(to_string = "it has had its turns")]
    Count,
    #[strum(to_string = "its time is up")]
    Time,
    #[strum(to_string = "the score is reached")]
    Until,
    #[strum(to_string = "the last turns gained nothing")]
    Patience,
    #[strum(to_string = "its money is spent")]
    MaxCost,
    #[strum(to_string = "the agent reports no cost, so --max-cost alone would never end it")]
    NoCost,
    #[strum(to_string = "the challenge closes")]
    Closed,
    #[strum(to_string = "the quota's wait is longer than its time")]
    Quota,
    #[strum(to_string = "no turn could mend an error")]
    Error,
}

pub struct Schedule<'a> {
    ends: &'a Ends,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    started: u64,
    ended: u64,
    without_gain: u64,
    cost_usd: f64,
    dearest_turn_usd: f64,
    last_began_at_near_miss: bool,
    closing: Option<Closing>,
    over: Option<Reason>,
    /// Running turns are ended too.
    is_urgent: bool,
}

#[derive(Clone, Copy)]
struct Closing {
    at: Timestamp,
    turns_end: Instant,
}

impl<'a> Schedule<'a> {
    pub fn new(ends: &'a Ends) -> Self {
        Self { ends, tally: Mutex::default() }
    }

    /// The next turn's number, unless the loop is over.
    pub fn next_turn(&self) -> Option<u64> {
        let mut tally = self.tally();
        self.reason(&mut tally).is_none().then(|| {
            tally.started += 1;
            tally.started
        })
    }

    /// Every other turn does, while there is one.
    pub fn begins_at_near_miss(&self, there_is_one: bool) -> bool {
        let mut tally = self.tally();
        tally.last_began_at_near_miss = there_is_one && !tally.last_began_at_near_miss;
        tally.last_began_at_near_miss
    }

    /// Gives how many have ended.
    pub fn turn_ended(&self, cost_usd: Option<f64>, timed_out: bool) -> u64 {
        let mut tally = self.tally();
        tally.ended += 1;
        // Some agents give their cost only at the end, which such a turn never reached.
        let cost_usd = cost_usd.unwrap_or(if timed_out { tally.dearest_turn_usd } else { 0.0 });
        tally.cost_usd += cost_usd;
        tally.dearest_turn_usd = tally.dearest_turn_usd.max(cost_usd);
        tally.ended
    }

    pub fn count_gain(&self, has_gained: bool) {
        let mut tally = self.tally();
        tally.without_gain = if has_gained { 0 } else { tally.without_gain + 1 };
    }

    pub fn observe(&self, overview: &Overview) {
        if overview.incumbent.score.zip(self.ends.score).is_some_and(|(score, wanted)| score <= wanted) {
            self.stop(Reason::Until);
        }
        let mut tally = self.tally();
        if overview.closes_at != tally.closing.map(|closing| closing.at) {
            tally.closing = overview.closes_at.map(|at| {
                let left = until(at);
                Closing { at, turns_end: Instant::now() + left - CLOSING_MARGIN.min(left / 2) }
            });
        }
    }

    pub fn stop(&self, reason: Reason) {
        let mut tally = self.tally();
        tally.over.get_or_insert(reason);
        tally.is_urgent |= matches!(reason, Reason::Until | Reason::Error);
    }

    pub fn over(&self) -> Option<Reason> {
        self.reason(&mut self.tally())
    }

    pub fn ends_running_turns(&self) -> bool {
        self.tally().is_urgent
    }

    /// Whether nothing but the cost would end the loop.
    pub fn hangs_on_cost(&self) -> bool {
        let Ends { turns, deadline, patience, cost_usd, .. } = self.ends;
        cost_usd.is_some() && turns.or(*patience).is_none() && deadline.is_none()
    }

    /// For turns.
    pub fn time_left(&self) -> Duration {
        let closing = self.tally().closing.map(|closing| closing.turns_end);
        left_until(self.ends.deadline).min(left_until(closing))
    }

    pub fn is_closed(&self) -> bool {
        self.tally().closing.is_some_and(|closing| until(closing.at).is_zero())
    }

    /// Ends early if the loop does.
    pub fn pause(&self, span: Duration) {
        let started = Instant::now();
        while started.elapsed() < span && self.over().is_none() {
            std::thread::sleep(POLL);
        }
    }

    fn reason(&self, tally: &mut Tally) -> Option<Reason> {
        let ends = self.ends;
        let reasons = [
            (Reason::MaxCost, ends.cost_usd.is_some_and(|most| tally.cost_usd >= most)),
            (Reason::Patience, ends.patience.is_some_and(|most| tally.without_gain >= most)),
            (Reason::Closed, left_until(tally.closing.map(|closing| closing.turns_end)).is_zero()),
            (Reason::Time, left_until(ends.deadline).is_zero()),
        ];
        tally.over = tally.over.or(reasons.into_iter().find(|(_, holds)| *holds).map(|(reason, _)| reason));
        // The last turns may still give a better reason.
        tally.over.or(ends.turns.is_some_and(|most| tally.started >= most).then_some(Reason::Count))
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn left_until(end: Option<Instant>) -> Duration {
    end.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
}

fn until(moment: Timestamp) -> Duration {
    moment.duration_since(Timestamp::now()).try_into().unwrap_or_default()
}
