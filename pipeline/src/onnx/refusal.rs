//! Lists the nodes that cannot run, and finds the cuts that leave them out.

use super::translate::layers;
use super::walk::Walk;
use std::collections::BTreeMap;
use std::fmt;

/// More names for one reason would bury the suggestions.
const MOST_NAMED: usize = 2;

/// The nodes of a cut that cannot run. It prints each reason with its first nodes, and then the suggestions.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The nodes, by their operator and their reason.
    nodes: BTreeMap<(String, String), Vec<String>>,
    before: Option<Suggestion>,
    after: Option<Suggestion>,
}

/// The arguments for [`Model::cut`](super::Model::cut). It prints as the flags of `clops run`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The tensors to start from.
    pub from: Vec<String>,
    /// The tensors to compute.
    pub until: Vec<String>,
}

impl Suggestion {
    /// The cuts before and after the `refused` nodes and any big layers.
    pub(super) fn around(walk: &Walk, refused: impl Iterator<Item = usize>) -> [Option<Self>; 2] {
        let (graph, nodes): (_, Vec<_>) = (&*walk.graph, refused.chain(layers(walk)).collect());
        let lost = || nodes.iter().flat_map(|&node| walk.computed_by(node));
        let (is_lost, is_earlier) = (walk.downstream(lost()), walk.upstream(lost(), |_| true));
        // Anything else is computed from constants, by nodes that can run.
        let varies = walk.downstream(lost().chain(walk.inputs.iter().copied()));
        let in_order = |is_wanted: &dyn Fn(usize) -> bool| {
            let computed = walk.nodes.iter().flat_map(|&node| walk.computed_by(node));
            graph.names(walk.inputs.iter().copied().chain(computed).filter(|&it| is_wanted(it)))
        };

        let is_left_out = |tensor| match walk.producer(tensor) {
            Some(node) => varies[tensor] && walk.computed_by(node).any(|output| is_earlier[output]),
            None => walk.is_input[tensor],
        };
        let reachable = || walk.outputs.iter().copied().filter(|&it| !is_left_out(it));
        let is_needed = walk.upstream(reachable(), |tensor| !is_left_out(tensor));
        let after = reachable().any(|output| is_lost[output]).then(|| Suggestion {
            from: in_order(&|tensor| is_needed[tensor] && is_left_out(tensor)),
            until: graph.names(reachable()),
        });

        let stopped =
            walk.nodes.iter().filter(|&&node| walk.computed_by(node).any(|it| is_lost[it]));
        let is_handed_on = walk.flags(
            stopped.flat_map(|&node| graph.nodes[node].reads()).chain(walk.outputs.iter().copied()),
        );
        let until =
            in_order(&|it| is_handed_on[it] && varies[it] && !is_lost[it] && !walk.is_input[it]);
        let from = graph.names(walk.inputs[..walk.named].iter().copied());
        let before = (!until.is_empty()).then_some(Suggestion { from, until });

        [before, after]
    }
}

impl Refusal {
    /// `None` if no node is `refused`.
    pub(super) fn of(walk: &Walk, mut refused: Vec<(usize, String)>) -> Option<Self> {
        refused.first()?;
        refused.sort_by_key(|&(node, _)| node);
        let graph = &*walk.graph;
        let [before, after] = Suggestion::around(walk, refused.iter().map(|it| it.0));
        let mut nodes = BTreeMap::<_, Vec<_>>::new();
        for (number, reason) in refused {
            let node = graph.node(number);
            let label = if node.name.is_empty() {
                format!("node {number}")
            } else {
                format!("{:?}", node.name)
            };
            nodes.entry((node.operator.escape_debug().collect(), reason)).or_default().push(label);
        }
        Some(Self { nodes, before, after })
    }

    /// The cut that ends where the first refused nodes or big layers begin, unless it would be empty.
    pub fn before(&self) -> Option<&Suggestion> {
        self.before.as_ref()
    }

    /// The cut that begins where the last of them end, unless it would be empty.
    pub fn after(&self) -> Option<&Suggestion> {
        self.after.as_ref()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count: usize = self.nodes.values().map(Vec::len).sum();
        let (nodes, them) = if count == 1 { ("node", "it") } else { ("nodes", "them") };
        write!(f, "{count} {nodes} cannot run")?;
        for ((operator, reason), labels) in &self.nodes {
            let (named, others) = labels.split_at(labels.len().min(MOST_NAMED));
            write!(f, "\n  {operator}: {reason}\n    at {}", named.join(", "))?;
            if !others.is_empty() {
                write!(f, " and {} more", others.len())?;
            }
        }
        for (place, cut) in [("before", &self.before), ("after", &self.after)] {
            cut.iter()
                .try_for_each(|cut| write!(f, "\nTo run what comes {place} {them}: {cut}"))?;
        }
        if self.before.is_none() && self.after.is_none() {
            write!(f, "\nNothing comes before or after {them}, so no cut would help.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = self.from.iter().map(|name| ("from", name));
        for (number, (flag, name)) in
            from.chain(self.until.iter().map(|name| ("until", name))).enumerate()
        {
            write!(f, "{}--{flag} ", if number == 0 { "" } else { " " })?;
            // A shell must give the name back as it is, and a terminal must not act on it.
            if name.contains(char::is_control) {
                write!(f, "$'{}'", name.as_bytes().escape_ascii())?;
            } else if name.is_empty()
                || name.contains(|it: char| !it.is_alphanumeric() && !"/._:-".contains(it))
            {
                write!(f, "'{}'", name.replace('\'', r"'\''"))?;
            } else {
                f.write_str(name)?;
            }
        }
        Ok(())
    }
}
