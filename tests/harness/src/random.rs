//! Seeded shapes, layouts and data.

use crate::HostTensor;
use clops_core::{DType, Error, Quant, TensorInfo, bf16, f16};
use fastrand::Rng;

/// The source of one case's choices.
pub struct Random {
    /// For any further choice.
    pub rng: Rng,
    /// About the most elements in a tensor.
    pub size: usize,
    /// Whether a case may have data that fails its run.
    pub allows_bad_data: bool,
    /// Whether most layouts and extents line up with 16 bytes. Some kernels need all of them to.
    tidy: bool,
}

impl Random {
    /// The same seed gives the same choices on every target.
    pub fn new(seed: u64, size: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self { tidy: rng.u32(..4) == 0, rng, size, allows_bad_data: false }
    }

    /// A number below `end`.
    pub fn below(&mut self, end: usize) -> usize {
        self.rng.u32(..end.max(1) as u32) as usize
    }

    /// True once in `times`.
    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    /// One of `options`.
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// The numbers below `len`, in any order.
    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..len).collect();
        (1..len).for_each(|last| order.swap(last, self.below(last + 1)));
        order
    }

    /// An extent from 1 to about `most`.
    pub fn extent(&mut self, most: usize) -> usize {
        let extent = 1 + self.below(most);
        if self.tidy && most >= 16 { extent.next_multiple_of(16) } else { extent }
    }

    /// A shape of rank `least_rank` to 8: many small axes, an image, a matrix or long rows.
    pub fn shape(&mut self, least_rank: usize) -> Vec<usize> {
        let side = self.size.isqrt();
        let mut shape = match self.below(6) {
            0 | 1 => {
                let rank = self.below(9);
                let most = (self.size as f64).powf(1.0 / rank.max(2) as f64) as usize + 1;
                (0..rank).map(|_| 1 + self.below(most)).collect()
            }
            2 | 3 => vec![
                1 + self.below(3),
                self.extent(self.size / 8),
                self.pick(&[1, 2, 3, 3, 3, 4, 5, 6, 8]),
            ],
            4 => vec![1 + self.below(2), self.extent(side), self.extent(side)],
            _ => vec![1 + self.below(4), self.extent(self.size / 4)],
        };
        while shape.len() < least_rank {
            shape.insert(0, 1 + self.below(2));
        }
        if !shape.is_empty() && self.one_in(24) {
            let axis = self.below(shape.len());
            shape[axis] = 0;
        }
        shape
    }

    /// A dense tensor, with any quantisation that its type allows.
    pub fn info(&mut self, dtype: DType, shape: &[usize]) -> Result<TensorInfo, Error> {
        let info = TensorInfo::new(dtype, shape)?;
        if !dtype.is_quantized() {
            return Ok(info);
        }
        let scale =
            if self.rng.bool() { self.pick(&[0.25, 0.5, 1.0, 2.0]) } else { 0.01 + self.rng.f32() };
        info.with_quant(Quant::new(
            scale,
            self.rng.i32(0..256) - if dtype.is_signed() { 128 } else { 0 },
        )?)
    }

    /// `info` as it is, or offset, padded, stepped, permuted or flipped. An input may repeat elements.
    pub fn layout(&mut self, info: &TensorInfo, is_input: bool) -> Result<TensorInfo, Error> {
        let (rank, unit) = (info.rank(), if self.tidy { 16 } else { 1 });
        let wildness = self.pick(&[0, 0, 0, 1, 1, 2, 2, 3]);
        let order = if wildness == 3 || self.one_in(8) {
            self.permutation(rank)
        } else {
            (0..rank).collect()
        };
        let mut offset = if wildness > 0 { unit * self.below(40 / unit) } else { 0 };
        let (mut strides, mut stride) = (vec![0; rank], 1);
        for (depth, &axis) in order.iter().rev().enumerate() {
            let extent = info.shape()[axis].max(1);
            if wildness >= 2
                && self.one_in(if depth == 0 { 8 } else { 3 })
                && stride * extent < 4 * self.size
            {
                stride +=
                    if stride < 8 { 1 + self.below(3) } else { unit * self.below(20 / unit + 1) };
            }
            strides[axis] = stride as isize;
            if wildness == 3 && self.one_in(3) {
                offset += (extent - 1) * stride;
                strides[axis] *= if is_input && self.one_in(3) { 0 } else { -1 };
            }
            stride *= extent;
        }
        info.with_layout(&strides, offset)
    }

    /// A buffer of random bits that holds `info`, and `spare` elements more.
    pub fn bits(&mut self, info: &TensorInfo, spare: usize) -> HostTensor {
        let mut bytes = vec![0; info.buffer_bytes() + spare * info.dtype().size()];
        self.rng.fill(&mut bytes);
        HostTensor { info: info.clone(), bytes }
    }

    /// An input like `info`, in any layout.
    pub fn input(&mut self, info: &TensorInfo) -> Result<HostTensor, Error> {
        let layout = self.layout(info, true)?;
        Ok(self.bits(&layout, 0))
    }

    /// An output like `info`, in any layout, with guard bytes after it.
    pub fn output(&mut self, info: &TensorInfo) -> Result<HostTensor, Error> {
        let layout = self.layout(info, false)?;
        Ok(self.bits(&layout, 48))
    }

    /// Overwrites the floats in a buffer. `None` leaves an element's bits as they are.
    pub fn overwrite(
        &mut self,
        tensor: &mut HostTensor,
        mut value: impl FnMut(&mut Self) -> Option<f64>,
    ) {
        let dtype = tensor.info.dtype();
        for cell in tensor.bytes.chunks_exact_mut(dtype.size()) {
            let Some(x) = value(self) else { continue };
            match dtype {
                DType::F16 => cell.copy_from_slice(&f16::from_f32(x as f32).to_ne_bytes()),
                DType::BF16 => cell.copy_from_slice(&bf16::from_f32(x as f32).to_ne_bytes()),
                DType::F32 => cell.copy_from_slice(&(x as f32).to_ne_bytes()),
                DType::F64 => cell.copy_from_slice(&x.to_ne_bytes()),
                _ => {}
            }
        }
    }

    /// Like [`bits`](Self::bits), but its floats lie evenly from -10 to 10.
    pub fn moderate(&mut self, info: &TensorInfo, spare: usize) -> HostTensor {
        let mut tensor = self.bits(info, spare);
        self.overwrite(&mut tensor, |random| Some(random.rng.f64() * 20.0 - 10.0));
        tensor
    }

    /// An input like `info` for arithmetic: its floats are never subnormal, and its integers are often
    /// small or extreme.
    pub fn numbers(&mut self, info: &TensorInfo) -> Result<HostTensor, Error> {
        let (mut tensor, size) = (self.input(info)?, info.dtype().size());
        for cell in tensor.bytes.chunks_exact_mut(size) {
            let bits = match self.below(8) {
                0 => 1 << (8 * size - 1),
                1..5 => self.below(7) as i64 - 3,
                _ => continue,
            };
            cell.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        self.overwrite(&mut tensor, |random| {
            let usual = random.rng.f64() * 8.0 - 4.0;
            random
                .awkward_float()
                .filter(|x| *x == 0.0 || x.is_nan() || x.abs() > 1e-9)
                .or(Some(usual))
        });
        Ok(tensor)
    }

    /// A shape that broadcasts to `shape`: mostly itself.
    pub fn narrower(&mut self, shape: &[usize]) -> Vec<usize> {
        if self.rng.bool() {
            return shape.to_vec();
        }
        let kept = &shape[self.below(shape.len() + 1)..];
        kept.iter().map(|&extent| if self.one_in(3) { 1 } else { extent }).collect()
    }

    /// Mostly numbers of any size near the whole ones, with ties, zeros, infinities and subnormals.
    pub fn awkward_float(&mut self) -> Option<f64> {
        let magnitude = match self.below(8) {
            0 => return None,
            1 => self.pick(&[0.0, 0.5, 1.0, f64::INFINITY, f64::NAN, 1e-7, 1e-40, 1e-310]),
            2 | 3 => self.below(600) as f64 / 2.0,
            4 => (self.rng.u64(..) >> self.below(64)) as f64 + 0.5,
            _ => self.rng.f64() * 2f64.powi(self.below(36) as i32 - 2),
        };
        Some(if self.rng.bool() { magnitude } else { -magnitude })
    }
}
