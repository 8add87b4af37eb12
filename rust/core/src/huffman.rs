//! The binary tree of hierarchical softmax. Inner node 0 is the root, and parents precede children.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::simd::prefetch;
use crate::{Error, Result};

/// Marks a child as a word, not an inner node.
const LEAF: u32 = 1 << 31;

/// An output row and its label L, in 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Target(u32);

impl Target {
    pub const MAX_ROWS: usize = 1 << 31;

    #[inline(always)]
    pub fn new(row: u32, label: bool) -> Self {
        Self(row << 1 | u32::from(label))
    }

    #[inline(always)]
    pub fn row(self) -> u32 {
        self.0 >> 1
    }

    #[inline(always)]
    pub fn label(self) -> bool {
        self.0 & 1 == 1
    }
}

/// The sum of −log σ(±x·θ) over targets and their x·θ.
#[inline(always)]
pub fn summed_loss(pairs: impl Iterator<Item = (Target, f32)>) -> f64 {
    // Each term is a hinge and the logarithm of a factor in (1, 2], and logarithms are slow.
    let (mut sum, mut product) = (0.0, 1f64);
    for (target, dot) in pairs {
        let shortfall = if target.label() { -dot } else { dot };
        sum += f64::from(shortfall.max(0.0));
        product *= 1.0 + f64::from((-dot.abs()).exp());
        if product > 1e300 {
            sum += std::mem::replace(&mut product, 1.0).ln();
        }
    }
    sum + product.ln()
}

pub struct Tree {
    /// Each inner node's children, for the code bits 0 and 1.
    children: Vec<[u32; 2]>,
    path_starts: Vec<usize>,
    paths: Vec<Target>,
}

impl Tree {
    /// The Huffman tree of at least one word.
    pub fn huffman(counts: &[u64]) -> Self {
        let mut leaves: Vec<u32> = (0..counts.len() as u32).collect();
        leaves.sort_by_key(|&word| Reverse(counts[word as usize]));
        let nodes = counts.len() - 1;
        let (mut children, mut weights) = (vec![[0; 2]; nodes], vec![0; nodes]);
        // Nodes are made from the last to the root, so they too wait in order of weight.
        let mut unmerged = nodes;
        for node in (0..nodes).rev() {
            for slot in &mut children[node] {
                let lightest_node =
                    if unmerged > node + 1 { weights[unmerged - 1] } else { u64::MAX };
                let (child, weight) =
                    match leaves.pop_if(|word| counts[*word as usize] <= lightest_node) {
                        Some(word) => (LEAF | word, counts[word as usize]),
                        None => {
                            unmerged -= 1;
                            (unmerged as u32, lightest_node)
                        }
                    };
                *slot = child;
                weights[node] += weight;
            }
        }
        Self::with_paths(children)
    }

    /// Adds the words beyond this tree's. Each splits a leaf, so every old node keeps its meaning.
    pub fn grown(&self, counts: &[u64]) -> Self {
        let new_counts = &counts[self.word_count()..];
        if self.children.is_empty() {
            return Self::huffman(counts);
        }
        // The rarest leaf goes first. But depth costs the new word too, or one leaf would grow a chain.
        let typical = new_counts.iter().sum::<u64>().div_ceil(new_counts.len().max(1) as u64);
        let leaf = |word: u32, depth: u64, node: usize, bit: usize| {
            Reverse((counts[word as usize] + depth * typical, Reverse(word), depth, node, bit))
        };
        let mut leaves: BinaryHeap<_> = (0..self.word_count() as u32)
            .map(|word| {
                let path = self.path(word);
                let last = path[path.len() - 1];
                leaf(word, path.len() as u64, last.row() as usize, usize::from(!last.label()))
            })
            .collect();
        let mut children = self.children.clone();
        for new in self.word_count() as u32..counts.len() as u32 {
            let Reverse((_, Reverse(old), depth, parent, bit)) =
                leaves.pop().expect("a tree has leaves");
            let node = children.len();
            children[parent][bit] = node as u32;
            children.push([LEAF | old, LEAF | new]);
            leaves.extend([leaf(old, depth + 1, node, 0), leaf(new, depth + 1, node, 1)]);
        }
        Self::with_paths(children)
    }

    /// The tree that [`Self::children`] described, which may be damaged.
    pub fn from_children(children: Vec<[u32; 2]>) -> Result<Self> {
        let words = children.len() + 1;
        let mut is_placed = vec![false; 2 * words];
        for (node, &child) in children.as_flattened().iter().enumerate().map(|(at, c)| (at / 2, c))
        {
            let number = (child & !LEAF) as usize;
            let is_leaf = child & LEAF != 0;
            let fits = if is_leaf { number < words } else { node < number && number < words - 1 };
            if !fits || std::mem::replace(&mut is_placed[2 * number + usize::from(is_leaf)], true) {
                return Err(Error::Format(format!("node {node} of the Huffman tree is damaged")));
            }
        }
        Ok(Self::with_paths(children))
    }

