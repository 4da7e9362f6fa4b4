//! The letters of a label: a class's line of the names, and a score.

use super::font::glyph_of;
use crate::conversion::nearest_whole;

/// The most letters in a label.
pub const MOST_LETTERS: usize = 64;

/// A space and a score follow the name.
const LONGEST_NAME: usize = MOST_LETTERS - 5;

const ELLIPSIS: u32 = 0x2026;
const UNKNOWN: u32 = 0xfffd;

/// Places among the glyphs.
pub(crate) type Letters = heapless::Vec<u16, MOST_LETTERS>;

/// Takes a letter that starts with `lead`. One that is not UTF-8 is unknown.
fn decoded(lead: u8, rest: &mut core::iter::Peekable<impl Iterator<Item = u8>>) -> u32 {
    let ones = lead.leading_ones();
    let first = if matches!(ones, 0 | 2..=4) { u32::from(lead) & 0x7f >> ones } else { UNKNOWN };
    let more = (1..ones.min(4)).try_fold(first, |code, _| {
        rest.next_if(|it| it >> 6 == 2).map(|it| code << 6 | u32::from(it & 0x3f))
    });
    more.unwrap_or(UNKNOWN)
}

/// A class with no name shows its number.
pub(crate) fn letters(mut names: impl Iterator<Item = u8>, class: u32, score: f32) -> Letters {
    let (mut letters, digit) = (Letters::new(), |it: u32| glyph_of(u32::from(b'0') + it % 10));
    let _ = (0..class).all(|_| names.any(|it| it == b'\n'));
    let mut line = names.take_while(|&it| it != b'\n').peekable();
    while let Some(lead) = line.next() {
        match decoded(lead, &mut line) {
            // Files from Windows have two of these, and C's strings the other.
            0 | 0x0d | 0xfeff => {}
            _ if letters.len() == LONGEST_NAME => {
                letters[LONGEST_NAME - 1] = glyph_of(ELLIPSIS);
                break;
            }
            code => letters.extend([glyph_of(code)]),
        }
    }
    if letters.is_empty() {
        letters.extend((0..=class.max(1).ilog10()).rev().map(|it| digit(class / 10u32.pow(it))));
    }
    let hundredths = nearest_whole((score * 100.0).clamp(0.0, 999.0)) as u32;
    let [space, point] = [' ', '.'].map(|it| glyph_of(it.into()));
    letters.extend([
        space,
        digit(hundredths / 100),
        point,
        digit(hundredths / 10),
        digit(hundredths),
    ]);
    letters
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;
    use crate::overlay::font::GLYPHS;
    use std::string::String;

    fn shown(names: &[u8], class: u32, score: f32) -> String {
        let letter = |&glyph: &u16| match GLYPHS[usize::from(glyph)].code {
            u16::MAX => '□',
            code => char::from_u32(code.into()).unwrap(),
        };
        letters(names.iter().copied(), class, score).iter().map(letter).collect()
    }

    #[test]
    fn a_label_shows_its_line_as_it_was_written() {
        let names = "\u{feff}person\r\nvélo ~€\r\n\r\nКот 猫🐈\0".as_bytes();
        let expected = ["person 0.90", "vélo ~€ 0.90", "2 0.90", "Кот □□ 0.90", "4 0.90"];
        (0..).zip(expected).for_each(|(class, text)| assert_eq!(shown(names, class, 0.899), text));
        assert_eq!(shown(b"v\xe9lo \xb0\xff", 0, 17.0), "v□lo □□ 9.99");
        assert_eq!(shown(b"", 1000, -1.0), "1000 0.00");
        assert_eq!(shown(&[b'a'; 99], 0, 1.0), "a".repeat(58) + "… 1.00");
    }
}
