//! `sectio view`: one read-only page that shows a workspace as an agent sees it.
//!
//! Invariant: nothing of the workspace leaves without the token, and no request is recorded as activity.

mod browser;
mod history;
mod map;
mod reader;
mod routes;

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;

use axum::Router;
use sectio_engine::{Budget, Error, Result, Workspace};
use tokio_util::sync::CancellationToken;

pub use browser::Redirect;

use crate::cli::Globals;
use crate::mcp::http::{Guard, Listener};

/// Browse the workspace as an agent sees it
#[derive(clap::Args)]
pub struct View {
    /// Listen on this loopback port rather than any free one
    #[arg(long, default_value_t, hide_default_value = true)]
    port: u16,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
}

impl View {
    pub fn run(self, globals: &Globals) -> Result<ExitCode> {
        let workspace = globals.workspace()?;
        let site = Site::bind(&workspace, globals.budget(&workspace)?, self.port)?;
        let url = site.url.clone();
        let mut redirect = None;
        site.serve(|| {
            let line = if globals.json {
                serde_json::json!({ "url": url, "warnings": [] }).to_string()
            } else {
                url.clone()
            };
            println!("{line}");
            if !self.no_open {
                redirect =
                    Redirect::open(&url).inspect_err(|error| eprintln!("{error}; {}", error.hint)).ok();
            }
        })
    }
}

/// The page, bound to its port.
pub struct Site {
    /// The token is in its fragment, which a browser sends to no server.
    pub url: String,
    listener: Listener,
    routes: Router,
}

impl Site {
    /// `budget` is that of the replies shown as an agent's. Port 0 is any free one.
    pub fn bind(workspace: &Arc<Workspace>, budget: Budget, port: u16) -> Result<Self> {
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(Error::internal)?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        let listener = Listener::bind((Ipv4Addr::LOCALHOST, port).into())
            .map_err(|error| Error { hint: "give another port, or none for a free one".into(), ..error })?;
        let guard = Guard::new(listener.address().ip(), &[], Some(&token))?;
        let budget = if budget == Budget::UNLIMITED { Budget::default() } else { budget };
        Ok(Self {
            url: format!("http://{}/#token={token}", listener.address()),
            routes: routes::all(Arc::clone(workspace), budget, &guard),
            listener,
        })
    }

    /// Blocks until a signal comes.
    pub fn serve(self, ready: impl FnOnce()) -> Result<ExitCode> {
        self.listener.serve(self.routes, &CancellationToken::new(), ready)
    }
}
