//! The order in which the selecting operators put elements, as their references see it.

use crate::conversion::Value;
use core::cmp::Ordering;

impl Value {
    pub fn is_nan(self) -> bool {
        self.to_f64().is_nan()
    }

    /// -0 ties with +0. NaNs tie with each other, and are above everything else.
    pub fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(&b),
            (a, b) => a.to_f64().partial_cmp(&b.to_f64()).unwrap_or(a.is_nan().cmp(&b.is_nan())),
        }
    }
}

/// The positions below `len` that have a value, from the first by `order` to the last. Ties go to
/// the lower position.
pub(crate) fn in_order(
    len: usize,
    value: impl Fn(usize) -> Option<Value>,
    order: impl Fn(Value, Value) -> Ordering,
) -> impl Iterator<Item = usize> {
    let mut previous = None;
    core::iter::from_fn(move || {
        let order = |a: &(Value, usize), b: &(Value, usize)| order(a.0, b.0).then(a.1.cmp(&b.1));
        let all = (0..len).filter_map(|position| Some((value(position)?, position)));
        let next =
            all.filter(|it| previous.is_none_or(|it_follows| order(&it_follows, it).is_lt()));
        Some(previous.insert(next.min_by(order)?).1)
    })
}
