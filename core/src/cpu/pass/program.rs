//! Turns the stages of a pass into steps on blocks of elements.
//!
//! A block lies in an argument, which follows what a stage reads, or in a slot, which holds a result.
//! Taking or saving a value only renames its place. Values of type f32 may also stay in registers.

use crate::cpu::common::quantizer::Quantizer;
use crate::plan::{Action, Conversion, Recipe, Region, Rounding, SAVED, STAGES, Stage, Supply};
use crate::{DType, Function, Quant};
use heapless::VecView;

/// The saved results, the latest test, two operands and their result.
pub(super) const SLOTS: usize = SAVED + 4;
/// A function of f16 takes the most: itself, and a load and a store for each of three conversions.
pub(super) const STEPS_PER_STAGE: usize = 7;
/// A longer recipe works in memory.
pub(super) const STAGES_IN_REGISTERS: usize = 24;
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
    pub fn slot(self) -> Option<u8> {
        if let Self::Slot(slot) = self { Some(slot) } else { None }
    }
}

/// All but the first work on f32 in registers.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "only a vector unit has the registers")]
pub(super) enum Instruction {
    Apply(Application),
    Load(DType, Place),
    Combine(Function, Place),
    Round(Rounding),
    Dequantize(Quant),
    Store(DType, Place),
    Quantize(Quantizer, Place),
}

/// An action from memory to memory.
#[derive(Clone, Copy)]
pub(super) struct Application {
    pub action: Action,
    pub dtype: DType,
    /// The running value, the supply, and the tests or the places of the tables.
    pub from: [Place; 3],
    pub to: Place,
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
    pub steps: &'a mut VecView<Instruction>,
    pub arguments: heapless::Vec<(u8, Content), ARGUMENTS, u8>,
    pub slots: usize,
    pub uses_registers: bool,
    /// Of an element of the output.
    pub size: usize,
}

impl<'a> Program<'a> {
    pub fn new(
        recipe: &Recipe,
        setting: &impl Geometry,
        has_registers: bool,
        steps: &'a mut VecView<Instruction>,
    ) -> Self {
        steps.clear();
        // Steps in memory run better on long blocks, and registers hold only a short one.
        let gains = recipe.stages.iter().map(|stage| match stage.action {
            Action::Take | Action::Save(_) | Action::Test => 0,
            action if suits_registers(action, stage.dtype) => 1,
            action if is_half(stage.dtype) && suits_registers(action, DType::F32) => 1,
            _ => -1,
        });
        let uses_registers =
            has_registers && gains.len() <= STAGES_IN_REGISTERS && gains.sum::<i32>() > 0;
        let mut translator = Translator {
            program: Self {
                steps,
                arguments: heapless::Vec::new(),
                slots: 0,
                uses_registers,
                size: recipe.output.size(),
            },
            stages: recipe.stages,
            value: Place::Nowhere,
            is_in_registers: false,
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
}

fn is_half(dtype: DType) -> bool {
    matches!(dtype, DType::F16 | DType::BF16)
}

fn suits_registers(action: Action, dtype: DType) -> bool {
    use {DType::*, Function::*};
    let is_real = |dtype| matches!(dtype, F16 | BF16 | F32);
    let is_whole = |dtype| matches!(dtype, U8 | I8 | U16 | I16 | I32);
    match action {
        Action::Call(Add | Sub | Mul | Div | Min | Max) | Action::Round(_) => dtype == F32,
        // By way of f32, that would round twice.
        Action::Convert(Conversion::Cast, BF16) if dtype == I32 => false,
        Action::Convert(Conversion::Cast, to) => {
            (is_real(dtype) && (is_real(to) || is_whole(to))) || (is_whole(dtype) && is_real(to))
        }
        Action::Convert(..) => true,
        _ => false,
    }
}

/// The running value is in `value` unless that is nowhere, and perhaps also in the registers.
struct Translator<'a, 'r> {
    program: Program<'a>,
    stages: &'r [Stage],
    value: Place,
    is_in_registers: bool,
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
            Action::Take => (self.value, self.is_in_registers) = (self.supply(number), false),
            Action::Save(place) => self.saved[usize::from(place)] = self.stored(),
            Action::Test => self.tests = self.supply(number),
            Action::Otherwise => {
                let from = [self.stored(), self.supply(number), self.tests];
                self.apply(action, dtype, from);
            }
            Action::LookUp if setting.has_one_table(supply) => {
                let from = [self.stored(), self.argument(number, Content::Table), Place::Nowhere];
                self.apply(action, dtype, from);
            }
            Action::LookUp => {
                let [tables, starts] = [Content::Tables, Content::Starts]
                    .map(|content| self.argument(number, content));
                let from = [self.stored(), tables, starts];
                self.apply(action, dtype, from);
            }
            Action::Call(_) | Action::Round(_) if is_half(dtype) => self.on_halves(number),
            _ => {
                self.second = self.supply(number);
                self.compute(action, dtype);
            }
        }
        self.second = Place::Nowhere;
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
        let from = [self.supply(number), self.stored(), self.argument(number, Content::Mask)];
        self.apply(Action::Otherwise, dtype, from);
    }

