//! The engine's operations as MCP tools.

use std::path::Path;
use std::sync::Arc;

use sectio_engine::ops::summarize::Summarize;
use sectio_engine::{Budget, Call, Effect, Operation, Options, Result, Tool, Workspace, chat};
use sectio_mcp::rmcp::model::{self, CallToolResult, ContentBlock, MetaObject};
use sectio_mcp::{Answer, Arguments, ServedRoot, Service, annotations, unknown_tool};

/// Codex may show only the first 250 characters, so they say when to use which tool.
const INSTRUCTIONS: &str = "Use instead of shell grep and reads. Know a name: read NAME. Can \
    guess a line of the code or a sentence: grep that regex, narrowed by glob; a specific one that \
    matches in few functions is cheapest, as they come whole. No good guess: search. \
    Text in a reply is verbatim and current, so do not read it again. read takes several refs at \
    once, and any location that a compiler or stack trace prints. A ref is a path plus #section or \
    :lines; a row that starts with # or : goes after the path above it. Replies are short \
    and say how to continue when cut, so leave out `budget` unless you need over 2000 tokens.";

const DEPENDENCY_INSTRUCTIONS: &str = " For what an installed library does, search or compose \
    with path @dep/PACKAGE, or read @dep/PACKAGE#NAME; outline @dep lists them.";

/// Claude Code hides any other tool until the model searches for it.
const ALWAYS_LOADED: [&str; 6] = ["read", "grep", "search", "compose", "outline", "edit"];

/// The tools that cannot answer without the index.
const RANKING_TOOLS: [&str; 2] = ["search", "compose"];

pub struct EngineTools {
    pub workspace: Arc<Workspace>,
    /// What `workspace` was opened with.
    pub options: Options,
    pub tools: Vec<Tool>,
    /// For a call that gives none.
    pub budget: Budget,
}

impl EngineTools {
    /// Starts on the index, if a tool needs it.
    pub fn start(self) -> Arc<dyn Service> {
        if RANKING_TOOLS.iter().any(|name| self.find(name).is_some()) {
            for index in self.workspace.indexes() {
                index.warm_up();
            }
        }
        Arc::new(self)
    }

    fn find(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    fn describe(&self, tool: &Tool) -> model::Tool {
        let config = self.workspace.files().user_config();
        // A hosted model takes a summary outside the closed world of this machine.
        let effect = if tool.name == Summarize::NAME && chat::Endpoint::is_hosted(config) {
            Effect::Fetches
        } else {
            tool.effect
        };
        let described = model::Tool::new(tool.name, tool.description, tool.signature().schema())
            .with_annotations(annotations(effect));
        if !ALWAYS_LOADED.contains(&tool.name) {
            return described;
        }
        let mut meta = MetaObject::new();
        meta.insert("anthropic/alwaysLoad".into(), true.into());
        described.with_meta(meta)
    }

    fn answer(&self, tool: &Tool, arguments: Arguments, call: &mut Call) -> Result<String> {
        call.budget = self.budget;
        let reply = tool.call(arguments.into(), &self.workspace, call)?;
        Ok(reply.whole_text())
    }
}

impl Service for EngineTools {
    fn name(&self) -> &str {
        "sectio"
    }

    fn instructions(&self) -> Option<String> {
        let mut text = INSTRUCTIONS.to_owned();
        let mounts = self.workspace.files().named_mounts();
        if !mounts.is_empty() {
            let points: Vec<_> = mounts.iter().map(|mount| mount.point()).collect();
            text += &format!(" Read-only folders, searched too: {}.", points.join(", "));
        }
        if self.options.dependencies {
            text += DEPENDENCY_INSTRUCTIONS;
        }
        Some(text)
    }

    fn tools(&self) -> Vec<model::Tool> {
        self.tools.iter().map(|tool| self.describe(tool)).collect()
    }

    fn call(&self, name: &str, arguments: Arguments, mut call: Call) -> Answer {
        let tool = self.find(name).ok_or_else(|| unknown_tool(name))?;
        Ok(match self.answer(tool, arguments, &mut call) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.text(call.budget))]),
        })
    }

    fn effect(&self, name: &str) -> Option<Effect> {
        self.find(name).map(|tool| tool.effect)
    }

    fn root(&self) -> ServedRoot {
        ServedRoot::of(&self.workspace)
    }

    fn open_in(&self, folder: &Path) -> Result<Arc<dyn Service>> {
        let options = self.options.started_in(folder);
        let tools = Self {
            workspace: Workspace::open(options.clone())?,
            options,
            tools: self.tools.clone(),
            budget: self.budget,
        };
        Ok(tools.start())
    }
}
