use crate::plan::Form;

/// The settings of a [`Detect`](crate::Detect).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DetectOptions {
    pub(super) score: f32,
    pub(super) iou: f32,
    pub(super) most: usize,
    pub(super) candidates: Option<usize>,
    pub(super) classes: Option<usize>,
    pub(super) size: [usize; 2],
    pub(super) has_corners: bool,
    pub(super) is_across_classes: bool,
    pub(super) is_multi_label: bool,
    pub(super) form: Form,
}

impl Default for DetectOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl DetectOptions {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            score: 0.25,
            iou: 0.45,
            most: 300,
            candidates: None,
            classes: None,
            size: [1; 2],
            has_corners: false,
            is_across_classes: false,
            is_multi_label: false,
            form: Form::Plain,
        }
    }

    /// An anchor is a candidate if its best score is above this, by default 0.25.
    #[must_use]
    pub const fn score(self, score: f32) -> Self {
        Self { score, ..self }
    }

    /// A candidate goes if its intersection over its union with a kept box of its class is above
    /// this. It is from 0 to 1, and by default 0.45. At 1, no boxes are compared.
    #[must_use]
    pub const fn iou(self, iou: f32) -> Self {
        Self { iou, ..self }
    }

    /// How many rows the output has, by default 300.
    #[must_use]
    pub const fn most(self, most: usize) -> Self {
        Self { most, ..self }
    }

    /// How many of the best candidates are looked at, up to 2^20. By default all are, or 30,000 with
    /// [`multi_label`](Self::multi_label).
    #[must_use]
    pub const fn candidates(self, candidates: usize) -> Self {
        Self { candidates: Some(candidates), ..self }
    }

    /// How many rows after the box are scores. By default all are, but for an angle or extras. Any others hold
    /// padding, or keypoints or mask coefficients, which a gather by the anchors fetches.
    #[must_use]
    pub const fn classes(self, classes: usize) -> Self {
        Self { classes: Some(classes), ..self }
    }

    /// The size of the model's input, which makes the rows pixels even if the head's boxes go from 0 to 1, as
    /// those of 8-bit exports do. Such a box has no corner beyond ±2.
    #[must_use]
    pub const fn size(self, width: usize, height: usize) -> Self {
        Self { size: [width, height], ..self }
    }

    /// A box is x1, y1, x2, y2, and overlaps nothing if that makes a size negative. By default it is a centre and a size.
    #[must_use]
    pub const fn corners(self) -> Self {
        Self { has_corners: true, ..self }
    }

    /// A box suppresses those of any class.
    #[must_use]
    pub const fn across_classes(self) -> Self {
        Self { is_across_classes: true, ..self }
    }

    /// Each score above the threshold is a candidate, so an anchor may have several rows. Ties go to the lower
    /// anchor, and then the lower class. A NaN drops only its own class.
    #[must_use]
    pub const fn multi_label(self) -> Self {
        Self { is_multi_label: true, ..self }
    }

    /// The row after the classes is each box's angle in radians. Boxes are compared by ProbIoU, and one falls to any
    /// better one, kept or not. The rows hold the boxes unturned, and a gather by the anchors fetches their angles.
    ///
    /// Of this, `weighted` and `joined`, the last one counts.
    #[must_use]
    pub const fn turned(self) -> Self {
        Self { form: Form::Turned, ..self }
    }

    /// Each kept box becomes the mean, weighted by score, of itself and all that it is the first to suppress, as in
    /// BlazeFace. Its score stays. So many `extras`, the rows after the classes, are averaged alike and follow the
    /// class in each row. `size` leaves those as they are.
    #[must_use]
    pub const fn weighted(self, extras: usize) -> Self {
        Self { form: Form::Weighted(extras), ..self }
    }

    /// For the tiles of a large frame. The overlap is the intersection over the smaller area, and each kept box grows
    /// to hold all that it is the first to suppress. It is compared as it was before that.
    #[must_use]
    pub const fn joined(self) -> Self {
        Self { form: Form::Joined, ..self }
    }

    /// The rows after the classes that its form reads.
    pub(super) fn following(&self) -> usize {
        self.form.extras().max((self.form == Form::Turned).into())
    }
}
