//! Runs the round's winners on unrelated files, to see how much of their gain was only a fit to the scored ones.

use std::path::Path;

use arh_api::{EntryId, Error, LogQuery, Result, Summary};
use arh_contract::{Failure, Watch, separate};
use arh_engine::{Built, Data, Input, Job, Subject, Turns, evaluate};
use arh_grader::Dataset;
use arh_harness::Variant;
use serde::Serialize;

use crate::session::Session;

const TIMED_TURNS: usize = 3;

/// What `arh standings --rescore` found.
#[derive(Serialize)]
pub struct Rescored {
    pub files: usize,
    pub bytes: u64,
    /// The baseline first.
    pub entries: Vec<RescoredEntry>,
    /// Spearman's rank correlation of the sizes. `None` if either ranking is all ties.
    pub agreement: Option<f64>,
}

/// Sizes and times are ratios to the baseline's on the same files. Times are known only on a frontier.
#[derive(Default, Serialize)]
pub struct RescoredEntry {
    pub id: EntryId,
    pub author: String,
    pub scored_size: f64,
    pub size: Option<f64>,
    pub scored_time: Option<f64>,
    pub time: Option<f64>,
    /// The share of its gain that holds here: in size, or in time if it is no smaller than the baseline.
    pub carried_over: Option<f64>,
    /// Why it has no size here.
    pub failure: Option<String>,
}

impl Session {
    /// Of the frontier's points, or else of the round's incumbents.
    pub fn rescore(&self, folder: &Path, watch: &dyn Watch) -> Result<Rescored> {
        let files = self.challenge.dataset(&Data::File(folder.into()), watch);
        let files = files.map_err(|error| Error::Usage(error.detail().into()))?;
        let overview = self.client.status()?;
        let mut winners = self.client.incumbents()?;
        winners.retain(|entry| entry.round == overview.round);
        let Some(first) = winners.first().cloned().filter(|_| !overview.rules_changed) else {
            return Err(Error::Conflict("this round has no valid baseline; see `arh status`".into()));
        };
        if !overview.frontier.is_empty() {
            winners = self.client.log(&LogQuery { frontier: true, ..LogQuery::default() })?;
        }
        winners.retain(|entry| entry.id != first.id);
        winners.insert(0, first.clone());

        let (baseline, baseline_score) = separate(self.score_on(first.id, &files, watch)?)?
            .map_err(|fault| Error::Conflict(format!("the baseline fails on these files: {fault}")))?;
        let mut entries = Vec::new();
        for entry in winners {
            let measured = match entry.id == first.id {
                true => Ok((baseline_score, entry.time_ratio)),
                false => self.score_on(entry.id, &files, watch)?.and_then(|(built, score)| {
                    let challenge = &self.challenge;
                    let turns = Turns {
                        challenge,
                        subject: &built,
                        score,
                        baseline: &baseline,
                        files: &files,
                        watch,
                    };
                    Ok((score, entry.time_ratio.map(|_| median_time(&turns)).transpose()?))
                }),
            };
            let row = RescoredEntry::before_rescoring(entry, &first);
            entries.push(match separate(measured)? {
                Ok((score, time)) => row.with(score as f64 / baseline_score.max(1) as f64, time),
                Err(fault) => RescoredEntry { failure: Some(fault.to_string()), ..row },
            });
        }
        // One that fails ranks last.
        let sizes = entries.iter().map(|entry| (entry.scored_size, entry.size.unwrap_or(f64::INFINITY)));
        let (scored, here): (Vec<f64>, Vec<f64>) = sizes.unzip();
        let agreement = rank_correlation(&scored, &here);
        Ok(Rescored { files: files.items().len(), bytes: files.size(), entries, agreement })
    }

    /// The outer error is the history's, and the inner one the run's.
    fn score_on(
        &self,
        id: EntryId,
        files: &Dataset,
        watch: &dyn Watch,
    ) -> Result<Result<(Built, u64), Failure>> {
        let tree = self.client.sources(Some(id))?.tree;
        Ok(Built::new(&self.challenge, &tree, &Variant::default(), watch).and_then(|built| {
            let run =
                evaluate(&Job::official(&self.challenge, Subject::Built(&built), Input::Set(files)), watch)?;
            match run.fault() {
                Some(fault) => Err(fault.clone().into()),
                None => Ok((built, run.score().unwrap_or_default())),
            }
        }))
    }
}

impl RescoredEntry {
    fn before_rescoring(entry: Summary, baseline: &Summary) -> Self {
        let scored_size = entry.score.unwrap_or_default() as f64 / baseline.score.unwrap_or(1).max(1) as f64;
        Self {
            id: entry.id,
            author: entry.author,
            scored_size,
            scored_time: entry.time_ratio,
            ..Self::default()
        }
    }

    fn with(self, size: f64, time: Option<f64>) -> Self {
        let share = |(scored, here): (f64, f64)| (scored < 1.0).then(|| (1.0 - here) / (1.0 - scored));
        let carried_over = share((self.scored_size, size)).or(self.scored_time.zip(time).and_then(share));
        Self { size: Some(size), time, carried_over, ..self }
    }
}

fn median_time(turns: &Turns) -> Result<f64, Failure> {
    let ratio =
        |number| turns.take(number).map(|timed| timed.subject_us as f64 / timed.baseline_us.max(1) as f64);
    let mut ratios = (0..TIMED_TURNS).map(ratio).collect::<Result<Vec<f64>, _>>()?;
    ratios.sort_by(f64::total_cmp);
    Ok(ratios[TIMED_TURNS / 2])
}

fn rank_correlation(one: &[f64], other: &[f64]) -> Option<f64> {
    // How many are below it, less how many are above, is twice a rank's distance from the mean. Ties share theirs.
    let centred_ranks = |values: &[f64]| -> Vec<f64> {
        let rank = |value: &f64| values.iter().map(|rival| f64::from(value.total_cmp(rival) as i8)).sum();
        values.iter().map(rank).collect()
    };
    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(x, y)| x * y).sum::<f64>();
    let (one, other) = (centred_ranks(one), centred_ranks(other));
    let scale = (dot(&one, &one) * dot(&other, &other)).sqrt();
    (scale > 0.0).then(|| dot(&one, &other) / scale)
}

#[cfg(test)]
mod tests {
    use super::rank_correlation;

    #[test]
    fn it_is_spearmans_with_ties() {
        assert_eq!(rank_correlation(&[1.0, 2.0, 3.0], &[9.0, 5.0, 4.0]), Some(-1.0));
        assert_eq!(rank_correlation(&[1.0, 2.0, 3.0, 4.0], &[1.0, 3.0, 2.0, f64::INFINITY]), Some(0.8));
        assert!(
            (rank_correlation(&[1.0, 2.0, 3.0], &[1.0, 1.0, 3.0]).unwrap() - 0.75f64.sqrt()).abs() < 1e-12
        );
        assert_eq!(rank_correlation(&[1.0, 2.0], &[3.0, 3.0]), None);
    }
}
