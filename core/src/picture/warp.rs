//! Where a warp reads a frame, and how it weighs the four pixels there. cl/warp.cl repeats it.

named! {
    /// What a warp reads outside the frame.
    #[derive(Default)]
    pub enum Border {
        /// The fill, which blends with the frame at its edge.
        #[default]
        Fill = "fill",
        /// The nearest pixel of the frame.
        Edge = "edge",
    }
}

/// The bits that a position keeps after its point, across and down.
pub(crate) const FRACTIONS: [u32; 2] = [8, 9];

/// Takes the pixels of an output to positions in a frame.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub rows: [[f32; 3]; 3],
    /// Otherwise the last row is not used.
    pub is_perspective: bool,
}

impl Matrix {
    /// `number` reads a row and a column.
    pub fn new(is_perspective: bool, number: impl Fn(usize, usize) -> f32) -> Self {
        let row = |row| {
            if row < 2 || is_perspective { [0, 1, 2].map(|it| number(row, it)) } else { [0.0; 3] }
        };
        Self { rows: [0, 1, 2].map(row), is_perspective }
    }

    /// What a row of the matrix gives at the start of the output's row `y`.
    #[inline(always)]
    pub fn start(&self, row: usize, y: f32) -> f32 {
        self.rows[row][1] * y + self.rows[row][2]
    }

    #[inline(always)]
    pub fn product(&self, row: usize, [x, y]: [f32; 2]) -> f32 {
        self.rows[row][0] * x + self.start(row, y)
    }

    /// Any other counts as zero or as infinite, so that it does not matter whether a device has subnormals.
    #[inline(always)]
    pub fn is_denominator(number: f32) -> bool {
        const MOST: f32 = (1u64 << 60) as f32;
        (1.0 / MOST..=MOST).contains(&number.abs())
    }

    #[inline]
    pub fn apply(&self, point: [f32; 2]) -> [f32; 2] {
        let factor = match self.product(2, point) {
            _ if !self.is_perspective => 1.0,
            denominator if Self::is_denominator(denominator) => 1.0 / denominator,
            _ => f32::NAN,
        };
        [0, 1].map(|row| self.product(row, point) * factor)
    }

    /// The upright box around the corners of one.
    pub fn around(&self, [x1, y1, x2, y2]: [f32; 4]) -> [f32; 4] {
        let [x, y] = self.apply([x1, y1]);
        [[x2, y1], [x2, y2], [x1, y2]].into_iter().fold([x, y, x, y], |old, corner| {
            let new = self.apply(corner);
            let is_beyond =
                |it: usize| if it < 2 { new[it] < old[it] } else { new[it - 2] > old[it] };
            [0, 1, 2, 3].map(|it| if is_beyond(it) { new[it % 2] } else { old[it] })
        })
    }
}

/// How positions become levels.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "only clops names it")]
pub struct Sampler {
    /// Its width and height.
    pub frame: [usize; 2],
    pub is_nearest: bool,
    pub border: Border,
}

impl Sampler {
    /// The levels at a `position`, from those of the frame's pixels.
    #[inline]
    pub(crate) fn levels(
        &self,
        position: [f32; 2],
        fill: [u8; 3],
        pixel: impl Fn([usize; 2]) -> [u8; 3],
    ) -> [u8; 3] {
        let is_near =
            |axis: usize| position[axis] > -1.0 && position[axis] < self.frame[axis] as f32;
        let place = |axis: usize| {
            let held = match self.border {
                Border::Fill => Some(position[axis]).filter(|_| is_near(axis)),
                Border::Edge => Some(position[axis])
                    .filter(|it| it.is_finite())
                    .map(|it| it.clamp(0.0, (self.frame[axis] - 1) as f32)),
            }?;
            let whole = if self.is_nearest { libm::roundevenf(held) } else { held };
            Some(libm::roundevenf(whole * (1 << FRACTIONS[axis]) as f32) as i32)
        };
        let (Some(x), Some(y)) = (place(0), place(1)) else { return fill };
        let (right, lower) = (x & 255, y & 511);
        let tap = |column: i32, row: i32| {
            // One that weighs nothing is not read.
            let at =
                [(x >> 8) + column.min(right), (y >> 9) + row.min(lower)].map(|it| it as usize);
            (if at[0] < self.frame[0] && at[1] < self.frame[1] { pixel(at) } else { fill })
                .map(i32::from)
        };
        let [above, below] = [0, 1].map(|row| [tap(0, row), tap(1, row)]);
        [0, 1, 2].map(|channel| {
            let [above, below] =
                [above, below].map(|[a, b]| a[channel] * (256 - right) + b[channel] * right);
            (((above >> 1) + ((((below - above) >> 1) * lower + 256) >> 9) + 64) >> 7) as u8
        })
    }
}
