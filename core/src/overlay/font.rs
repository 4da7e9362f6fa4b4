//! Spleen's letters of 8 by 16 pixels, which are sorted as this crate is compiled.
#![allow(missing_docs)]

use spleen_font::FONT_8X16 as FILE;

pub const GLYPH_ROWS: usize = 16;

/// The first letter, and those that follow it with no gap.
const ASCII: core::ops::Range<u32> = 0x20..0x7f;

#[derive(Clone, Copy, Debug)]
pub struct Glyph {
    pub code: u16,
    /// The highest bit of each is its leftmost pixel.
    pub rows: [u8; GLYPH_ROWS],
}

/// The file is PSF 1: a header, 512 glyphs, and then each one's codes, which end with 0xffff.
const HEADER: usize = 4;
const CODES: usize = HEADER + 512 * GLYPH_ROWS;
const _: () = assert!(matches!(FILE, [0x36, 0x04, 3, 16, ..]));

/// The glyph for each code up to that of the euro, or 0xffff. Drawn borders and the like follow those.
static BY_CODE: [u16; 0x20ad] = {
    let (mut glyphs, mut glyph, mut at) = ([u16::MAX; _], 0, CODES);
    while at < FILE.len() {
        match u16::from_le_bytes([FILE[at], FILE[at + 1]]) as usize {
            0xffff => glyph += 1,
            code if code >= ASCII.start as usize && code < glyphs.len() => glyphs[code] = glyph,
            _ => {}
        }
        at += 2;
    }
    glyphs
};

const KNOWN: usize = {
    let (mut count, mut code) = (0, 0);
    while code < BY_CODE.len() {
        count += (BY_CODE[code] != u16::MAX) as usize;
        code += 1;
    }
    count
};

/// In the order of their codes. The last is a box, for every other letter.
pub static GLYPHS: [Glyph; KNOWN + 1] = {
    let rows = [0, 0, 0x7e, 0x42, 0x42, 0x42, 0x42, 0x42, 0x42, 0x42, 0x42, 0x7e, 0, 0, 0, 0];
    let (mut glyphs, mut count, mut code) = ([Glyph { code: u16::MAX, rows }; _], 0, 0);
    while code < BY_CODE.len() {
        if BY_CODE[code] != u16::MAX {
            let rest = FILE.split_at(HEADER + BY_CODE[code] as usize * GLYPH_ROWS).1;
            glyphs[count] = Glyph { code: code as u16, rows: *rest.first_chunk().unwrap() };
            count += 1;
        }
        code += 1;
    }
    glyphs
};

/// Its place in [`GLYPHS`].
pub(crate) fn glyph_of(code: u32) -> u16 {
    if ASCII.contains(&code) {
        return (code - ASCII.start) as u16;
    }
    GLYPHS.binary_search_by_key(&code, |it| it.code.into()).unwrap_or(KNOWN) as u16
}
