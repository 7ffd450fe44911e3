//! `flowmat completions`: prints a shell's completion script.

use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;

use crate::error::Result;
use crate::output;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell that will load the script
    shell: Shell,
}

pub fn run(args: &CompletionsArgs, command: Command) -> Result<()> {
    // Buffered, because the generator panics when it writes to a closed pipe.
    let mut script = vec![];
    clap_complete::generate(args.shell, &mut add_value_hints(command), "flowmat", &mut script);
    output::print(&String::from_utf8_lossy(&script))
}

/// Makes shells complete file names for paths, and for no other value.
fn add_value_hints(command: Command) -> Command {
    let add_hint = |arg: Arg| match arg.get_value_hint() {
        ValueHint::AnyPath => arg.value_hint(ValueHint::FilePath),
        _ if arg.get_action().takes_values() => arg.value_hint(ValueHint::Other),
        _ => arg,
    };
    command.mut_args(add_hint).mut_subcommands(add_value_hints)
}
