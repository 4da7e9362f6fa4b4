//! Turns the stages of a pass into steps on blocks of elements.
//!
//! A block lies in an argument, which follows what a stage reads, or in a slot, which holds a result.
//! Taking or saving a value only renames its place.

use crate::plan::{Action, Conversion, Recipe, Region, SAVED, STAGES, Stage, Supply};
use crate::{DType, Function};
use heapless::VecView;

/// The saved results, the latest test, two operands and their result.
pub(super) const SLOTS: usize = SAVED + 4;
/// The most of [`Stage::steps`].
pub(super) const STEPS_PER_STAGE: usize = 4;
/// A supply, and a mask or the places of its tables.
pub(super) const ARGUMENTS: usize = 2 * STAGES;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Nowhere,
    Argument(u8),
    Slot(u8),
    Output,
}

impl Place {
    pub fn slot(self) -> Option<usize> {
        if let Self::Slot(slot) = self { Some(slot.into()) } else { None }
    }
}

/// An action from memory to memory. Unlike a stage, it may call `Clip`.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Step {
    pub(super) action: Action,
    /// Makes it a pair: a function of the result and the third operand, and the type that this gives.
    pub(super) then: Option<(Function, DType)>,
    pub(super) dtype: DType,
    /// The running value, the supply, and the tests, the upper limits or the places of the tables.
    pub(super) from: [Place; 3],
    pub(super) to: Place,
}

/// What an argument holds, for the stage of that number.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// The supplies of `count` stages, each over the last inside its region.
    Supplies { count: u8 },
    /// A bool for each element: whether it is in the stage's region.
    Mask,
    /// The table of a lookup, which is the same all along a line.
    Table,
    /// All of its tables,
    Tables,
    /// and an i64 for each element: where its own starts.
    Starts,
}

/// What depends on the loops that the program is for.
pub(super) trait Geometry {
    /// Whether all of them lie in the region.
    fn is_inside(&self, region: Region) -> bool;
    /// Whether the entries of a table follow each other, and each line has just one.
    fn has_one_table(&self, supply: Supply) -> bool;
}

pub(super) struct Program<'a> {
    pub steps: &'a mut VecView<Step>,
    pub arguments: heapless::Vec<(u8, Content), ARGUMENTS, u8>,
    pub slots: usize,
    /// Of an element of the output, and of the widest that a step meets.
    pub size: usize,
    pub widest: usize,
}

impl<'a> Program<'a> {
    pub fn new(recipe: &Recipe, setting: &impl Geometry, steps: &'a mut VecView<Step>) -> Self {
        steps.clear();
        let (size, widest) = (recipe.output.size(), recipe.widest());
        let mut translator = Translator {
            program: Self { steps, arguments: heapless::Vec::new(), slots: 0, size, widest },
            stages: recipe.stages,
            value: Place::Nowhere,
            second: Place::Nowhere,
            tests: Place::Nowhere,
            saved: [Place::Nowhere; SAVED],
        };
        let mut size = 0;
        for (number, stage) in (0..).zip(recipe.stages) {
            let is_partial = size == stage.dtype.size() && !setting.is_inside(stage.region);
            translator.stage(number, is_partial, setting);
            size = stage.result().map_or(size, DType::size);
        }
        translator.finish(recipe.output)
    }

    pub fn only_calls_read(&self, argument: u8) -> bool {
        let reads = |step: &Step| step.from.contains(&Place::Argument(argument));
        self.steps.iter().all(|step| matches!(step.action, Action::Call(_)) || !reads(step))
    }
}

/// Only a vector unit has their loops.
fn has_pairs() -> bool {
    if_simd!(_isa => return true);
    false
}

/// Follows where the running value lies, and all else that a slot may still hold.
struct Translator<'a, 'r> {
    program: Program<'a>,
    stages: &'r [Stage],
    value: Place,
    second: Place,
    tests: Place,
    saved: [Place; SAVED],
}

