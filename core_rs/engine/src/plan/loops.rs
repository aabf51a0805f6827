//! Finds a team's loops, and refuses those that have no single meaning.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::{EdgeIx, Loop, LoopIx, NodeIx, Problem, Team, graph};

pub fn find(team: &mut Team, ancestry: &[FixedBitSet]) -> Result<(), Box<Problem>> {
    team.loops = bodies(team, ancestry)?;
    nest(team)?;
    mark_exits(team);
    refuse_mutual_waits(team)
}

/// Smallest first. Equal bodies have the same two ends, so grouping by ends makes them one loop.
fn bodies(team: &Team, ancestry: &[FixedBitSet]) -> Result<Vec<Loop>, Box<Problem>> {
    let mut by_ends: BTreeMap<(NodeIx, NodeIx), Vec<EdgeIx>> = BTreeMap::new();
    for (at, edge) in team.edges.iter().enumerate().filter(|(_, edge)| edge.max_rounds.is_some()) {
        by_ends.entry((edge.target, edge.source)).or_default().push(EdgeIx(at));
    }
    let mut loops = Vec::new();
    for ((head, source), back_edges) in by_ends {
        let body: Vec<_> =
            ancestry[source.0].ones().filter(|&node| ancestry[node][head.0]).map(NodeIx).collect();
        if body.is_empty() {
            let message = format!(
                "{} has a maximum number of rounds, but does not lead back to an earlier node. Clear its maximum (max_rounds).",
                team.describe_edge(back_edges[0])
            );
            return Err(team.problem("not_a_loop", source, &back_edges, message).into());
        }
        let (leaving, remembered) = (Vec::new(), Vec::new());
        loops.push(Loop { head, source, back_edges, body, parent: None, members: 0, leaving, remembered });
    }
    loops.sort_by_key(|found| found.body.len());
    Ok(loops)
}

fn nest(team: &mut Team) -> Result<(), Box<Problem>> {
    for outer in (0..team.loops.len()).map(LoopIx) {
        for node in team.loops[outer].body.clone() {
            match team.nodes[node].loops.last().copied() {
                None => team.loops[outer].members += 1,
                Some(inner) if team.loops[inner].parent == Some(outer) => {}
                Some(inner) => {
                    let inside = |node: &NodeIx| team.loops[outer].body.binary_search(node).is_ok();
                    if !team.loops[inner].body.iter().all(inside) {
                        let remedy = "overlap. Put one wholly inside the other, or keep them apart.";
                        return Err(clash(team, "loops_overlap", [inner, outer], remedy));
                    }
                    team.loops[inner].parent = Some(outer);
                    team.loops[outer].members += 1;
                }
            }
            team.nodes[node].loops.push(outer);
        }
    }
    team.members = team.nodes.iter().filter(|node| node.loops.is_empty() && !node.attached).count()
        + team.loops.iter().filter(|found| found.parent.is_none()).count();
    Ok(())
}

fn mark_exits(team: &mut Team) {
    for at in (0..team.edges.len()).map(EdgeIx) {
        let edge = &mut team.edges[at];
        for &around in &team.nodes[edge.source].loops {
            let stays = match edge.max_rounds {
                Some(_) => team.loops[around].back_edges.contains(&at),
                None => team.nodes[edge.target].loops.contains(&around),
            };
            if stays {
                break;
            }
            team.loops[around].leaving.push(at);
            edge.held_by = edge.max_rounds.is_none().then_some(around);
        }
    }
}

/// An edge out of a loop waits for its last round, so two loops that feed each other would both hang.
fn refuse_mutual_waits(team: &Team) -> Result<(), Box<Problem>> {
    let end_of = |found: LoopIx| team.nodes.len() + found.0;
    let mut arcs = Vec::new();
    for edge in team.edges.iter().filter(|edge| edge.max_rounds.is_none()) {
        arcs.push((edge.held_by.map_or(edge.source.0, end_of), edge.target.0));
    }
    for (at, node) in team.nodes.iter().enumerate() {
        arcs.extend(node.loops.first().map(|&around| (at, end_of(around))));
    }
    for (at, found) in team.loops.iter().enumerate() {
        arcs.extend(found.parent.map(|parent| (end_of(LoopIx(at)), end_of(parent))));
    }
    let Err(cycle) = graph::order(team.nodes.len() + team.loops.len(), &arcs) else { return Ok(()) };
    let left_loop =
        |&arc: &usize| arcs[arc].0.checked_sub(team.nodes.len()).filter(|_| arcs[arc].1 < team.nodes.len());
    let waiting: Vec<_> = cycle.iter().filter_map(left_loop).map(LoopIx).collect();
    let remedy = "each wait for the other to finish. Delete an edge between them, or make them one loop.";
    Err(clash(team, "loops_wait", [waiting[0], waiting[waiting.len() - 1]], remedy))
}

fn clash(team: &Team, code: &'static str, pair: [LoopIx; 2], remedy: &str) -> Box<Problem> {
    let [one, other] = pair.map(|at| &team.loops[at]);
    let message = format!(
        "The loops closed by {} and {} {remedy}",
        team.describe_edge(one.back_edges[0]),
        team.describe_edge(other.back_edges[0])
    );
    team.problem(code, other.head, &[&one.back_edges[..], &other.back_edges[..]].concat(), message).into()
}
