//! Order and ancestry in a directed graph whose vertices are numbers.

use fixedbitset::FixedBitSet;

/// The vertices with each after all its predecessors, or the positions of the arcs of one cycle.
pub fn order(vertices: usize, arcs: &[(usize, usize)]) -> Result<Vec<usize>, Vec<usize>> {
    let mut successors = vec![Vec::new(); vertices];
    let mut blockers = vec![0_usize; vertices];
    for &(from, to) in arcs {
        successors[from].push(to);
        blockers[to] += 1;
    }
    let mut sorted: Vec<_> = (0..vertices).filter(|&vertex| blockers[vertex] == 0).collect();
    let mut next = 0;
    while let Some(&vertex) = sorted.get(next) {
        next += 1;
        for &successor in &successors[vertex] {
            blockers[successor] -= 1;
            if blockers[successor] == 0 {
                sorted.push(successor);
            }
        }
    }
    let Some(mut vertex) = blockers.iter().position(|&count| count > 0) else { return Ok(sorted) };

    // Every blocked vertex has a blocked predecessor, so walking backwards must come round.
    let mut way_in = vec![0; vertices];
    for (at, &(_, to)) in arcs.iter().enumerate().filter(|(_, (from, _))| blockers[*from] > 0) {
        way_in[to] = at;
    }
    let mut seen_at = vec![None; vertices];
    let mut walk = Vec::new();
    loop {
        if let Some(start) = seen_at[vertex] {
            return Err(walk.drain(start..).rev().collect());
        }
        seen_at[vertex] = Some(walk.len());
        walk.push(way_in[vertex]);
        vertex = arcs[way_in[vertex]].0;
    }
}

/// For each vertex of an acyclic graph, itself and all that lead to it.
pub fn ancestry(order: &[usize], arcs: &[(usize, usize)]) -> Vec<FixedBitSet> {
    let mut predecessors = vec![Vec::new(); order.len()];
    for &(from, to) in arcs {
        predecessors[to].push(from);
    }
    let mut sets = vec![FixedBitSet::new(); order.len()];
    for &vertex in order {
        let mut set = FixedBitSet::with_capacity(order.len());
        set.insert(vertex);
        for &predecessor in &predecessors[vertex] {
            set.union_with(&sets[predecessor]);
        }
        sets[vertex] = set;
    }
    sets
}
