use arh_api::{Role, Token};
use serde_json::json;

use super::serve::Database;
use crate::context::Context;
use crate::exit::{Exit, Stop};
use crate::ui::table::{row, table};

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    database: Database,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token, and print its secret, which is shown only this once
    Create {
        /// The author of all that is sent with it
        name: String,
        /// It may also read all sources, review, revoke and start rounds, and has no quota
        #[arg(long)]
        owner: bool,
    },
    /// List the tokens, without their secrets
    List,
    /// Revoke one token, or all of an author's; a running server refuses them at once
    Revoke { id_or_name: String },
}

pub fn run(options: Options, context: &Context) -> Result<Exit, Stop> {
    if context.server()?.is_some()
        && !arh_ledger::Ledger::exists(&context.challenge_or_default()?)
        && options.database.url.is_none()
    {
        return Err(Stop::usage(
            "tokens are made on the server's own machine, in its challenge's folder; ask the owner",
        ));
    }
    let ui = &context.ui;
    options.database.with_ledger(context, async |ledger| {
        match &options.action {
            Action::Create { name, owner } => {
                let role = if *owner { Role::Owner } else { Role::Agent };
                let (token, secret) = ledger.create_token(name, role).await?;
                ui.note(&format!("made the {role} token {} for {name}; it cannot be shown again", token.id));
                let mut document = json!(token);
                document["token"] = json!(secret);
                ui.answer(&document, |_| secret);
            }
            Action::List => ui.answer(&ledger.tokens().await?, |tokens| listing(tokens)),
            Action::Revoke { id_or_name } => {
                ui.answer(&ledger.revoke_tokens(id_or_name).await?, |tokens| {
                    format!("revoked:\n{}", listing(tokens))
                });
            }
        }
        Ok(())
    })
}

fn listing(tokens: &[Token]) -> String {
    if tokens.is_empty() {
        return "no tokens; `arh token create NAME` makes one".into();
    }
    let mut rows = vec![row!["id", "role", "created", "name"]];
    rows.extend(
        tokens.iter().map(|token| row![token.id, token.role, format!("{:.0}", token.created_at), token.name]),
    );
    table("llll", &rows)
}
