//! A subcommand for each operator that the catalogue describes.

use super::job::Job;
use crate::files::output_path;
use crate::usage::wrong_usage;
use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use clops_core::Operand;
use clops_pipeline::catalogue::{self, Entry, Misspelled, Parameter, Spelled};
use std::path::PathBuf;

pub const OUTPUT_HELP: &str = "The file to write: .npy, .png or .jpg. It may be an input";

pub fn dashed(name: &str) -> String {
    name.trim_start_matches("r#").replace('_', "-")
}

pub fn all() -> impl Iterator<Item = Command> {
    catalogue::ALL.iter().filter_map(subcommand)
}

/// The operator and its arguments, if the subcommand is one of these.
pub fn chosen(matches: &ArgMatches) -> Option<(&'static Entry, &ArgMatches)> {
    let mut commands = catalogue::ALL.iter().filter(|entry| entry.about.is_some());
    commands.find_map(|entry| Some((entry, matches.subcommand_matches(&dashed(entry.name))?)))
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
    } else if let count @ 2.. = entry.inputs.iter().filter(|&&it| it != "indices").count() {
        command = command.arg(
            file("IN")
                .num_args(count)
                .help(format!("The tensors to read: {}", entry.inputs.join(", "))),
        );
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

pub fn plan(entry: &Entry, matches: &ArgMatches, job: &mut Job) -> Result<()> {
    let paths = |name| matches.try_get_many::<PathBuf>(name).into_iter().flatten().flatten();
    let has_indices = entry.inputs.contains(&"indices");
    for (number, path) in paths("IN").enumerate() {
        job.read(if has_indices { Operand::Data } else { Operand::Input(number) }, path)?;
    }
    paths("I").try_for_each(|path| job.read(Operand::Indices, path))?;

    let texts = entry.settings.iter().map(|setting| matches.get_many::<String>(setting.name));
    let texts: Vec<_> =
        texts.map(|items| Some(items?.cloned().collect::<Vec<_>>().join(","))).collect();
    let settings = &mut texts.iter().map(|text| Spelled(text.as_deref()));
    let (_, ops) = catalogue::make(entry.name, settings, &job.infos()).map_err(|it| match it {
        Misspelled::Setting(message) => wrong_usage(message),
        Misspelled::Refused(cause) => cause.into(),
    })?;
    ops.into_iter().zip(paths("OUT")).for_each(|(op, path)| job.write(op, path));
    Ok(())
}
