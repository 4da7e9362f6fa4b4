//! Matches the files of `-i` and `-o` to a cut's tensors.

use crate::usage::wrong_usage;
use anyhow::Result;
use clops_pipeline::onnx::Model;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A `[NAME=]FILE`.
pub struct Named<'a> {
    pub name: Option<&'a str>,
    path: &'a Path,
}

impl<'a> Named<'a> {
    /// Both names and paths may hold `=`, so a name is the longest start that the model knows.
    pub fn all(model: &Model, arguments: &'a [PathBuf]) -> Vec<Self> {
        let one = |argument: &'a PathBuf| {
            let bytes = argument.as_os_str().as_bytes();
            let named = (0..bytes.len()).rev().filter(|&at| bytes[at] == b'=').find_map(|at| {
                let name = str::from_utf8(&bytes[..at]).ok().filter(|name| model.contains(name))?;
                Some(Self { name: Some(name), path: OsStr::from_bytes(&bytes[at + 1..]).as_ref() })
            });
            named.unwrap_or(Self { name: None, path: argument })
        };
        arguments.iter().map(one).collect()
    }
}

/// The file for each of `names`. Those with no name of their own take the free places in turn.
pub fn in_order<'a>(names: &[String], files: &[Named<'a>], flag: &str) -> Result<Vec<&'a Path>> {
    let mut paths = vec![None; names.len()];
    let (named, unnamed): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.name.is_some());
    for file in named.into_iter().chain(unnamed) {
        let path = file.path.display().to_string();
        // A mistyped name would otherwise be taken for part of the file's.
        if let Some((name, _)) = path
            .split_once('=')
            .filter(|_| file.name.is_none() && !file.path.exists() && !path.starts_with("./"))
        {
            return Err(wrong_usage(format!(
                "{flag} {path}: the model has no tensor named {name:?}; to mean a file, start with ./"
            )));
        }
        let is_its_place = |&place: &usize| {
            paths[place].is_none() && file.name.is_none_or(|name| name == names[place])
        };
        match (0..names.len()).find(is_its_place) {
            Some(place) => paths[place] = Some(file.path),
            None => {
                return Err(wrong_usage(format!(
                    "{flag} {path} is one too many; the cut takes one for each of {names:?}"
                )));
            }
        }
    }
    let missing: Vec<_> =
        names.iter().zip(&paths).filter(|(_, path)| path.is_none()).map(|it| it.0).collect();
    if !missing.is_empty() {
        return Err(wrong_usage(format!(
            "{flag} is needed for each of {names:?}, and {missing:?} got none"
        )));
    }
    Ok(paths.into_iter().flatten().collect())
}
