use std::fmt::Display;

/// Logs a thing once, however often it comes up in a row.
#[derive(Default)]
pub struct Notice(Option<String>);

impl Notice {
    pub fn set(&mut self, message: Option<impl Display>) {
        let message = message.map(|message| message.to_string());
        if message == self.0 {
            return;
        }
        if let Some(message) = &message {
            tracing::warn!("{message}");
        }
        self.0 = message;
    }
}
