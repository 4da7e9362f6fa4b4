//! Settings as a command line spells them.

use super::given::{Given, Literal, Setting};
use clops_core::DType;

/// Commas part the items of a list, and the fields of `0.5:128`, `640x480` or `1=0:9` are parted as shown.
/// A flag that is set has any text, and what was left out has none.
pub struct Spelled<'a>(pub Option<&'a str>);

#[derive(Debug, thiserror::Error)]
pub enum Misspelled {
    #[error("{0}")]
    Setting(String),
    #[error(transparent)]
    Refused(#[from] clops_core::Error),
}

type Result<T> = std::result::Result<T, Misspelled>;

pub fn parse<T: Setting>(text: &str) -> Result<T> {
    T::read(&Spelled(Some(text)))
}

impl Spelled<'_> {
    fn text(&self) -> &str {
        self.0.unwrap_or_default()
    }

    fn expected(&self, what: &str) -> Misspelled {
        Self::invalid(format!("expected {what}, not {self}"))
    }
}

impl std::fmt::Display for Spelled<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "'{}'", self.text())
    }
}

impl Given for Spelled<'_> {
    type Error = Misspelled;

    fn invalid(message: String) -> Misspelled {
        Misspelled::Setting(message)
    }

    fn is_nothing(&self) -> bool {
        self.0.is_none()
    }

    fn is_one_number(&self) -> bool {
        !self.text().contains(',')
    }

    fn position<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> Option<usize> {
        names.position(|name| name == self.text())
    }

    fn flag(&self) -> Result<bool> {
        Ok(self.0.is_some())
    }

    fn integer(&self) -> Result<i64> {
        self.text().parse().map_err(|_| self.expected("a whole number"))
    }

    fn real(&self) -> Result<f32> {
        self.text().parse().map_err(|_| self.expected("a number"))
    }

    fn dtype(&self) -> Result<DType> {
        let plain = DType::ALL.iter().copied().filter(|dtype| !dtype.is_quantized());
        let names = || plain.clone().map(DType::name).collect::<Vec<_>>().join(", ");
        plain
            .clone()
            .find(|dtype| dtype.name() == self.text())
            .ok_or_else(|| self.expected(&format!("one of {}", names())))
    }

    fn literal(&self) -> Result<Literal> {
        Ok(Literal::Text(self.text().into()))
    }

    fn items(&self) -> Result<impl ExactSizeIterator<Item = Self>> {
        let items = self.0.unwrap_or_default().split_terminator(',');
        Ok(items.map(|item| Self(Some(item.trim()))).collect::<Vec<_>>().into_iter())
    }

    fn fields(&self) -> Result<impl ExactSizeIterator<Item = Self>> {
        let fields = self.0.unwrap_or_default().split([':', 'x', '=', ',']).map(str::trim);
        Ok(fields
            .map(|field| Self(Some(field).filter(|it| !it.is_empty())))
            .collect::<Vec<_>>()
            .into_iter())
    }
}
