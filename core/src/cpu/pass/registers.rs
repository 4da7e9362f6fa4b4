//! Takes a chunk through the steps, with f32 values in the vector unit's registers.

use super::frame::{Cursor, Frame};
use super::program::{Place, Step};
use crate::cpu::common::tiles::CHUNK;
use crate::cpu::simd::{Singles, Unit};
use crate::plan::Rounding;
use crate::{Element, Function, bf16, f16};

/// A step, ready for one line: a single jump reaches its code, and it holds its own feed.
pub(super) struct Bound<'a> {
    code: Code,
    slot: Option<u8>,
    cursor: Cursor<'a>,
    step: &'a Step,
}

macro_rules! codes {
    ($($load:ident $store:ident $type:ty),*; $($function:ident),*; $($rounding:ident),*) => {
        #[derive(Clone, Copy)]
        enum Code { $($load, $store,)* $($function,)* $($rounding,)* Other }

        fn code_of(step: &Step) -> (Code, Place) {
            match *step {
                $(Step::Load(<$type>::DTYPE, from) => (Code::$load, from),)*
                $(Step::Store(<$type>::DTYPE, to) => (Code::$store, to),)*
                $(Step::Combine(Function::$function, with) => (Code::$function, with),)*
                $(Step::Round(Rounding::$rounding) => (Code::$rounding, Place::Nowhere),)*
                _ => (Code::Other, Place::Nowhere),
            }
        }

        #[inline(always)]
        pub(super) fn follow(unit: Unit, bound: &Bound, values: Singles, frame: &mut Frame, output: &mut [u8]) -> Singles {
            match bound.code {
                $(Code::$load => Singles::load::<$type>(unit, bound.source(frame)),)*
                $(Code::$store => values.store::<$type>(frame.slot_or(bound.slot, output)),)*
                $(Code::$function => values.combine(Function::$function, bound.source(frame)),)*
                $(Code::$rounding => values.round(Rounding::$rounding),)*
                Code::Other => follow_other(unit, bound.step, values, frame, output),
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
    unit: Unit,
    step: &Step,
    values: Singles,
    frame: &mut Frame,
    output: &mut [u8],
) -> Singles {
    match step {
        Step::Dequantize(quant) => return values.dequantize(*quant),
        Step::Quantize(quantizer, to) => {
            values.quantize(quantizer, frame.slot_or(to.slot(), output))
        }
        Step::Apply(application) => frame.apply(application, output, CHUNK),
        _ => {}
    }
    // These end the values, which need then not be held while they run.
    Singles::zero(unit)
}

impl<'a> Bound<'a> {
    pub fn new(step: &'a Step, cursors: &[Cursor<'a>]) -> Self {
        const { assert!(CHUNK == Singles::LEN) };
        let (code, place) = code_of(step);
        let cursor =
            if let Place::Feed(feed) = place { cursors[usize::from(feed)] } else { Cursor::NONE };
        Self { code, slot: place.slot(), cursor, step }
    }

    #[inline(always)]
    fn source<'f>(&'f self, frame: &'f Frame) -> &'f [u8] {
        self.slot.map_or_else(|| self.cursor.at(frame.first), |slot| frame.slot(slot))
    }
}