    /// By way of f32, which has over twice their digits: rounding twice gives what rounding once would.
    fn on_halves(&mut self, number: u8) {
        let (stage, second) = (self.stages[usize::from(number)], self.supply(number));
        let Stage { action, dtype, .. } = stage;
        let cast = |to| Action::Convert(Conversion::Cast, to);
        if second != Place::Nowhere {
            (self.second, self.value) = (self.value, second);
            self.compute(cast(DType::F32), dtype);
            (self.value, self.second) = (self.second, self.stored());
            self.is_in_registers = false;
        }
        self.compute(cast(DType::F32), dtype);
        self.compute(action, DType::F32);
        if stage.result() == Some(dtype) {
            self.compute(cast(dtype), DType::F32);
        }
    }

    fn compute(&mut self, action: Action, dtype: DType) {
        if !self.program.uses_registers || !suits_registers(action, dtype) {
            let from = [self.stored(), self.second, Place::Nowhere];
            return self.apply(action, dtype, from);
        }
        if !self.is_in_registers {
            self.push(Instruction::Load(dtype.stored_as(), self.value));
        }
        (self.value, self.is_in_registers) = (Place::Nowhere, true);
        match action {
            Action::Call(function) => self.push(Instruction::Combine(function, self.second)),
            Action::Round(rounding) => self.push(Instruction::Round(rounding)),
            Action::Convert(Conversion::Dequantize(quant), _) => {
                self.push(Instruction::Dequantize(quant))
            }
            _ => {}
        }
        if let Action::Convert(conversion, to) = action
            && to != DType::F32
        {
            (self.value, self.is_in_registers) = (self.free_slot(), false);
            self.push(match conversion {
                Conversion::Quantize(quant) => {
                    Instruction::Quantize(Quantizer::new(quant, to), self.value)
                }
                _ => Instruction::Store(to, self.value),
            });
        }
    }

    fn apply(&mut self, action: Action, dtype: DType, from: [Place; 3]) {
        (self.value, self.is_in_registers) = (self.free_slot(), false);
        self.push(Instruction::Apply(Application { action, dtype, from, to: self.value }));
    }

    /// Where the running value is, once it is in memory.
    fn stored(&mut self) -> Place {
        if self.value == Place::Nowhere {
            self.value = self.free_slot();
            self.push(Instruction::Store(DType::F32, self.value));
        }
        self.value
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

    fn free_slot(&mut self) -> Place {
        let is_taken = |slot: &u8| {
            let places = [self.value, self.second, self.tests].into_iter().chain(self.saved);
            { places }.any(|place| place == Place::Slot(*slot))
        };
        let slot = (0..SLOTS as u8).take_while(is_taken).count();
        self.program.slots = self.program.slots.max(slot + 1);
        Place::Slot(slot as u8)
    }

    fn push(&mut self, step: Instruction) {
        // Never full: see `STEPS_PER_STAGE`.
        let _ = self.program.steps.push(step);
    }

    /// Makes the last step write to the output.
    fn finish(mut self, dtype: DType) -> Program<'a> {
        let value = self.stored();
        match self.program.steps.last_mut() {
            Some(
                Instruction::Apply(Application { to, .. })
                | Instruction::Store(_, to)
                | Instruction::Quantize(.., to),
            ) if *to == value => *to = Place::Output,
            _ => {
                let (action, from) = (Action::Take, [value; 3]);
                self.push(Instruction::Apply(Application {
                    action,
                    dtype,
                    from,
                    to: Place::Output,
                }));
            }
        }
        self.program
    }
}
