//! What Linux says of the board, and of its kinds of core.

use anyhow::{Context, Result, anyhow};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// The cores of Arm's own, by their part numbers.
const CORTEXES: [(&str, &str); 16] = [
    ("0xc07", "A7"),
    ("0xc09", "A9"),
    ("0xc0d", "A17"),
    ("0xc0e", "A17"),
    ("0xd03", "A53"),
    ("0xd04", "A35"),
    ("0xd05", "A55"),
    ("0xd07", "A57"),
    ("0xd08", "A72"),
    ("0xd09", "A73"),
    ("0xd0a", "A75"),
    ("0xd0b", "A76"),
    ("0xd0d", "A77"),
    ("0xd41", "A78"),
    ("0xd46", "A510"),
    ("0xd47", "A710"),
];

/// Cores of one kind, such as an RK3588's four Cortex-A76.
#[derive(Debug, PartialEq)]
pub struct Cores {
    pub name: String,
    pub numbers: Vec<usize>,
}

/// What a board does not have or show is empty.
fn text(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default().trim_matches(['\0', '\n']).into()
}

fn field<'a>(text: &'a str, name: &str, separator: char) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().trim_matches('"'))
}

/// None of it tells one board from another of its kind.
pub fn facts() -> [(&'static str, String); 4] {
    let of = |path, name, separator| field(&text(path), name, separator).unwrap_or("").into();
    [
        ("board", text("/proc/device-tree/model")),
        ("system", of("/etc/os-release", "PRETTY_NAME", '=')),
        ("kernel", text("/proc/sys/kernel/osrelease")),
        ("memory", of("/proc/meminfo", "MemTotal", ':')),
    ]
}

fn name_of(processor: &str) -> String {
    let get = |name| field(processor, name, ':');
    let (Some(maker), Some(part)) = (get("CPU implementer"), get("CPU part")) else {
        return get("model name").unwrap_or("CPU").into();
    };
    match CORTEXES.iter().find(|it| (maker, part) == ("0x41", it.0)) {
        Some((_, name)) => format!("Cortex-{name}"),
        None => format!("part {part} of {maker}"),
    }
}

fn kinds_in(cpuinfo: &str, allowed: impl Iterator<Item = usize>) -> Vec<Cores> {
    let mut kinds = Vec::<Cores>::new();
    for number in allowed {
        let is_it = |it: &&str| field(it, "processor", ':') == Some(&number.to_string());
        let name = name_of(cpuinfo.split("\n\n").find(is_it).unwrap_or(""));
        match kinds.iter_mut().find(|kind| kind.name == name) {
            Some(kind) => kind.numbers.push(number),
            None => kinds.push(Cores { name, numbers: vec![number] }),
        }
    }
    kinds
}

impl Cores {
    /// Those that this process may use.
    pub fn all() -> Result<Vec<Self>> {
        let allowed = sched_getaffinity(None).context("cannot list the cores")?;
        Ok(kinds_in(&text("/proc/cpuinfo"), (0..CpuSet::MAX_CPU).filter(|&it| allowed.is_set(it))))
    }

    /// Its greatest frequency, and the governor that may keep it below that.
    pub fn clock(&self) -> Option<String> {
        let get =
            |name| text(&format!("/sys/devices/system/cpu/cpu{}/cpufreq/{name}", self.numbers[0]));
        let kilohertz: u32 = get("scaling_max_freq").parse().ok()?;
        Some(format!("up to {} MHz, by {}", kilohertz / 1000, get("scaling_governor")))
    }

    /// Does `work` on a thread that stays on these cores, as do the threads that it starts.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let mut set = CpuSet::new();
        self.numbers.iter().for_each(|&number| set.set(number));
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, || {
                sched_setaffinity(None, &set).context("cannot keep to these cores")?;
                work()
            })?;
            thread.join().map_err(|_| anyhow!("a thread panicked"))?
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn big_and_little_cores_are_told_apart() {
        let parts = [("0x41", "0xd05"), ("0x41", "0xd05"), ("0x41", "0xd0b"), ("0x51", "0xd0b")];
        // A kernel for 32 bits gives all of them one model name.
        let processor = |(number, (maker, part))| {
            format!(
                "processor\t: {number}\nmodel name\t: ARMv8\nCPU implementer\t: {maker}\nCPU part\t: {part}\n\n"
            )
        };
        let cpuinfo: String = parts.into_iter().enumerate().map(processor).collect();
        let kind = |name: &str, numbers: &[_]| Cores { name: name.into(), numbers: numbers.into() };
        assert_eq!(
            kinds_in(&cpuinfo, 0..4),
            [
                kind("Cortex-A55", &[0, 1]),
                kind("Cortex-A76", &[2]),
                kind("part 0xd0b of 0x51", &[3])
            ]
        );
        assert_eq!(kinds_in(&cpuinfo, 1..2), [kind("Cortex-A55", &[1])]);
    }

    #[test]
    fn work_stays_on_its_cores() -> Result<()> {
        let all = Cores::all()?;
        let one = Cores { name: all[0].name.clone(), numbers: all[0].numbers[..1].into() };
        assert_eq!(one.run(Cores::all)?, [one]);
        assert_eq!(Cores::all()?, all);
        Ok(())
    }
}
