use super::refusal::Refusal;

/// Why a model was not read, cut or built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file breaks ONNX's rules, or one of the limits.
    #[error("{reason}")]
    Invalid { reason: String },
    #[error("the model has no tensor named {name:?}")]
    UnknownName { name: String },
    #[error("expected {expected} inputs, found {found}")]
    InputCount { expected: usize, found: usize },
    #[error("input {name:?}: {reason}")]
    Input { name: String, reason: String },
    #[error("{0}")]
    Refused(Refusal),
    #[error("a shape depends on the data, at {name:?}; `Cut::build` takes such cuts")]
    DependsOnData { name: String },
    #[error(transparent)]
    Pipeline(#[from] crate::Error),
}

impl Error {
    pub(super) fn invalid(reason: crate::Error) -> Self {
        reason.words().map_or_else(Self::Pipeline, |reason| Self::Invalid { reason })
    }
}
