//! A subcommand for each operator that the catalogue describes.

use super::job::Job;
use crate::files::output_path;
use crate::usage::wrong_usage;
use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand, value_parser};
use clops_core::Operand;
use clops_pipeline::catalogue::{self, Entry, Misspelled, Parameter, Spelled};
use std::path::PathBuf;

pub const OUTPUT_HELP: &str = "The file to write: .npy, .png or .jpg. It may be an input";

pub struct Catalogued {
    entry: &'static Entry,
    matches: ArgMatches,
}

pub fn dashed(name: &str) -> String {
    name.trim_start_matches("r#").replace('_', "-")
}

fn entry_named(name: &str) -> Option<&'static Entry> {
    catalogue::ALL.iter().find(|entry| entry.about.is_some() && dashed(entry.name) == name)
}

fn option(setting: &'static Parameter) -> Arg {
    let (option, form) = (
        Arg::new(setting.name).long(dashed(setting.name)).help(setting.help.trim()),
        (setting.form)(),
    );
    if form.is_empty() {
        return option.action(ArgAction::Set).num_args(0).default_missing_value("set");
    }
    // A list may also be given item by item.
    let action = if form.ends_with("...") { ArgAction::Append } else { ArgAction::Set };
    let checked = |text: &str| (setting.check)(text).map(|()| text.to_owned());
    let is_required = setting.default.is_none() && !(setting.may_be_absent)();
    option
        .value_name(form)
        .action(action)
        .allow_hyphen_values(true)
        .value_parser(checked)
        .default_value(setting.default)
        .required(is_required)
}

fn subcommand(entry: &'static Entry) -> Option<Command> {
    let file = |name| Arg::new(name).required(true).value_parser(value_parser!(PathBuf));
    let mut command = Command::new(dashed(entry.name)).about(entry.about?.trim());
    if entry.takes_any_number {
        command = command.arg(file("IN").num_args(1..).help("The tensors to read"));
    } else if !entry.inputs.is_empty() {
        command = command.arg(file("IN").help("The tensor to read"));
    }
    command = command
        .arg(file("OUT").short('o').long("output").value_parser(output_path()).help(OUTPUT_HELP));
    if entry.inputs.contains(&"indices") {
        let strict = Arg::new("strict")
            .long("strict")
            .action(ArgAction::SetTrue)
            .conflicts_with("skip_out_of_range");
        command = command
            .arg(
                file("I")
                    .long("indices")
                    .help("The indices: uint8, uint16, int32, uint32 or int64"),
            )
            .arg(strict.help("Fail if an index is out of range, as by default"));
    }
    Some(command.args(entry.settings.iter().map(option)))
}

impl Subcommand for Catalogued {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(catalogue::ALL.iter().filter_map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        entry_named(name).is_some()
    }
}

impl FromArgMatches for Catalogued {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let found = matches.subcommand().and_then(|(name, matches)| {
            Some(Self { entry: entry_named(name)?, matches: matches.clone() })
        });
        found.ok_or(clap::Error::new(clap::error::ErrorKind::InvalidSubcommand))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|updated| *self = updated)
    }
}

impl Catalogued {
    fn paths(&self, name: &str) -> impl Iterator<Item = &PathBuf> {
        self.matches.try_get_many(name).into_iter().flatten().flatten()
    }

    pub fn plan(&self, job: &mut Job) -> Result<()> {
        let indices = self.paths("I").map(|path| (Operand::Indices, path));
        let has_indices = self.entry.inputs.contains(&"indices");
        let name = |number| if has_indices { Operand::Data } else { Operand::Input(number) };
        let files =
            self.paths("IN").enumerate().map(|(number, path)| (name(number), path)).chain(indices);
        let inputs =
            files.map(|(operand, path)| job.read(operand, path)).collect::<Result<Vec<_>>>()?;

        let texts =
            self.entry.settings.iter().map(|setting| self.matches.get_many::<String>(setting.name));
        let texts: Vec<_> =
            texts.map(|items| Some(items?.cloned().collect::<Vec<_>>().join(","))).collect();
        let settings = &mut texts.iter().map(|text| Spelled(text.as_deref()));
        let (_, ops) =
            catalogue::make(self.entry.name, settings, &inputs).map_err(|error| match error {
                Misspelled::Setting(message) => wrong_usage(message),
                Misspelled::Refused(cause) => cause.into(),
            })?;
        ops.into_iter().zip(self.paths("OUT")).for_each(|(op, path)| job.write(op, path));
        Ok(())
    }
}
