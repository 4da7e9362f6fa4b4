use crate::error::{Error, Result};
use crate::info::PerAxis;

/// How an operator numbers axes. Shapes are always written outermost first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum AxisOrder {
    /// Axis 0 is the outermost, as in NumPy and ONNX.
    #[default]
    OutermostFirst,
    /// Axis 0 is the innermost, as in Arm Compute Library.
    InnermostFirst,
}

impl AxisOrder {
    /// The position of `axis` in a shape. Negative axes count from the other end.
    pub(crate) fn resolve(self, axis: i64, rank: usize) -> Result<usize> {
        let counted = if axis < 0 { axis + rank as i64 } else { axis };
        if !(0..rank as i64).contains(&counted) {
            return Err(Error::Axis { axis, rank });
        }
        Ok(match self {
            Self::OutermostFirst => counted as usize,
            Self::InnermostFirst => rank - 1 - counted as usize,
        })
    }

    /// The positions of `axes`, each once however often it is named.
    pub(crate) fn resolve_all(
        self,
        axes: impl Iterator<Item = i64>,
        rank: usize,
    ) -> Result<PerAxis<usize>> {
        let mut positions = PerAxis::new();
        for axis in axes {
            let axis = self.resolve(axis, rank)?;
            if !positions.contains(&axis) {
                // Never full: they are some of one tensor's.
                let _ = positions.push(axis);
            }
        }
        Ok(positions)
    }
}

/// The position of `axis`, outermost first.
pub fn resolve(axis: impl Into<i64>, rank: usize) -> Result<usize> {
    AxisOrder::OutermostFirst.resolve(axis.into(), rank)
}

/// The positions of `axes`, outermost first, of which none may be named twice.
pub fn distinct(axes: impl IntoIterator<Item: Into<i64>>, rank: usize) -> Result<PerAxis<usize>> {
    let mut positions = PerAxis::new();
    for axis in axes {
        let axis = resolve(axis, rank)?;
        if positions.contains(&axis) || positions.push(axis).is_err() {
            return Err(Error::RepeatedAxis { axis });
        }
    }
    Ok(positions)
}
