use super::cut::Cut;
use super::error::Error;
use super::graph::Graph;
use super::refusal::Suggestion;
use super::walk::Walk;
use crate::error::{copied, with_room};
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Protocol Buffers allow no more.
const LARGEST_FILE: u64 = i32::MAX as u64;

/// An ONNX file. Clones share it.
#[derive(Clone)]
pub struct Model(Arc<Graph>);

fn check_size(bytes: u64) -> Result<(), Error> {
    if bytes > LARGEST_FILE {
        return Err(Error::Invalid {
            reason: "the file has 2 GiB or more, which no ONNX model can".into(),
        });
    }
    Ok(())
}

impl Model {
    /// Reads a model. Weights in other files are read when a cut that needs them is built, and only from beside it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = File::open(&path)?;
        let size = file.metadata()?.len();
        check_size(size)?;
        let mut bytes = with_room(size as usize)?;
        // A pipe has no size, and may never end.
        file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        Self::parse(bytes, Some(std::path::absolute(path)?))
    }

    /// The same for a model in memory, whose cuts can use no weights in other files.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Self::parse(bytes.into(), None)
    }

    /// Like [`from_bytes`](Self::from_bytes), with a copy that fails if there is no memory for it.
    pub fn from_slice(bytes: &[u8]) -> Result<Self, Error> {
        Self::parse(copied(bytes)?, None)
    }

    fn parse(bytes: Vec<u8>, path: Option<PathBuf>) -> Result<Self, Error> {
        check_size(bytes.len() as u64)?;
        Ok(Self(Arc::new(Graph::parse(bytes, path).map_err(Error::invalid)?)))
    }

    /// The names of its inputs, but for those that have a stored default.
    pub fn inputs(&self) -> Vec<String> {
        self.0.names(self.0.inputs.iter().copied())
    }

    /// The names of its outputs.
    pub fn outputs(&self) -> Vec<String> {
        self.0.names(self.0.outputs.iter().copied())
    }

    /// Whether it has a tensor of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.0.numbers.contains_key(name)
    }

    /// The nodes that compute the tensors `until` from the tensors `from`, and from any of the model's
    /// inputs. With no `until`, they compute the model's outputs. Other nodes may be of any kind.
    pub fn cut(&self, from: &[&str], until: &[&str]) -> Result<Cut, Error> {
        let number = |&name: &&str| {
            self.0
                .numbers
                .get(name)
                .copied()
                .ok_or_else(|| Error::UnknownName { name: name.into() })
        };
        let [from, until] =
            [from, until].map(|names| names.iter().map(number).collect::<Result<Vec<_>, _>>());
        let (from, until) = (from?, Some(until?).filter(|until| !until.is_empty()));
        let outputs = until.unwrap_or_else(|| self.0.outputs.clone());
        if outputs.is_empty() {
            return Err(Error::Invalid { reason: "the model has no outputs".into() });
        }
        Cut::new(Walk::new(self.0.clone(), from, outputs).map_err(Error::invalid)?)
    }

    /// The cut that follows the big layers, which are an NPU's work, and all the nodes that clops cannot run.
    pub fn tail(&self) -> Result<Cut, Error> {
        let whole = self.cut(&[], &[]);
        let after = match &whole {
            Err(Error::Refused(refusal)) => refusal.after().cloned(),
            Ok(cut) => {
                Suggestion::around(&cut.all.walk, [].into_iter()).into_iter().last().flatten()
            }
            _ => None,
        };
        let Some(after) = after else { return whole };
        let [from, until] =
            [&after.from, &after.until].map(|it| it.iter().map(String::as_str).collect::<Vec<_>>());
        self.cut(&from, &until)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model")
            .field("inputs", &self.inputs())
            .field("outputs", &self.outputs())
            .finish_non_exhaustive()
    }
}