    fn with_paths(children: Vec<[u32; 2]>) -> Self {
        let mut above_node = vec![None; children.len()];
        let mut above_word = vec![None; children.len() + 1];
        for (node, pair) in (0..).zip(&children) {
            for (bit, &child) in pair.iter().enumerate() {
                let above = if child & LEAF == 0 { &mut above_node } else { &mut above_word };
                above[(child & !LEAF) as usize] = Some(Target::new(node, bit == 0));
            }
        }
        let (mut path_starts, mut paths) = (vec![0], Vec::new());
        for last in above_word {
            let start = paths.len();
            paths.extend(std::iter::successors(last, |step| above_node[step.row() as usize]));
            paths[start..].reverse();
            path_starts.push(paths.len());
        }
        Self { children, path_starts, paths }
    }

    pub fn children(&self) -> &[[u32; 2]] {
        &self.children
    }

    pub fn word_count(&self) -> usize {
        self.children.len() + 1
    }

    /// The word's inner nodes from the root down, each labelled 1 − d for its code bit d.
    #[inline(always)]
    pub fn path(&self, word: u32) -> &[Target] {
        &self.paths[self.path_starts[word as usize]..self.path_starts[word as usize + 1]]
    }

    /// Asks for the path of a word that comes `soon`, and for where that of a `later` one lies.
    #[inline(always)]
    pub fn prefetch(&self, soon: u32, later: u32) {
        let path = self.path(soon).as_ptr_range();
        prefetch::<false>(path.start.cast());
        prefetch::<false>(path.end.wrapping_sub(1).cast());
        prefetch::<false>(self.path_starts.as_ptr().wrapping_add(later as usize).cast());
    }

    /// For each inner node, the sum of `of_words` over the words under it.
    pub fn sums_below(&self, of_words: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.children.len()];
        for (node, pair) in self.children.iter().enumerate().rev() {
            let below = |child: u32| {
                if child & LEAF == 0 {
                    sums[child as usize]
                } else {
                    of_words[(child & !LEAF) as usize]
                }
            };
            sums[node] = below(pair[0]) + below(pair[1]);
        }
        sums
    }

    /// log p(word given x), from x·θ for each node of its path.
    #[inline(always)]
    pub fn log_probability(&self, word: u32, dot_at: impl Fn(usize) -> f32) -> f64 {
        -summed_loss(self.path(word).iter().map(|&step| (step, dot_at(step.row() as usize))))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn code(tree: &Tree, word: usize) -> Vec<bool> {
        tree.path(word as u32).iter().map(|step| !step.label()).collect()
    }

    /// The least total code length is the sum of all merged weights.
    fn optimal_cost(counts: &[u64]) -> u64 {
        let mut heap: BinaryHeap<_> = counts.iter().map(|&count| Reverse(count)).collect();
        let mut cost = 0;
        while let (Some(Reverse(a)), Some(Reverse(b))) = (heap.pop(), heap.pop()) {
            cost += a + b;
            heap.push(Reverse(a + b));
        }
        cost
    }

    fn assert_is_a_distribution(tree: &Tree) {
        let words = 0..tree.word_count();
        let codes: Vec<_> = words.clone().map(|word| code(tree, word)).collect();
        for (word, code) in codes.iter().enumerate() {
            assert!(
                codes.iter().enumerate().all(|(other, c)| other == word || !c.starts_with(code))
            );
        }
        let dot_at = |node: usize| (node as f32 * 1.7).sin() * 4.0;
        let total: f64 = words.map(|word| tree.log_probability(word as u32, dot_at).exp()).sum();
        assert!((total - 1.0).abs() < 1e-5, "{total}");
        assert!(Tree::from_children(tree.children().to_vec()).is_ok());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn codes_are_optimal(counts in prop::collection::vec(1..1000u64, 1..60)) {
            let tree = Tree::huffman(&counts);
            let cost: u64 = counts.iter().enumerate().map(|(w, n)| n * code(&tree, w).len() as u64).sum();
            prop_assert_eq!(cost, optimal_cost(&counts));
            assert_is_a_distribution(&tree);
        }

        #[test]
        fn growth_keeps_old_paths(counts in prop::collection::vec(1..1000u64, 10..60), old in 1..10usize) {
            let before = Tree::huffman(&counts[..old]);
            let after = before.grown(&counts);
            prop_assert!((0..old as u32).all(|word| after.path(word).starts_with(before.path(word))));
            assert_is_a_distribution(&after);
        }
    }

    #[test]
    fn codes_have_no_length_cap() {
        let fibonacci = std::iter::successors(Some((1u64, 2u64)), |&(a, b)| Some((b, a + b)));
        let counts: Vec<u64> = fibonacci.map(|(count, _)| count).take(80).collect();
        assert_eq!(Tree::huffman(&counts).path(0).len(), 79);
    }

    #[test]
    fn growing_word_by_word_stays_shallow() {
        let mut tree = Tree::huffman(&[5, 5]);
        (3..=256).for_each(|words| tree = tree.grown(&vec![5; words]));
        assert!((0..256).all(|word| tree.path(word).len() == 8));
    }

    #[test]
    fn damaged_trees_are_refused() {
        for children in [
            vec![[0, LEAF]],
            vec![[LEAF, LEAF]],
            vec![[LEAF, LEAF | 2]],
            vec![[1, 1], [LEAF, LEAF | 1]],
        ] {
            assert!(Tree::from_children(children).is_err());
        }
    }
}
