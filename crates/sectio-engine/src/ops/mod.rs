//! The operations. Adding one is a module here and a row in one of the two tables.

pub mod grep;
pub mod outline;
pub mod read;

use crate::Tool;

/// Each is a command and an MCP tool.
#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    Tool::of::<grep::Grep>(),
    Tool::of::<outline::Outline>(),
    Tool::of::<read::Read>(),
];

/// Offered on the command line alone.
#[rustfmt::skip]
pub const COMMANDS: &[Tool] = &[
];
