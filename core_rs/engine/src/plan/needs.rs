//! Works out which result, of which round, a name in `results` stands for.

use std::collections::{BTreeSet, HashMap};

use fixedbitset::FixedBitSet;

use super::{LoopIx, Need, NodeIx, Team};
use crate::language::Program;

pub struct Resolver<'a> {
    team: &'a Team,
    ancestry: &'a [FixedBitSet],
    by_id: HashMap<&'a str, NodeIx>,
    /// What each loop must keep from one round for the next.
    pub remembered: BTreeSet<(LoopIx, NodeIx)>,
}

impl<'a> Resolver<'a> {
    pub fn new(team: &'a Team, ancestry: &'a [FixedBitSet]) -> Self {
        let by_id = team.nodes.iter().enumerate().map(|(at, node)| (&*node.id, NodeIx(at))).collect();
        Self { team, ancestry, by_id, remembered: BTreeSet::new() }
    }

    /// `finished` is true for a condition, which is read after its source and so may name it.
    /// `handed` are nodes whose results are given to the program some other way.
    pub fn resolve(
        &mut self,
        program: &Program,
        reader: NodeIx,
        finished: bool,
        handed: &[NodeIx],
    ) -> Result<Vec<Need>, String> {
        let mut needs = BTreeSet::new();
        for (table, mentions) in [("results", &program.mentions), ("details", &program.details)] {
            let of_table = |need| Need { details: table == "details", ..need };
            for name in &mentions.nodes {
                let Some(&node) = self.by_id.get(name.as_str()) else {
                    let remedy = self.choices(reader, finished);
                    return Err(format!("names {table}.{name}, but no node has that id.{remedy}"));
                };
                let title = &self.team.nodes[node].title;
                match self.need(reader, finished, node) {
                    _ if handed.contains(&node) => {}
                    Some(need) => drop(needs.insert(of_table(need))),
                    None if self.team.nodes[node].attached => {
                        return Err(format!(
                            "names {table}.{name}, but {title} runs only when another node calls it. Name that node instead."
                        ));
                    }
                    None => {
                        return Err(format!(
                            "names {table}.{name}, but {title} does not come before it. Draw an edge from {title}, or name another node."
                        ));
                    }
                }
            }
            if mentions.all {
                let all =
                    (0..self.team.nodes.len()).filter_map(|node| self.need(reader, finished, NodeIx(node)));
                needs.extend(all.map(of_table));
            }
        }
        self.remembered.extend(needs.iter().filter_map(|need| Some((need.round_before?, need.node))));
        Ok(needs.into_iter().collect())
    }

    /// What a program names, as far as it comes before the reader.
    pub fn within_sight(&self, program: &Program, reader: NodeIx) -> Vec<Need> {
        let mut needs = Vec::new();
        for (details, mentions) in [(false, &program.mentions), (true, &program.details)] {
            let named = mentions.nodes.iter().filter_map(|name| self.node_named(name));
            let all = (0..if mentions.all { self.team.nodes.len() } else { 0 }).map(NodeIx);
            let seen = named.chain(all).filter(|&node| node != reader && self.ancestry[reader.0][node.0]);
            needs.extend(seen.map(|node| Need { node, round_before: None, details }));
        }
        needs
    }

    pub fn node_named(&self, id: &str) -> Option<NodeIx> {
        self.by_id.get(id).copied()
    }

    fn need(&self, reader: NodeIx, finished: bool, node: NodeIx) -> Option<Need> {
        let leads_to = |from: NodeIx, to: NodeIx| self.ancestry[to.0][from.0];
        if leads_to(node, reader) && (finished || node != reader) {
            return Some(Need { node, round_before: None, details: false });
        }
        // Breadth first over the loop edges that lead to the reader, innermost first. Each entry is a
        // loop, and the loop next to the reader through which it is reached.
        let loops = &self.team.loops;
        let entering =
            |to: NodeIx| (0..loops.len()).map(LoopIx).filter(move |&at| leads_to(loops[at].head, to));
        let mut queue: Vec<_> = entering(reader).map(|at| (at, at)).collect();
        let mut seen: BTreeSet<_> = entering(reader).collect();
        let mut next = 0;
        while let Some(&(at, through)) = queue.get(next) {
            next += 1;
            if leads_to(node, loops[at].source) {
                return Some(Need { node, round_before: Some(through), details: false });
            }
            queue.extend(
                entering(loops[at].source)
                    .filter(|&further| seen.insert(further))
                    .map(|further| (further, through)),
            );
        }
        None
    }

    fn choices(&self, reader: NodeIx, finished: bool) -> String {
        let upstream = self.ancestry[reader.0].ones().filter(|&node| finished || node != reader.0);
        let ids: Vec<_> = upstream.take(8).map(|node| &*self.team.nodes[node].id).collect();
        if ids.is_empty() { " Remove the name.".into() } else { format!(" Use one of: {}.", ids.join(", ")) }
    }
}
