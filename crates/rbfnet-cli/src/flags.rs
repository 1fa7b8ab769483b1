//! The model's options as flags, made from the library's table of them.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use rbfnet::internal::{MODEL_OPTIONS, ModelOption};

/// The options that were given, each with its value.
pub struct ModelFlags(Vec<(&'static str, String)>);

impl ModelFlags {
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|(name, value)| (*name, value.as_str()))
    }

    pub fn get(&self, option: &str) -> Option<&str> {
        self.iter().find(|&(name, _)| name == option).map(|(_, value)| value)
    }
}

fn flag(option: &ModelOption) -> Arg {
    let flag = Arg::new(option.name)
        .long(option.name)
        .visible_aliases(option.alias)
        .groups(option.is_width.then_some("widths"))
        .help(option.help);
    match option.value {
        // Bounds such as `-1:1` are no number, and no flag either.
        Some(value) if matches!(option.name, "bounds" | "anisotropy") => {
            flag.value_name(value).allow_hyphen_values(true)
        }
        Some(value) => flag.value_name(value).allow_negative_numbers(true),
        None => flag.action(ArgAction::SetTrue),
    }
}

impl Args for ModelFlags {
    fn augment_args(command: Command) -> Command {
        let mut heading = None;
        command.args(MODEL_OPTIONS.iter().map(|option| {
            heading = option.heading.or(heading);
            flag(option).help_heading(heading)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ModelFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &ModelOption| {
            let value = match option.value {
                Some(_) => matches.get_one::<String>(option.name).cloned(),
                None => matches.get_flag(option.name).then(|| true.to_string()),
            };
            Some((option.name, value?))
        };
        Ok(Self(MODEL_OPTIONS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
