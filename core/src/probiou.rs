//! Compares turned boxes by ProbIoU, in arithmetic that every backend rounds alike. cl/turned.cl repeats it.
//!
//! A box stands for the Gaussian with its centre and covariance. ProbIoU is `1 - sqrt(1 - c)`, where `c` is the
//! Bhattacharyya coefficient of two of those. So it is above `iou` where `c` is above `iou * (2 - iou)`.

use crate::exponential::Exponential;
use crate::transcendental::{cos, log, sin};
use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Gaussian {
    pub centre: [f32; 2],
    /// These and the covariance are 12 times the true ones.
    pub variances: [f32; 2],
    covariance: f32,
    /// The box's, or 0 if a size is negative.
    area: f32,
}

impl Gaussian {
    /// Of a box that is turned about its centre.
    pub fn new([x1, y1, x2, y2]: [f32; 4], angle: f32) -> Self {
        let (width, height, sin, cos) = (x2 - x1, y2 - y1, sin(angle), cos(angle));
        let (along, across) = (width * width, height * height);
        Self {
            centre: [(x1 + x2) * 0.5, (y1 + y2) * 0.5],
            variances: [
                along * (cos * cos) + across * (sin * sin),
                along * (sin * sin) + across * (cos * cos),
            ],
            covariance: (along - across) * (cos * sin),
            area: if width > 0.0 && height > 0.0 { width * height } else { 0.0 },
        }
    }
}

/// A threshold of ProbIoU.
#[derive(Clone, Copy, Debug)]
pub struct ProbIou {
    /// The square of the coefficient at the threshold.
    pub least: f32,
    /// To pass it, the squared distance on each axis must be below this times the sum of the variances.
    pub reach: f32,
}

impl ProbIou {
    /// `iou` is from 0 to 1.
    pub fn new(iou: f32) -> Self {
        // Any two Gaussians overlap a little, so even a threshold of 0 needs a floor.
        let coefficient = (iou * (2.0 - iou)).max(1e-6);
        Self { least: coefficient * coefficient, reach: log(coefficient) / -3.0 }
    }

    #[inline(always)]
    pub(crate) fn is_passed(self, a: &Gaussian, b: &Gaussian) -> bool {
        let [x, y] = [0, 1].map(|axis| a.centre[axis] - b.centre[axis]);
        let [xx, yy] = [0, 1].map(|axis| a.variances[axis] + b.variances[axis]);
        let xy = a.covariance + b.covariance;
        let determinant = xx * yy - xy * xy;
        x * x < self.reach * xx && y * y < self.reach * yy && determinant > 0.0 && {
            let apart = xx * (y * y) + yy * (x * x) - 2.0 * xy * (x * y);
            let decay = (-6.0 * apart / determinant).exponential();
            4.0 * (a.area * b.area) * decay > self.least * determinant
        }
    }
}
