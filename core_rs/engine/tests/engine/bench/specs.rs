//! Writes plans briefly.

use studio_engine::plan::{EdgeSpec, Join, NodeSpec, Role, TeamSpec};

/// Edges such as `"a.port > b !required *3 ?input > 2"`, where `*3` is `max_rounds`. `in` and `out` are the ends.
pub fn team(name: &str, edges: &[&str]) -> TeamSpec {
    let mut team = TeamSpec { name: name.into(), nodes: Vec::new(), edges: Vec::new() };
    for edge in edges {
        let (route, when) =
            edge.split_once('?').map_or((*edge, None), |(route, when)| (route, Some(when.into())));
        let words: Vec<_> = route.split_whitespace().collect();
        let (source, port) = words[0].split_once('.').unwrap_or((words[0], "out"));
        let edge = EdgeSpec {
            source: position(&mut team, source),
            port: port.into(),
            target: position(&mut team, words[2]),
            when,
            required: words.contains(&"!required"),
            max_rounds: words.iter().find_map(|word| word.strip_prefix('*')?.parse().ok()),
        };
        team.edges.push(edge);
    }
    team
}

fn position(team: &mut TeamSpec, id: &str) -> usize {
    team.nodes.iter().position(|node| node.id == id).unwrap_or_else(|| {
        let role = match id {
            "in" => Role::Entry,
            "out" => Role::Exit,
            _ => Role::Task,
        };
        let mut node = NodeSpec { id: id.into(), title: id.to_uppercase(), role, ..NodeSpec::default() };
        node.policy.retries = 3;
        team.nodes.push(node);
        team.nodes.len() - 1
    })
}

pub trait Tweak: Sized {
    fn with(self, id: &str, change: impl FnOnce(&mut NodeSpec)) -> Self;

    fn members(self, id: &str, members: &[&str]) -> Self;

    fn undone_by(self, id: &str, undo: &str) -> Self;

    fn optional(self, id: &str) -> Self {
        self.with(id, |node| node.policy.optional = true)
    }

    fn timeout(self, id: &str, limit: u64) -> Self {
        self.with(id, |node| node.policy.timeout = Some(limit))
    }

    fn first(self, id: &str) -> Self {
        self.with(id, |node| node.policy.join = Join::First)
    }

    fn reading(self, id: &str, template: &str) -> Self {
        self.with(id, |node| node.templates.push(("Text".into(), template.into())))
    }
}

impl Tweak for TeamSpec {
    fn with(mut self, id: &str, change: impl FnOnce(&mut NodeSpec)) -> Self {
        change(self.nodes.iter_mut().find(|node| node.id == id).unwrap());
        self
    }

    fn members(mut self, id: &str, members: &[&str]) -> Self {
        let members = members.iter().map(|member| position(&mut self, member)).collect();
        self.with(id, |node| node.members = members)
    }

    fn undone_by(mut self, id: &str, undo: &str) -> Self {
        let undo = position(&mut self, undo);
        self.with(id, |node| node.undo = Some(undo))
    }
}
