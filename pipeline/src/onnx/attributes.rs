//! A node's attributes, by name and kind.

use super::proto::{self, Attribute};
use super::reason::{Result, short_list};

/// `AttributeProto.AttributeType`.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Floats = 6,
    Ints = 7,
    SparseTensor = 11,
}

pub struct Attributes<'a>(Vec<Attribute<'a>>);

impl<'a> Attributes<'a> {
    /// Refuses any but the `known` ones, since ignoring one would change the node's meaning.
    pub fn of(node: &proto::Node<'a>, known: &[&str]) -> Result<Self> {
        let mut all: Vec<Attribute> = Vec::new();
        for attribute in &node.attributes {
            let attribute = attribute?;
            // Opset 1 has this hint on most operators.
            if !known.contains(&attribute.name) && attribute.name != "consumed_inputs" {
                refuse!("its attribute {:?} is not supported", attribute.name);
            }
            if all.iter().any(|earlier| earlier.name == attribute.name) {
                refuse!("it has the attribute {} twice", attribute.name);
            }
            all.push(attribute);
        }
        Ok(Self(all))
    }

    pub fn get(&self, name: &str, kind: Kind) -> Result<Option<&Attribute<'a>>> {
        match self.0.iter().find(|attribute| attribute.name == name) {
            Some(attribute) if attribute.kind != kind as i32 => {
                refuse!("its attribute {name} is not of the kind {kind:?}")
            }
            found => Ok(found),
        }
    }

    pub fn int(&self, name: &str) -> Result<Option<i64>> {
        Ok(self.get(name, Kind::Int)?.map(|attribute| attribute.int))
    }

    pub fn int_or(&self, name: &str, default: i64) -> Result<i64> {
        Ok(self.int(name)?.unwrap_or(default))
    }

    pub fn required_int(&self, name: &str) -> Result<i64> {
        let Some(int) = self.int(name)? else { refuse!("it lacks the attribute {name}") };
        Ok(int)
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name)?.map_or(default, |int| int != 0))
    }

    pub fn ints(&self, name: &str) -> Result<Option<Vec<i64>>> {
        self.get(name, Kind::Ints)?.map(|attribute| short_list(attribute.ints.iter())).transpose()
    }

    pub fn float(&self, name: &str) -> Result<Option<f32>> {
        Ok(self.get(name, Kind::Float)?.map(|attribute| attribute.float))
    }

    pub fn floats(&self, name: &str) -> Result<Option<Vec<f32>>> {
        let floats = self.get(name, Kind::Floats)?;
        floats.map(|attribute| short_list(attribute.floats.iter())).transpose()
    }

    /// What a word stands for. The first of the `choices` is the default.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let Some(Attribute { text, .. }) = self.get(name, Kind::String)? else {
            return Ok(choices[0].1);
        };
        match choices.iter().find(|(word, _)| word.as_bytes() == *text) {
            Some(&(_, choice)) => Ok(choice),
            None => {
                let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
                refuse!(
                    "its {name} is {}, and only {} can run",
                    text.escape_ascii(),
                    words.join(", ")
                )
            }
        }
    }
}
