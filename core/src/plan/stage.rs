//! What a pass does to each element.

use super::Conversion;
use crate::{DType, Element, Function};

/// The most stages in a pass, and in one operator's formula.
pub const STAGES: usize = 64;
pub const FORMULA_STAGES: usize = 12;

/// The most that the [`Stage::held`] and the [`Stage::steps`] of a pass may add up to, which bounds the CPU's stack.
pub const HELD_BYTES: usize = 256;
pub const STEPS: usize = 100;

/// How many results a pass can set aside at one time.
pub const SAVED: usize = 4;

/// Keeps an induction within `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub induction: usize,
    pub start: i64,
    pub end: i64,
}

/// The positions at which `count` of the recipe's predicates, from `first`, all hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub first: u16,
    pub count: u16,
}

/// Where a stage finds its second value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    Nothing,
    /// One element, repeated.
    Scalar([u8; 8]),
    Saved(u8),
    /// An input of the run. Its induction is the one after its number.
    Input(u8),
    /// The recipe's constants, from byte `start`.
    Constant {
        start: u32,
        induction: u8,
    },
}

impl Supply {
    pub fn scalar<T: Element>(value: T) -> Self {
        Self::Scalar(core::array::from_fn(|byte| bytemuck::bytes_of(&value)[byte % size_of::<T>()]))
    }

    pub fn induction(self) -> Option<usize> {
        match self {
            Self::Input(input) => Some(usize::from(input) + 1),
            Self::Constant { induction, .. } => Some(induction.into()),
            _ => None,
        }
    }
}

/// What a stage does to the running value, which the stages hand on to each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Replaces it by the supply, inside the stage's region.
    Take,
    /// Sets a copy of it aside.
    Save(u8),
    /// Notes where the supply, a bool, is true.
    Test,
    /// Replaces it by the supply where the latest test was false.
    Otherwise,
    /// A function of it, or of it and the supply. Never `Clip` or `Where`.
    Call(Function),
    Round(Rounding),
    Convert(Conversion, DType),
    /// It is a byte, and picks one of the 256 entries that start at the supply.
    LookUp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage {
    pub action: Action,
    /// The type of the supply, or without one that of the running value.
    pub dtype: DType,
    pub supply: Supply,
    /// The supply is read only here. Elsewhere it may be anything.
    pub region: Region,
}

impl Stage {
    pub fn new(action: Action, dtype: DType, supply: Supply) -> Self {
        Self { action, dtype, supply, region: Region::default() }
    }

    /// The most bytes that the CPU holds of its supply, for each element.
    pub fn held(&self) -> usize {
        let mask = usize::from(self.region.count > 0);
        match (self.action, self.supply) {
            (Action::LookUp, _) => size_of::<i64>(),
            (_, Supply::Nothing | Supply::Saved(_)) => mask,
            _ => self.dtype.size() + mask,
        }
    }

    /// The most loops that it takes on the CPU. A function of halves takes itself and three conversions.
    pub fn steps(&self) -> usize {
        let is_function = matches!(self.action, Action::Call(_) | Action::Round(_));
        if is_function && matches!(self.dtype, DType::F16 | DType::BF16) { 4 } else { 1 }
    }

    /// The type that it gives the running value, if it gives one.
    pub fn result(&self) -> Option<DType> {
        match self.action {
            Action::Save(_) | Action::Test => None,
            Action::Convert(_, to) => Some(to),
            Action::Call(function) if function.verdicts().is_some() => Some(DType::Bool),
            _ => Some(self.dtype),
        }
    }
}

/// The part of a pass that is the same in every run.
#[derive(Clone, Copy, Debug)]
pub struct Recipe<'a> {
    pub stages: &'a [Stage],
    pub predicates: &'a [Predicate],
    pub constants: &'a [u8],
    /// Where the running value is written after the last stage.
    pub written: Region,
    pub output: DType,
    pub inputs: usize,
}

impl<'a> Recipe<'a> {
    /// A recipe with no predicates or constants.
    pub fn plain(stages: &'a [Stage], inputs: usize, output: DType) -> Self {
        Self { stages, predicates: &[], constants: &[], written: Region::default(), output, inputs }
    }

    pub fn predicates_of(&self, region: Region) -> &'a [Predicate] {
        &self.predicates[region.first.into()..][..region.count.into()]
    }

    /// How many places its stages save results in.
    pub fn saved(&self) -> usize {
        let places = self.stages.iter().map(|stage| match stage.action {
            Action::Save(place) => usize::from(place) + 1,
            _ => 0,
        });
        places.max().unwrap_or(0)
    }

    /// The size of its largest type.
    pub fn widest(&self) -> usize {
        let types = self.stages.iter().map(|stage| stage.dtype).chain([self.output]);
        types.map(DType::size).max().unwrap_or(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceil,
    Round,
    Trunc,
}
