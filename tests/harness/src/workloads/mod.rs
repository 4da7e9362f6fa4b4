//! What `clops bench` times.

mod chains;
mod frames;
mod layouts;
mod maker;
mod masks;
mod selecting;
mod standard;
mod sweep;
mod tails;
mod views;

pub use chains::math;
pub use layouts::{FAMILY as LAYOUT, all as layouts};
pub use maker::{Work, Workload};
pub use selecting::neighbours as selecting;
pub use standard::all as standard;
pub use sweep::all as sweep;
pub use tails::{YOLOV8_TAIL, yolov8_detector, yolov8_tail};
pub use views::all as views;
