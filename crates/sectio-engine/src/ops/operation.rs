//! What an operation is. Its request type feeds the flags, the MCP schema and the reference alike.

use std::sync::Arc;

use clap::{ArgMatches, Command};
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

use crate::base::{Call, Error, Result};
use crate::ops::{Arguments, ObjectList, Reply, Signature, arguments};
use crate::workspace::Workspace;

/// The most that an operation does. It decides what `--read-only` drops and what clients are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Adds to memory and destroys nothing.
    Remembers,
    /// Adds to memory what it got from the network.
    Fetches,
    Edits,
    Runs,
}

/// Implemented by a request. Its doc comments are the command's help.
///
/// clap builds it from a command line and serde from a tool call, so each field's serde key must be
/// its clap id. Defaults, ranges and conflicts are declared to clap alone and hold for both.
pub trait Operation: clap::Args + DeserializeOwned {
    const NAME: &'static str;
    /// Tells a model when to pick the tool. Every conversation pays for it, so it is terse.
    const DESCRIPTION: &'static str = "";
    const EFFECT: Effect = Effect::Reads;
    /// The ids of arguments that MCP does not offer.
    const CLI_ONLY: &'static [&'static str] = &[];
    /// The ids of rare arguments that MCP accepts but leaves out of the schema, to save tokens.
    const UNLISTED: &'static [&'static str] = &[];
    /// The arguments that are lists of objects.
    const OBJECT_LISTS: &'static [ObjectList] = &[];

    type Data: Serialize + Send + 'static;

    /// Rewrites arguments of a tool call that are more than another name for one of ours.
    fn adapt(_arguments: &mut Arguments) -> Result<()> {
        Ok(())
    }

    fn run(self, workspace: &Arc<Workspace>, call: &Call) -> Result<Reply<Self::Data>>;
}

/// Any reply's data, turned into JSON only if someone asks.
pub struct Json(Box<dyn Fn() -> serde_json::Result<serde_json::Value> + Send>);

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.0)()
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

/// An operation with its types erased, so that all fit in one table.
#[derive(Clone, Copy)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    add_flags: fn(Command) -> Command,
    signature: fn() -> Arc<Signature>,
    run_flags: fn(&ArgMatches, &Arc<Workspace>, &Call) -> Result<Reply<Json>>,
    run_json: fn(Arguments, &Arc<Workspace>, &mut Call) -> Result<Reply<Json>>,
    #[cfg(test)]
    pub(super) check_fields: fn(serde_json::Value) -> serde_json::Result<()>,
}

impl Tool {
    pub const fn of<O: Operation>() -> Self {
        Self {
            name: O::NAME,
            description: O::DESCRIPTION,
            effect: O::EFFECT,
            add_flags: O::augment_args,
            signature: Signature::of::<O>,
            run_flags: |matches, workspace, call| {
                let request = O::from_arg_matches(matches).map_err(Error::internal)?;
                run_request(request, workspace, call)
            },
            run_json: |given, workspace, call| {
                let request: O = arguments::parse(given, call)?;
                run_request(request, workspace, call)
            },
            #[cfg(test)]
            check_fields: |fields| serde_json::from_value::<O>(fields).map(drop),
        }
    }

    /// The operation as a subcommand.
    pub fn command(&self) -> Command {
        (self.add_flags)(Command::new(self.name))
    }

    /// The operation's parameters as a tool.
    pub fn signature(&self) -> Arc<Signature> {
        (self.signature)()
    }

    /// Runs a command line that [`Tool::command`] parsed.
    pub fn run(
        &self,
        matches: &ArgMatches,
        workspace: &Arc<Workspace>,
        call: &Call,
    ) -> Result<Reply<Json>> {
        (self.run_flags)(matches, workspace, call)
    }

    /// Runs a tool call. Its `budget` argument is left in `call`, so that an error can keep to it.
    pub fn call(
        &self,
        arguments: Arguments,
        workspace: &Arc<Workspace>,
        call: &mut Call,
    ) -> Result<Reply<Json>> {
        (self.run_json)(arguments, workspace, call)
    }
}

fn run_request<O: Operation>(
    request: O,
    workspace: &Arc<Workspace>,
    call: &Call,
) -> Result<Reply<Json>> {
    let mut call = call.clone();
    call.warnings.extend(workspace.memory().follow_project());
    call.warnings
        .extend(crate::write::recover(workspace.documents()));
    call.warnings.extend(workspace.files().config()?.warnings);
    let Reply {
        data,
        warnings,
        text,
        status,
    } = request.run(workspace, &call)?;
    Ok(Reply {
        data: Json(Box::new(move || serde_json::to_value(&data))),
        warnings,
        text,
        status,
    })
}
