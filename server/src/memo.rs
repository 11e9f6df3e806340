//! Answers that hold until the next event. Readers who ask the same at once share one computation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use arh_ledger::{Ledger, Result};
use tokio::sync::OnceCell;

const MAX_ANSWERS: usize = 128;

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

    fn cell(&self, seq: u64, question: &str) -> Arc<OnceCell<T>> {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if seq != answers.seq || answers.by_question.len() > MAX_ANSWERS {
            *answers = Answers { seq, by_question: HashMap::new() };
        }
        answers.by_question.entry(question.into()).or_default().clone()
    }
}
