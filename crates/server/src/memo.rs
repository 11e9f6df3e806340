//! Answers that hold until the next event. Readers who ask the same at once share one computation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arh_api::Result;
use arh_contract::OrHost;
use arh_ledger::Ledger;
use tokio::sync::{OnceCell, watch};

use crate::mutex::lock;

const MAX_ANSWERS: usize = 128;
const WAIT_FOR_FRESH: Duration = Duration::from_millis(25);

pub struct Memo<T>(Mutex<Answers<T>>);

struct Answers<T> {
    seq: u64,
    by_question: HashMap<String, Arc<OnceCell<T>>>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Mutex::new(Answers { seq: 0, by_question: HashMap::new() }))
    }
}

impl<T: Clone> Memo<T> {
    /// Never older than the history was at the call.
    pub async fn get(
        &self,
        ledger: &Ledger,
        question: &str,
        answer: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let cell = self.cell(ledger.head().await?.seq, question);
        cell.get_or_try_init(|| answer).await.cloned()
    }

    pub fn forget(&self, question: &str) {
        lock(&self.0).by_question.remove(question);
    }

    fn cell(&self, seq: u64, question: &str) -> Arc<OnceCell<T>> {
        let mut answers = lock(&self.0);
        if seq != answers.seq || answers.by_question.len() > MAX_ANSWERS {
            *answers = Answers { seq, by_question: HashMap::new() };
        }
        answers.by_question.entry(question.into()).or_default().clone()
    }
}

/// An answer whose cost grows with the history. Nobody waits long for a new one while there is an old one.
pub struct Lagging<T> {
    latest: watch::Sender<Option<(u64, T)>>,
    renewing: tokio::sync::Mutex<()>,
}

impl<T> Default for Lagging<T> {
    fn default() -> Self {
        Self { latest: watch::Sender::new(None), renewing: Default::default() }
    }
}

impl<T: Clone + Send + Sync + 'static> Lagging<T> {
    /// Gives the answer, and the last event that it is sure to show.
    pub async fn get(
        self: &Arc<Self>,
        ledger: &Ledger,
        answer: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<(u64, T)> {
        let wanted = ledger.head().await?.seq;
        let this = self.clone();
        let ledger = ledger.clone();
        let mut renewal = tokio::spawn(async move {
            let _turn = this.renewing.lock().await;
            if let Some(fresh) = this.latest().filter(|(seq, _)| *seq >= wanted) {
                return Ok(fresh);
            }
            let fresh = (ledger.head().await?.seq, answer.await?);
            this.latest.send_replace(Some(fresh.clone()));
            Ok(fresh)
        });
        let renewed = match (tokio::time::timeout(WAIT_FOR_FRESH, &mut renewal).await, self.latest()) {
            (Ok(renewed), _) => renewed,
            (Err(_), Some(old)) => return Ok(old),
            (Err(_), None) => renewal.await,
        };
        renewed.or_host("read the history")?
    }

    fn latest(&self) -> Option<(u64, T)> {
        self.latest.borrow().clone()
    }
}
