//! Keeps each box that overlaps no better one too much.

use super::best::{Entry, ranking_scratch_len, spare_len};
use super::boxes::Overlap;
use super::index::{INDEX_WORDS, Index, SAMPLES};
use crate::plan::{Form, Nms};
use crate::probiou::Gaussian;
use bytemuck::Zeroable;

/// Among so few rivals or candidates, choosing a grid would take longer than it saves.
const FEW: usize = 24;

/// So many candidates are read at a time.
const BATCH: usize = 16;

/// The group of a rival that overlaps nothing.
const NO_GROUP: u32 = u32::MAX;

/// How many of so many candidates may suppress others.
fn rivals(form: Form, candidates: usize, most_kept: usize) -> usize {
    if form == Form::Turned { candidates } else { most_kept.min(candidates) }
}

/// The words that it takes to suppress among the best `candidates` of `len` boxes.
pub(crate) fn nms_scratch_len(
    form: Form,
    candidates: usize,
    len: usize,
    most_kept: usize,
) -> usize {
    let shape = if form == Form::Turned { size_of::<Gaussian>() } else { size_of::<[f32; 4]>() };
    // Each rival also has a group, and in a mean a weight.
    let words = INDEX_WORDS + 1 + usize::from(matches!(form, Form::Weighted(_)));
    let bytes = rivals(form, candidates, most_kept) * (shape + words * size_of::<u32>());
    let after = bytes.div_ceil(size_of::<usize>()).max(spare_len(candidates));
    ranking_scratch_len(candidates, len) + after
}

/// What becomes of a candidate, and in which row.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    Kept(usize),
    Merged(usize),
}

/// Visits the candidates that it keeps or merges, with their classes. Returns how many came before it was full.
#[inline(never)]
pub(super) fn sift<O: Overlap>(
    (nms, overlap): (&Nms, O),
    candidates: &[Entry],
    words: &mut [u32],
    read: &impl Fn(&[Entry], &mut [O::Shape]),
    class_of: impl Fn(&Entry) -> u32,
    mut visit: impl FnMut(&Entry, u32, &O::Shape, Fate),
) -> usize {
    if nms.most_kept == 0 || candidates.is_empty() {
        return 0;
    }
    let (tests, merges) = (nms.suppresses(), nms.form.merges());
    let room = if tests { rivals(nms.form, candidates.len(), nms.most_kept) } else { 0 };
    let (shapes, words) = words.split_at_mut(room * size_of::<O::Shape>() / size_of::<u32>());
    let shapes: &mut [O::Shape] = bytemuck::cast_slice_mut(shapes);
    let (groups, words) = words.split_at_mut(room);
    let parts = candidates.chunks(candidates.len().div_ceil(SAMPLES));
    let samples = parts.take(if room > FEW { SAMPLES } else { 0 });
    let mut batch = [O::Shape::zeroed(); BATCH];
    let reach_of = |entry: &Entry| {
        let shape = &mut [O::Shape::zeroed()];
        read(&[*entry], shape);
        let (reach, can_overlap) = overlap.reach(&shape[0]);
        can_overlap.then_some(reach)
    };
    let mut index = Index::new(words, room, samples.filter_map(|it| it.iter().find_map(reach_of)));

    let (mut cells, mut can_overlap) = ([[0; 4]; BATCH], [false; BATCH]);
    let (mut kept, mut listed, mut looked_at) = (0, 0, candidates.len());
    let is_turned = nms.form == Form::Turned;
    for (entries, start) in candidates.chunks(BATCH).zip((0..).step_by(BATCH)) {
        read(entries, &mut batch[..entries.len()]);
        for at in 0..entries.len() {
            let (reach, can) = overlap.reach(&batch[at]);
            (cells[at], can_overlap[at]) = (index.cells(reach), can & tests);
        }
        for (at, (entry, shape)) in entries.iter().zip(&batch).enumerate() {
            let (class, mut first) = (class_of(entry), usize::MAX);
            let group = if nms.is_across_classes { 0 } else { class };
            let is_settled = can_overlap[at]
                && index.any(group, cells[at], |rival| {
                    let suppresses =
                        groups[rival] == group && overlap.is_too_much(&shapes[rival], shape);
                    first = if suppresses { first.min(rival) } else { first };
                    // To merge, it takes the best of them.
                    suppresses && !merges
                });
            if is_settled && !is_turned {
                continue;
            }
            let is_kept = first == usize::MAX && kept < nms.most_kept;
            if tests && (is_kept || is_turned) {
                (shapes[listed], groups[listed]) =
                    (*shape, if can_overlap[at] { group } else { NO_GROUP });
                if can_overlap[at] {
                    index.insert(listed, group, cells[at]);
                }
                listed += 1;
            }
            if is_kept {
                visit(entry, class, shape, Fate::Kept(kept));
                kept += 1;
                if kept == nms.most_kept {
                    looked_at = start + at + 1;
                    if !merges {
                        return looked_at;
                    }
                }
            } else if merges && first != usize::MAX {
                visit(entry, class, shape, Fate::Merged(first));
            }
        }
    }
    looked_at
}
