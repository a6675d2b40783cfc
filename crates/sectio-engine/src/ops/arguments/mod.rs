//! Turns a tool call's JSON arguments into a request, and describes them as a JSON Schema.
//!
//! A request's clap flags are the only declaration of its arguments. Models spell names and values
//! loosely, so a call goes through three steps: [`spelling`] resolves the names, [`parameter`]
//! checks each value against its flag and fills in the defaults, and serde builds the request.

mod parameter;
mod spelling;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use clap::Command;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::base::suggest::nearest;
use crate::base::sync::lock;
use crate::base::{Budget, Call, Error, Result};
use crate::ops::{Effect, Operation};
use parameter::Parameter;

const BUDGET: &str = "budget";
const DRY_RUN: &str = "dry_run";

/// The arguments of one tool call, by name. Names match in any case, with or without `_` and `-`.
#[derive(Clone, Debug, Default)]
pub struct Arguments(Map<String, Value>);

impl From<Map<String, Value>> for Arguments {
    /// A null counts as not given.
    fn from(mut values: Map<String, Value>) -> Self {
        values.retain(|_, value| !value.is_null());
        Self(values)
    }
}

impl Arguments {
    pub fn contains(&self, name: &str) -> bool {
        self.0.keys().any(|key| spelling::is_same_name(key, name))
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.take(name);
        self.0.insert(name.to_owned(), value.into());
    }

    fn take(&mut self, name: &str) -> Option<Value> {
        let mut keys = self.0.keys();
        let key = keys.find(|key| spelling::is_same_name(key, name))?.clone();
        self.0.shift_remove(&key)
    }

    /// Removes an argument that is one text or a list of them.
    pub fn take_texts(&mut self, name: &str) -> Result<Vec<String>> {
        match self.take(name) {
            Some(value) => parameter::texts(name, &value),
            None => Ok(Vec::new()),
        }
    }

    /// Removes an argument that is a whole number, or one written as text.
    pub fn take_integer(&mut self, name: &str) -> Result<Option<usize>> {
        let not_a_number = || parameter::wrong_type(name, "a whole number");
        match self
            .take_texts(name)
            .map_err(|_| not_a_number())?
            .as_slice()
        {
            [] => Ok(None),
            [text] if text.is_empty() => Ok(None),
            [text] => text.parse().map(Some).map_err(|_| not_a_number()),
            _ => Err(not_a_number()),
        }
    }

    /// Removes an argument that is true or false. One that was not given is false.
    pub fn take_switch(&mut self, name: &str) -> Result<bool> {
        match self.take(name) {
            Some(value) => parameter::switch(name, &value),
            None => Ok(false),
        }
    }
}

/// The type of a flag that is a list of objects: JSON text on the command line, an array over MCP.
#[derive(Clone, Debug, Deserialize)]
pub struct JsonList<T>(pub Vec<T>);

impl<T: DeserializeOwned> FromStr for JsonList<T> {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }
}

/// Declares that a flag is a [`JsonList`], and which fields its objects have.
#[derive(Clone, Copy)]
pub struct ObjectList {
    id: &'static str,
    fields: fn(Command) -> Command,
}

impl ObjectList {
    pub const fn of<T: clap::Args>(id: &'static str) -> Self {
        Self {
            id,
            fields: T::augment_args,
        }
    }
}

/// The parameters of a tool, or of an object that is nested in its arguments.
pub struct Signature {
    name: String,
    parameters: Vec<Parameter>,
    /// Flags that a tool call cannot give. The request still needs their defaults.
    cli_only: Vec<Parameter>,
}

impl Signature {
    /// It is built once, since building it was a twentieth of a quick search.
    pub(super) fn of<O: Operation>() -> Arc<Self> {
        static BUILT: Mutex<BTreeMap<&str, Arc<Signature>>> = Mutex::new(BTreeMap::new());
        let build = || Arc::new(Self::build::<O>());
        Arc::clone(lock(&BUILT).entry(O::NAME).or_insert_with(build))
    }

    fn build<O: Operation>() -> Self {
        let command = O::augment_args(Command::new(O::NAME));
        let mut signature = Self::from_command(&command, O::OBJECT_LISTS);
        let is_cli_only = |parameter: &mut Parameter| O::CLI_ONLY.contains(&parameter.id());
        signature.cli_only = signature.parameters.extract_if(.., is_cli_only).collect();
        for parameter in &mut signature.parameters {
            if O::UNLISTED.contains(&parameter.id()) {
                parameter.is_listed = false;
            }
        }
        signature
    }

    fn from_command(command: &Command, object_lists: &[ObjectList]) -> Self {
        let mut parameters = Vec::new();
        for flag in command.get_arguments() {
            let list = object_lists.iter().find(|list| flag.get_id() == list.id);
            let fields = list.map(|list| {
                let nested = (list.fields)(Command::new(list.id));
                Self::from_command(&nested, &[])
            });
            parameters.push(Parameter::new(command, flag, fields));
        }
        Self {
            name: command.get_name().to_owned(),
            parameters,
            cli_only: Vec::new(),
        }
    }

