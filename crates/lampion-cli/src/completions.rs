//! `lampion completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  lampion completions bash > ~/.lampion.bash   # then source it in ~/.bashrc
  lampion completions zsh > ~/.lampion.zsh     # then source it in ~/.zshrc, after compinit
  lampion completions fish > ~/.config/fish/completions/lampion.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<String> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::Arguments::command(), "lampion", &mut script);
    Ok(String::from_utf8(script)?)
}
