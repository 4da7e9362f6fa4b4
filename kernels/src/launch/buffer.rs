/// One of the buffers of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Buffer {
    Input(usize),
    Output(usize),
    Scratch,
    Tables,
    Alarm,
    /// It holds the count of the rows that are in use.
    Count,
}
