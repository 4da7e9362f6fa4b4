//! The neighbours of the standard workloads, to find cliffs.

use super::maker::{Slots, Workload, concat, list, scatter, unary};
use clops_core::DType::{self, *};
use clops_core::Reduction::*;
use clops_core::*;

/// The size of each movement: well past any cache.
const BYTES: usize = 192 << 20;

fn pixels(all: &mut Vec<Workload>) {
    let kinds = [
        (U8, 1),
        (U8, 2),
        (U8, 3),
        (U8, 4),
        (U8, 5),
        (U16, 3),
        (U8, 7),
        (F16, 4),
        (F32, 3),
        (F32, 5),
        (U8, 33),
    ];
    for (dtype, channels) in kinds {
        for (verb, axis, width) in [("mirror", 1, 1920), ("mirror", 1, 1279), ("swap", 2, 1279)] {
            let shape = [BYTES / (width * channels * dtype.size()), width, channels];
            if axis == 1 || channels > 1 {
                let name = format!("sweep-move-{verb}-{dtype}x{channels}-w{width}");
                all.push(unary(name, dtype, &shape, move |x| Reverse::new(x, &[axis])));
            }
        }
    }
}

fn rows(all: &mut Vec<Workload>) {
    for (dtype, width) in
        [(U8, 17), (U8, 45), (U8, 100), (U8, 1001), (F16, 77), (F32, 9), (F32, 33)]
    {
        let shape = [BYTES / (width * dtype.size()), width];
        let name = format!("sweep-move-rows-{dtype}-w{width}");
        all.push(unary(name, dtype, &shape, |x| Reverse::new(x, &[0])));
    }
}

fn padded(all: &mut Vec<Workload>) {
    let view = |info: &TensorInfo, pitch: isize| info.with_layout(&[pitch, 3, 1], 3);
    for (verb, axis) in [("mirror", 1), ("swap", 2)] {
        let (name, shape) = (format!("sweep-move-padded-{verb}"), [BYTES / 4098, 1366, 3]);
        all.push(unary(name, U8, &shape, move |x| Reverse::new(&view(x, 4160)?, &[axis])));
    }
    for dtype in [F16, BF16, F32, F64] {
        let name = format!("sweep-move-padded-floor-{dtype}");
        let shape = [BYTES / 999 / dtype.size(), 333, 3];
        all.push(unary(name, dtype, &shape, move |x| Floor::new(&view(x, 1024)?)));
    }
}

fn joins(all: &mut Vec<Workload>) {
    let narrow = [U8, F16, F32].into_iter().flat_map(|dtype| {
        [&[1; 2][..], &[1; 3], &[1; 4], &[3, 1], &[3, 3]].map(|widths| (dtype, widths))
    });
    let wide: [(DType, &[usize]); 4] = [
        (U8, &[61, 64, 67, 33]),
        (F16, &[61, 64, 67, 33]),
        (U8, &[4, 1, 80]),
        (F32, &[7, 9, 5, 11]),
    ];
    for (dtype, widths) in narrow.chain(wide) {
        let outer = [BYTES / (widths.iter().sum::<usize>() * dtype.size()) + 1];
        let name = format!("sweep-move-concat-{dtype}-{}", list(widths, "+"));
        all.push(concat(&name, dtype, &outer, widths));
    }
}

fn transposes(all: &mut Vec<Workload>) {
    let shapes = [
        (4096, 4096),
        (4095, 4097),
        (64, 3136),
        (3136, 64),
        (255, 169),
        (3, 409_600),
        (409_600, 3),
        (89_401, 3),
        (16_384, 6),
    ];
    for dtype in [U8, F16, F32] {
        for (rows, columns) in shapes {
            let shape = [BYTES / (rows * columns * dtype.size()), rows, columns];
            let name = format!("sweep-move-transpose-{dtype}-{rows}x{columns}");
            all.push(unary(name, dtype, &shape, |x| Transpose::new(x, &[0, 2, 1])));
        }
    }
}

fn scatters(all: &mut Vec<Workload>) {
    for slots in [Slots::Uniform, Slots::Skewed, Slots::One] {
        for (dtype, reduction) in
            [(F32, Update), (F32, Add), (F32, Max), (F16, Add), (I32, Add), (U8, Max)]
        {
            let name = format!("sweep-scatter-{dtype}-{reduction}-{slots:?}");
            all.push(scatter(&name, (dtype, [1 << 22, 1]), (1 << 20, 1, slots), reduction));
        }
        for dtype in [F32, F16] {
            let name = format!("sweep-scatter-rows-{dtype}-{slots:?}");
            all.push(scatter(&name, (dtype, [50_000, 256]), (1 << 18, 1, slots), Add));
        }
    }
    for count in [100_000, 1_000_000, 10_000_000] {
        for reduction in [Update, Add] {
            let name = format!("sweep-scale-{reduction}-{count}");
            all.push(scatter(&name, (F32, [1 << 24, 1]), (count, 1, Slots::Uniform), reduction));
        }
    }
}

/// The neighbours of the standard workloads.
pub fn all() -> Vec<Workload> {
    let mut all = Vec::new();
    [pixels, rows, padded, joins, transposes, scatters].iter().for_each(|add| add(&mut all));
    for rows in [800, 8000, 80_000] {
        let name = format!("sweep-scale-mirror-{rows}");
        all.push(unary(name, U8, &[rows, 3840, 3], |x| Reverse::new(x, &[1])));
    }
    all
}
