//! Takes a chunk through the steps, with f32 values in the vector unit's registers.

use super::frame::{Cursor, Places};
use super::program::{Instruction, Place};
use crate::cpu::common::tiles::CHUNK;
use crate::cpu::simd::{Isa, Singles};
use crate::plan::Rounding;
use crate::{Element, Function, bf16, f16};

/// A step, ready for one line: a single jump reaches its code, and it holds its own argument.
pub(super) struct Threaded<'a> {
    code: Code,
    slot: Option<u8>,
    cursor: Cursor<'a>,
    step: &'a Instruction,
}

macro_rules! codes {
    ($($load:ident $store:ident $type:ty),*; $($function:ident),*; $($rounding:ident),*) => {
        #[derive(Clone, Copy)]
        enum Code { $($load, $store,)* $($function,)* $($rounding,)* Other }

        fn code_of(step: &Instruction) -> (Code, Place) {
            match *step {
                $(Instruction::Load(<$type>::DTYPE, from) => (Code::$load, from),)*
                $(Instruction::Store(<$type>::DTYPE, to) => (Code::$store, to),)*
                $(Instruction::Combine(Function::$function, with) => (Code::$function, with),)*
                $(Instruction::Round(Rounding::$rounding) => (Code::$rounding, Place::Nowhere),)*
                _ => (Code::Other, Place::Nowhere),
            }
        }

        #[inline(always)]
        pub(super) fn follow(isa: Isa, bound: &Threaded, values: Singles, frame: &mut Places, output: &mut [u8]) -> Singles {
            match bound.code {
                $(Code::$load => Singles::load::<$type>(isa, bound.source(frame)),)*
                $(Code::$store => values.store::<$type>(frame.slot_or(bound.slot, output)),)*
                $(Code::$function => values.combine(Function::$function, bound.source(frame)),)*
                $(Code::$rounding => values.round(Rounding::$rounding),)*
                Code::Other => follow_other(isa, bound.step, values, frame, output),
            }
        }
    };
}

codes! {
    LoadU8 StoreU8 u8, LoadI8 StoreI8 i8, LoadU16 StoreU16 u16, LoadI16 StoreI16 i16,
    LoadI32 StoreI32 i32, LoadF16 StoreF16 f16, LoadBf16 StoreBf16 bf16, LoadF32 StoreF32 f32;
    Add, Sub, Mul, Div, Min, Max;
    Floor, Ceil, Round, Trunc
}

#[inline(always)]
fn follow_other(
    isa: Isa,
    step: &Instruction,
    values: Singles,
    frame: &mut Places,
    output: &mut [u8],
) -> Singles {
    match step {
        Instruction::Dequantize(quant) => return values.dequantize(*quant),
        Instruction::Quantize(quantizer, to) => {
            values.quantize(quantizer, frame.slot_or(to.slot(), output))
        }
        Instruction::Apply(application) => frame.apply(application, output, CHUNK),
        _ => {}
    }
    // These end the values, which need then not be held while they run.
    Singles::zero(isa)
}

impl<'a> Threaded<'a> {
    pub fn new(step: &'a Instruction, cursors: &[Cursor<'a>]) -> Self {
        const { assert!(CHUNK == Singles::LEN) };
        let (code, place) = code_of(step);
        let cursor = if let Place::Argument(argument) = place {
            cursors[usize::from(argument)]
        } else {
            Cursor::NONE
        };
        Self { code, slot: place.slot(), cursor, step }
    }

    #[inline(always)]
    fn source<'f>(&'f self, frame: &'f Places) -> &'f [u8] {
        self.slot.map_or_else(|| self.cursor.at(frame.first), |slot| frame.slot(slot))
    }
}