    /// The argument that stands for the flag with this clap id, if tool calls may give it.
    pub fn argument_name(&self, id: &str) -> Option<&str> {
        let mut parameters = self.parameters.iter();
        let parameter = parameters.find(|parameter| parameter.id() == id)?;
        Some(&parameter.name)
    }

    /// The tool's input schema, in the subset that every client takes: no `$ref`, unions or
    /// formats.
    pub fn schema(&self) -> Map<String, Value> {
        let mut schema = self.object_schema();
        schema["properties"][BUDGET] = json!({ "type": "integer" });
        schema
    }

    fn object_schema(&self) -> Map<String, Value> {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for parameter in self.listed() {
            properties.insert(parameter.name.clone(), parameter.schema());
            if parameter.is_required() {
                required.push(parameter.name.clone());
            }
        }
        let mut schema = Map::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), properties.into());
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }

    fn listed(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters
            .iter()
            .filter(|parameter| parameter.is_listed)
    }

    fn listed_names(&self) -> impl Iterator<Item = &str> {
        self.listed().map(|parameter| parameter.name.as_str())
    }

    fn invalid(&self, message: String) -> Error {
        let names: Vec<_> = self.listed_names().collect();
        let hint = format!("{} takes: {}", self.name, names.join(", "));
        Error::invalid(message, hint)
    }

    /// The object that serde reads, keyed by clap id. The names in `arguments` are already
    /// resolved.
    fn bind(&self, mut arguments: Arguments, warnings: &mut Vec<String>) -> Result<Value> {
        let mut fields = Map::new();
        let mut given: Vec<&Parameter> = Vec::new();
        for parameter in &self.parameters {
            let value = match arguments.0.shift_remove(&parameter.name) {
                Some(value) => parameter.convert(&value, self, warnings)?,
                None => None,
            };
            if value.is_some() {
                given.push(parameter);
            } else if parameter.is_required() {
                return Err(self.invalid(format!("`{}` is missing", parameter.name)));
            }
            let value = match value {
                Some(value) => Some(value),
                None => parameter.default_value(self)?,
            };
            if let Some(value) = value {
                fields.insert(parameter.id().to_owned(), value);
            }
        }
        for parameter in &self.cli_only {
            if let Some(value) = parameter.default_value(self)? {
                fields.insert(parameter.id().to_owned(), value);
            }
        }
        for first in &given {
            if let Some(second) = given.iter().find(|other| first.conflicts_with(other)) {
                let message = format!("`{}` cannot be used with `{}`", first.name, second.name);
                return Err(self.invalid(message));
            }
        }
        for unknown in arguments.0.keys() {
            let closest = nearest(unknown, self.listed_names().chain([BUDGET]), 1).concat();
            warnings.push(format!(
                "ignored the unknown argument `{unknown}` (nearest: `{closest}`)"
            ));
        }
        Ok(fields.into())
    }

    /// Like [`Signature::bind`], but an unknown field is an error, as it is on the command line.
    fn bind_nested(&self, arguments: Arguments) -> Result<Value> {
        for key in arguments.0.keys() {
            if self.parameters.iter().all(|known| known.name != *key) {
                return Err(self.invalid(format!("unknown field `{key}`")));
            }
        }
        self.bind(arguments, &mut Vec::new())
    }
}

/// Builds the request. It also sets the call's budget, and warns there of what it ignored.
pub(super) fn parse<O: Operation>(mut arguments: Arguments, call: &mut Call) -> Result<O> {
    // Gemini CLI adds this to every schema for its own use, and passes it on.
    arguments.take("wait_for_previous");
    match arguments.take_integer(BUDGET)? {
        Some(0) => {
            let warning = "budget 0 is unlimited only on the command line; used the default";
            call.warnings.push(warning.into());
        }
        Some(tokens) => call.budget = Budget::new(tokens)?,
        None => {}
    }

    let signature = Signature::of::<O>();
    let mut arguments = spelling::resolve(&signature, arguments, &mut call.warnings)?;
    O::adapt(&mut arguments)?;

    // Ignoring this argument would do the very thing that the caller meant only to preview.
    let lacks_dry_run = O::EFFECT != Effect::Reads && signature.argument_name(DRY_RUN).is_none();
    if lacks_dry_run && arguments.take_switch(DRY_RUN)? {
        let message = format!("{} has no dry run, so nothing was done", O::NAME);
        return Err(signature.invalid(message));
    }

    let fields = signature.bind(arguments, &mut call.warnings)?;
    serde_json::from_value(fields).map_err(|error| signature.invalid(error.to_string()))
}