impl<'a> Translator<'a, '_> {
    /// `is_partial` if some of the running value lies outside the stage's region.
    fn stage(&mut self, number: u8, is_partial: bool, setting: &impl Geometry) {
        let Stage { action, dtype, supply, .. } = self.stages[usize::from(number)];
        match action {
            Action::Take if is_partial => self.overlay(number),
            Action::Take => self.value = self.supply(number),
            Action::Save(place) => self.saved[usize::from(place)] = self.value,
            Action::Test => self.tests = self.supply(number),
            Action::LookUp if setting.has_one_table(supply) => {
                let table = self.argument(number, Content::Table);
                self.apply(action, dtype, [self.value, table, Place::Nowhere]);
            }
            Action::LookUp => {
                let [tables, starts] = [Content::Tables, Content::Starts]
                    .map(|content| self.argument(number, content));
                self.apply(action, dtype, [self.value, tables, starts]);
            }
            Action::Call(_) | Action::Round(_) if matches!(dtype, DType::F16 | DType::BF16) => {
                self.on_halves(number)
            }
            _ if self.joins(number).is_some() => {}
            _ => {
                let supply = self.supply(number);
                let tests = if action == Action::Otherwise { self.tests } else { Place::Nowhere };
                self.apply(action, dtype, [self.value, supply, tests]);
            }
        }
    }

    /// Adds a stage to the step of the one just before it, if one loop does both: a clip, or a pair.
    fn joins(&mut self, number: u8) -> Option<()> {
        use Action::{Call, Convert};
        use Function::{Add, Clip, Max, Min, Mul, Sub};
        let [.., before, own] = self.stages[..=number.into()] else { return None };
        let Call(first) = before.action else { return None };
        let (third, last) = (self.supply(number), self.program.steps.last_mut()?);
        match (first, own.action, last.then) {
            (Max, Call(Min), _) => (last.action, last.from[2]) = (Call(Clip), third),
            (_, Convert(Conversion::Cast, DType::F16), Some((second, _))) => {
                last.then = Some((second, DType::F16))
            }
            (Add | Sub, Call(second @ Mul), None) | (Mul, Call(second @ (Add | Sub)), None)
                if own.dtype == DType::F32 && has_pairs() =>
            {
                (last.then, last.from[2]) = (Some((second, DType::F32)), third);
                self.read_bytes(number);
            }
            _ => return None,
        }
        Some(())
    }

    /// Lets a pair that ends with this stage take the place of a cast from u8 just before it.
    fn read_bytes(&mut self, number: u8) {
        let widening = Action::Convert(Conversion::Cast, DType::F32);
        if let [.., Stage { action, dtype: DType::U8, .. }, _, _] = self.stages[..=number.into()]
            && let (true, [.., cast, pair]) = (action == widening, &mut self.program.steps[..])
        {
            let from = [cast.from[0], pair.from[1], pair.from[2]];
            (self.value, *cast) = (cast.to, Step { dtype: DType::U8, from, to: cast.to, ..*pair });
            self.program.steps.pop();
        }
    }

    /// Takes a supply inside the stage's region, and keeps the running value elsewhere.
    fn overlay(&mut self, number: u8) {
        let Stage { dtype, supply, .. } = self.stages[usize::from(number)];
        let last = Place::Argument((self.program.arguments.len() as u8).wrapping_sub(1));
        if let Some((first, Content::Supplies { count })) = self.program.arguments.last_mut()
            && (self.value, *first + *count) == (last, number)
            && !matches!(supply, Supply::Saved(_))
        {
            *count += 1;
            return;
        }
        let from = [self.supply(number), self.value, self.argument(number, Content::Mask)];
        self.apply(Action::Otherwise, dtype, from);
    }

    /// By way of f32, which has over twice their digits: rounding twice gives what rounding once would.
    fn on_halves(&mut self, number: u8) {
        let (stage, cast) =
            (self.stages[usize::from(number)], |to| Action::Convert(Conversion::Cast, to));
        let Stage { action, dtype, .. } = stage;
        self.program.widest = self.program.widest.max(size_of::<f32>());
        self.second = self.supply(number);
        for _ in 0..2 {
            (self.value, self.second) = (self.second, self.value);
            if self.value != Place::Nowhere {
                self.apply(cast(DType::F32), dtype, [self.value; 3]);
            }
        }
        self.apply(action, DType::F32, [self.value, self.second, Place::Nowhere]);
        self.second = Place::Nowhere;
        if stage.result() == Some(dtype) {
            self.apply(cast(dtype), DType::F32, [self.value; 3]);
        }
    }

    /// The result becomes the running value.
    fn apply(&mut self, action: Action, dtype: DType, from: [Place; 3]) {
        let live = [self.value, self.second, self.tests].into_iter().chain(self.saved);
        let slot =
            (0..SLOTS).take_while(|&slot| live.clone().any(|it| it.slot() == Some(slot))).count();
        self.value = Place::Slot(slot as u8);
        // Never full: see `Stage::steps`. One more may write the output.
        let _ = self.program.steps.push(Step { action, then: None, dtype, from, to: self.value });
    }

    fn supply(&mut self, number: u8) -> Place {
        let (stages, content) = (self.stages, Content::Supplies { count: 1 });
        let read = |number: u8| {
            let Stage { dtype, supply, region, .. } = stages[usize::from(number)];
            (dtype.size(), supply, region)
        };
        let mut arguments = self.program.arguments.iter();
        match read(number).1 {
            Supply::Nothing => Place::Nowhere,
            Supply::Saved(place) => self.saved[usize::from(place)],
            _ => match arguments
                .position(|argument| argument.1 == content && read(argument.0) == read(number))
            {
                Some(known) => Place::Argument(known as u8),
                None => self.argument(number, content),
            },
        }
    }

    fn argument(&mut self, number: u8, content: Content) -> Place {
        // Never full: see `ARGUMENTS`.
        let _ = self.program.arguments.push((number, content));
        Place::Argument(self.program.arguments.len() as u8 - 1)
    }

    /// Makes the last step write to the output.
    fn finish(mut self, dtype: DType) -> Program<'a> {
        if self.program.steps.last().is_none_or(|last| last.to != self.value) {
            self.apply(Action::Take, dtype, [self.value; 3]);
        }
        let Program { steps, slots, .. } = &mut self.program;
        steps.iter_mut().rev().take(1).for_each(|last| last.to = Place::Output);
        *slots = steps.iter().filter_map(|step| step.to.slot()).max().map_or(0, |last| last + 1);
        self.program
    }
}
