//! Checks what can be checked of C's pointers and numbers. `name` is what an error calls the argument.
//!
//! For each function here, a pointer that is not null must point at as many values as are asked for.

use crate::failure::{Failure, Result, clops_status};
use crate::last_error::status;
use core::ops::Deref;

pub const MAX_RANK: usize = 8;

pub fn check<T>(name: &'static str, pointer: *const T) -> Result {
    match pointer {
        _ if pointer.is_null() => Err(Failure::Null(name)),
        _ if pointer.is_aligned() => Ok(()),
        _ => Err(Failure::Misaligned { name, alignment: align_of::<T>() }),
    }
}

pub fn check_count(name: &'static str, found: usize, limit: usize) -> Result {
    if found <= limit { Ok(()) } else { Err(Failure::TooMany { name, found, limit }) }
}

pub fn check_reserved(name: &'static str, reserved: &[u32]) -> Result {
    if reserved.iter().all(|&word| word == 0) { Ok(()) } else { Err(Failure::Reserved(name)) }
}

pub fn number<T: TryFrom<i64>>(name: &'static str, found: i64) -> Result<T> {
    T::try_from(found).or(Err(Failure::Number { name, found }))
}

pub unsafe fn one<'a, T>(name: &'static str, pointer: *const T) -> Result<&'a T> {
    check(name, pointer).map(|()| &*pointer)
}

pub unsafe fn one_mut<'a, T>(name: &'static str, pointer: *mut T) -> Result<&'a mut T> {
    check(name, pointer).map(|()| &mut *pointer)
}

pub unsafe fn optional<'a, T>(name: &'static str, pointer: *const T) -> Result<Option<&'a T>> {
    (!pointer.is_null()).then(|| one(name, pointer)).transpose()
}

fn check_many<T>(name: &'static str, pointer: *const T, count: usize) -> Result {
    check_count(name, count, isize::MAX as usize / size_of::<T>()).and(check(name, pointer))
}

pub unsafe fn many<'a, T>(name: &'static str, pointer: *const T, count: usize) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ => check_many(name, pointer, count).map(|()| core::slice::from_raw_parts(pointer, count)),
    }
}

pub unsafe fn many_mut<'a, T>(
    name: &'static str,
    pointer: *mut T,
    count: usize,
) -> Result<&'a mut [T]> {
    match count {
        0 => Ok(&mut []),
        _ => check_many(name, pointer, count)
            .map(|()| core::slice::from_raw_parts_mut(pointer, count)),
    }
}

/// Writes a result that the caller may not want.
pub unsafe fn offer<T>(name: &'static str, place: *mut T, value: T) -> Result {
    if place.is_null() { Ok(()) } else { check(name, place).map(|()| place.write(value)) }
}

/// Runs a function's body, and writes what that gives to `place`.
pub unsafe fn giving<T>(
    name: &'static str,
    place: *mut T,
    body: impl FnOnce() -> Result<T>,
) -> clops_status {
    status(|| check(name, place).and_then(|()| body()).map(|value| place.write(value)))
}

/// The same, where all zeros stand for nothing, which a failure leaves.
pub unsafe fn making<T>(
    name: &'static str,
    place: *mut T,
    body: impl FnOnce() -> Result<T>,
) -> clops_status {
    giving(name, place, || body().inspect_err(|_| place.write_bytes(0, 1)))
}

/// At most one value for each axis, with nothing to drop.
#[derive(Clone, Copy)]
pub struct PerAxis<T>([T; MAX_RANK], usize);

impl<T> Deref for PerAxis<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0[..self.1]
    }
}

impl<T: Copy + Default> PerAxis<T> {
    pub unsafe fn read<C: Copy>(
        name: &'static str,
        pointer: *const C,
        count: usize,
        convert: impl Fn(C) -> Result<T>,
    ) -> Result<Self> {
        check_count(name, count, MAX_RANK)?;
        let mut values = [T::default(); MAX_RANK];
        for (value, &found) in values.iter_mut().zip(many(name, pointer, count)?) {
            *value = convert(found)?;
        }
        Ok(Self(values, count))
    }
}

pub unsafe fn axes(axes: *const i32, count: usize) -> Result<PerAxis<i32>> {
    PerAxis::read("axes", axes, count, Ok)
}

pub unsafe fn shape(shape: *const i64, rank: usize) -> Result<PerAxis<usize>> {
    PerAxis::read("extents", shape, rank, |extent| number("an extent", extent))
}
