//! The codes of a pass's stages. They are read from the enum in cl/arithmetic.cl while compiling.

use clops_core::Function;

/// The place of a name in that enum, whatever its case.
const fn position(name: &str) -> u32 {
    let (mut rest, mut place) = (include_str!("../../cl/arithmetic.cl").as_bytes(), 0);
    while let [first, after @ ..] = rest
        && *first != b'}'
    {
        if let Some((word, [b',', ..])) = after.split_at_checked(name.len())
            && *first == b' '
            && word.eq_ignore_ascii_case(name.as_bytes())
        {
            return place;
        }
        place = if *first == b'{' { 0 } else { place + (*first == b',') as u32 };
        rest = after;
    }
    panic!("the enum in cl/arithmetic.cl lacks a function or a code")
}

macro_rules! codes {
    ($($name:ident)*) => { $(pub const $name: u32 = position(stringify!($name));)* };
}

codes! {
    READ_IN LOOK_UP WRITE SAVE TAKE TEST OTHERWISE ADD_FLOATS SUB_FLOATS MUL_FLOATS MUL AND XOR COMPARE
    DIV CAST_WIDE WIDEN NARROW ADD_SCALAR MUL_SCALAR FLOOR CEIL NEAREST_EVEN TRUNC TO_FLOAT SATURATE NONZERO DEQUANTIZE QUANTIZE_ROUGHLY QUANTIZE
}

/// A function has the code of its name, unless other codes make it.
pub const OF_FUNCTION: [u32; Function::ALL.len()] = {
    let (mut codes, mut number) = ([0; _], 0);
    while number < codes.len() {
        codes[number] = match Function::ALL[number] {
            Function::Neg | Function::Not | Function::Clip | Function::Where => 0,
            function if function.verdicts().is_some() => position("compare"),
            function => position(function.name()),
        };
        number += 1;
    }
    codes
};
