//! Runs a decoder on the CPU, into memory of its own.

use super::build::Decoder;
use crate::error::{Result, zeros};
use crate::{OnCpu, OneThread, Threads};
use alloc::vec::Vec;
use clops_core::run::PerOutput;
use clops_core::{View, ViewMut};

/// A decoder with its memory, ready to run on the CPU any number of times.
#[derive(Debug)]
pub struct DecoderOnCpu<T = OneThread> {
    ready: OnCpu<T>,
    decoder: Decoder,
    /// For each output. All have elements of 4 bytes.
    words: Vec<Vec<u32>>,
}

/// What a run found in one picture.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    words: &'a [Vec<u32>],
    picture: usize,
}

impl Decoder {
    /// Reserves the memory for runs on the thread that starts them.
    pub fn on_cpu(&self) -> Result<DecoderOnCpu> {
        self.on_threads(OneThread)
    }

    /// Reserves the memory for runs on `threads`.
    pub fn on_threads<T: Threads>(&self, threads: T) -> Result<DecoderOnCpu<T>> {
        let words = self
            .pipeline()
            .outputs()
            .iter()
            .map(|info| zeros(info.len()))
            .collect::<Result<_>>()?;
        Ok(DecoderOnCpu {
            ready: self.pipeline().on_threads(threads)?,
            decoder: self.clone(),
            words,
        })
    }
}

impl<T: Threads> DecoderOnCpu<T> {
    /// Decodes the model's `outputs`, and gives what its first picture has. It allocates nothing.
    pub fn run(&mut self, outputs: &[View]) -> Result<Found<'_>> {
        let results = self.decoder.pipeline().outputs().iter().zip(&mut self.words);
        let mut results: PerOutput<_> = results
            .map(|(info, words)| ViewMut::from_bytes(info, bytemuck::cast_slice_mut(words)))
            .collect();
        self.ready.run(outputs, &mut results)?;
        drop(results);
        Ok(Found { words: &self.words, picture: 0 })
    }
}

impl<'a> Found<'a> {
    /// Each has x1, y1, x2, y2, score and class. The best is first.
    pub fn rows(&self) -> &'a [[f32; 6]] {
        self.in_use(0).as_chunks().0
    }

    /// The keypoints, angle or coefficients of each row, one after another. It is empty if the head has none.
    pub fn extras(&self) -> &'a [f32] {
        self.in_use(3)
    }

    /// How many candidates were not looked at, because all the rows were in use.
    pub fn left_out(&self) -> usize {
        self.words[2][self.picture] as usize
    }

    /// What each picture of a batch has.
    pub fn pictures(&self) -> impl Iterator<Item = Self> + use<'a> {
        let words = self.words;
        (0..words[1].len()).map(move |picture| Self { words, picture })
    }

    fn in_use(&self, output: usize) -> &'a [f32] {
        let Some(words) = self.words.get(output) else { return &[] };
        let (pictures, rows) = (self.words[1].len(), self.words[0].len() / 6);
        let (start, count) =
            (self.picture * (words.len() / pictures), self.words[1][self.picture] as usize);
        bytemuck::cast_slice(&words[start..][..count * (words.len() / rows)])
    }
}
