//! Runs the agents side by side until the loop is over.

use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use arh_api::{Error, Result, Status, Summary};

use super::access::refuse_owners_token;
use super::agent::{Agent, Shared};
use super::briefing::read_prompt;
use super::command::{Ending, Program};
use super::output::Spent;
use super::plan::Plan;
use super::records::Records;
use super::report::{Overseer, Report, Turn, any_accepted};
use super::schedule::{Reason, Schedule};
use crate::sessions::SessionCache;

/// A command that fails at once, again and again, is tried ever less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// What one agent did.
#[derive(Default)]
struct Done {
    turns: Vec<Turn>,
    combinations: Vec<Summary>,
    errors: u64,
}

/// Gives an error only for what no later turn could mend, such as a command that cannot be started.
pub fn run(plan: &Plan, sessions: &SessionCache, overseer: &impl Overseer) -> Result<Report> {
    let started = Instant::now();
    let program = Program::find(plan)?;
    plan.prompt.as_deref().map(read_prompt).transpose()?;
    let owner = sessions.get()?;
    if plan.server.is_some() {
        refuse_owners_token(&*owner.client)?;
    }
    let first = owner.client.status()?;
    let schedule = Schedule::new(&plan.ends);
    schedule.observe(&first);
    if let Some(closed) = first.closes_at.filter(|_| schedule.is_closed()) {
        return Err(Error::Forbidden(format!(
            "the challenge closed at {closed}, so no turn could be submitted"
        )));
    }
    let records = Records::of(&owner.challenge.root);
    let shared =
        Shared { plan, program, sessions, overseer, schedule, records, near_misses: Mutex::default() };
    let agents = (0..plan.agents).map(|_| Agent::new(&shared)).collect::<Result<Vec<_>>>()?;

    let no_cost = Once::new();
    let each: Vec<Result<Done>> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            agents.iter().map(|agent| scope.spawn(|| take_turns(agent, &no_cost))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a turn does not panic")).collect()
    });
    let mut all = Done::default();
    for done in each {
        let done = done?;
        all.turns.extend(done.turns);
        all.combinations.extend(done.combinations);
        all.errors += done.errors;
    }
    // Otherwise the last turn has just done this.
    if !(all.turns.len() as u64 + all.errors).is_multiple_of(plan.agents) {
        all.combinations.extend(combine(&agents[0]));
    }
    all.turns.sort_by_key(|turn| turn.number);
    all.combinations.sort_by_key(|entry| entry.id);

    let entries = all.turns.iter().flat_map(|turn| &turn.entries).chain(&all.combinations);
    let mut gains: Vec<Summary> = entries.filter(|entry| entry.status == Status::Accepted).cloned().collect();
    gains.sort_by_key(|entry| entry.id);
    gains.dedup_by_key(|entry| entry.id);
    let mut spent = Spent::default();
    all.turns.iter().for_each(|turn| spent.add(turn.spent));
    Ok(Report {
        stopped: shared.schedule.over().expect("agents go on until it is over"),
        seconds: started.elapsed().as_secs_f64(),
        turns_without_cost: all.turns.iter().filter(|turn| turn.spent.cost_usd.is_none()).count(),
        turns: all.turns,
        errors: all.errors,
        combinations: all.combinations,
        first_score: first.incumbent.score,
        gains,
        spent,
        status: sessions.get()?.client.status()?,
    })
}

fn take_turns<O: Overseer>(agent: &Agent<O>, no_cost: &Once) -> Result<Done> {
    let Shared { plan, schedule, overseer, sessions, .. } = agent.shared;
    let mut done = Done::default();
    let mut pause = Duration::ZERO;
    while let Some(number) = schedule.next_turn() {
        let turn = match agent.take_turn(number) {
            Err(error @ (Error::Usage(_) | Error::Forbidden(_))) => {
                schedule.stop(Reason::Error);
                return Err(error);
            }
            turn => turn,
        };
        overseer.turn_ended(number, turn.as_ref());
        done.errors += u64::from(turn.is_err());
        let turn = turn.ok();
        if turn.as_ref().is_some_and(lacks_cost) && plan.ends.cost_usd.is_some() {
            no_cost.call_once(|| {
                overseer.remark("the agent reported no cost, so --max-cost cannot count such turns")
            });
            if schedule.hangs_on_cost() {
                schedule.stop(Reason::NoCost);
            }
        }

        let timed_out = turn.as_ref().is_some_and(|turn| turn.command == Ending::TimedOut);
        let ended = schedule.turn_ended(turn.as_ref().and_then(|turn| turn.spent.cost_usd), timed_out);
        // Not sooner: a few that pass together would leave the next, alone, too small.
        let combinations = if ended.is_multiple_of(plan.agents) { combine(agent) } else { Vec::new() };
        let entries = turn.as_ref().map_or(&[][..], |turn| &turn.entries);
        schedule.count_gain(any_accepted(entries) || any_accepted(&combinations));
        if let Ok(overview) = sessions.get().and_then(|owner| owner.client.status()) {
            schedule.observe(&overview);
        }

        let brought_news = entries.iter().any(|entry| entry.status != Status::Refused);
        pause = if brought_news {
            Duration::ZERO
        } else {
            (2 * pause).clamp(Duration::from_millis(250), LONGEST_PAUSE)
        };
        done.turns.extend(turn);
        done.combinations.extend(combinations);
        schedule.pause(pause);
    }
    Ok(done)
}

/// An agent that failed may not have come to spend anything.
fn lacks_cost(turn: &Turn) -> bool {
    turn.spent.cost_usd.is_none() && turn.command != Ending::Failed
}

fn combine<O: Overseer>(agent: &Agent<O>) -> Vec<Summary> {
    agent.combine().unwrap_or_else(|error| {
        agent.shared.overseer.remark(&format!("the near misses were not tried together: {error}"));
        Vec::new()
    })
}
