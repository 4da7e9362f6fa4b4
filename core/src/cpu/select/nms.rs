//! Keeps each box that overlaps no better one too much.

use super::best::{Entry, ranking_scratch_len, spare_len};
use super::boxes::Overlap;
use super::index::{INDEX_WORDS, Index, SAMPLES};
use crate::plan::{Form, Nms};
use crate::probiou::Gaussian;

/// Among so few rivals or candidates, choosing a grid would take longer than it saves.
const FEW: usize = 24;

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
#[inline(always)]
pub(super) fn sift<O: Overlap>(
    (nms, overlap): (&Nms, O),
    candidates: &[Entry],
    words: &mut [u32],
    shape_of: impl Fn(&Entry) -> O::Shape,
    class_of: impl Fn(&Entry) -> u32,
    mut visit: impl FnMut(&Entry, u32, &O::Shape, Fate),
) -> usize {
    let (tests, merges) = (nms.suppresses(), nms.form.merges());
    let room = if tests { rivals(nms.form, candidates.len(), nms.most_kept) } else { 0 };
    let (shapes, words) = words.split_at_mut(room * size_of::<O::Shape>() / size_of::<u32>());
    let shapes: &mut [O::Shape] = bytemuck::cast_slice_mut(shapes);
    let (groups, words) = words.split_at_mut(room);
    let parts = candidates.chunks(candidates.len().div_ceil(SAMPLES).max(1));
    let samples = parts.take(if room > FEW { SAMPLES } else { 0 });
    let reaches = |part: &[Entry]| part.iter().find_map(|entry| overlap.reach(&shape_of(entry)));
    let mut index = Index::new(words, room, samples.filter_map(reaches));

    let (mut kept, mut looked_at) = (0, 0);
    for (place, entry) in candidates.iter().enumerate() {
        let is_full = kept == nms.most_kept;
        if is_full && !merges {
            break;
        }
        looked_at += usize::from(!is_full);
        let (shape, class) = (shape_of(entry), class_of(entry));
        let group = if nms.is_across_classes { 0 } else { class };
        let cells = overlap.reach(&shape).filter(|_| tests).map(|reach| index.cells(reach));
        let mut first = usize::MAX;
        if let Some(cells) = cells {
            index.any(group, cells, |rival| {
                if groups[rival] == group && overlap.is_too_much(&shapes[rival], &shape) {
                    first = first.min(rival);
                    return !merges;
                }
                false
            });
        }
        let is_kept = first == usize::MAX && !is_full;
        if tests && (is_kept || nms.form == Form::Turned) {
            let rival = if nms.form == Form::Turned { place } else { kept };
            (shapes[rival], groups[rival]) = (shape, cells.map_or(NO_GROUP, |_| group));
            cells.into_iter().for_each(|cells| index.insert(rival, group, cells));
        }
        if is_kept || merges && first != usize::MAX {
            visit(
                entry,
                class,
                &shape,
                if is_kept { Fate::Kept(kept) } else { Fate::Merged(first) },
            );
            kept += usize::from(is_kept);
        }
    }
    looked_at
}
