//! Length-limited Huffman codes, as deflate defines them.

/// The most symbols in any of deflate's alphabets.
const MAX_SYMBOLS: usize = 288;
const SYMBOL_BITS: u32 = 9;

/// The largest count that [`lengths`] takes.
pub const MAX_COUNT: usize = (1 << (32 - SYMBOL_BITS)) - 1;

/// The lengths, none above `limit`, of a complete code for symbols with these counts.
pub fn lengths<const N: usize>(counts: &[u32; N], limit: usize) -> [u8; N] {
    let (mut leaves, mut used) = ([0; MAX_SYMBOLS + 1], 0);
    for (symbol, &count) in (0..).zip(counts) {
        leaves[used] = count << SYMBOL_BITS | symbol;
        used += usize::from(count != 0);
    }
    let symbol = |leaf: u32| (leaf % (1 << SYMBOL_BITS)) as usize;
    let mut lengths = [0; N];
    if used < 2 {
        // Some decoders refuse a code of fewer than two words.
        lengths[0] = 1;
        lengths[if used == 1 { symbol(leaves[0]).max(1) } else { 1 }] = 1;
        return lengths;
    }
    leaves[..used].sort_unstable();

    let mut rarest_first = leaves.iter();
    for (length, &count) in words_by_length(&leaves[..used], limit).iter().enumerate().rev() {
        rarest_first.by_ref().take(count).for_each(|&leaf| lengths[symbol(leaf)] = length as u8);
    }
    lengths
}

/// How many code words of each length the sorted `leaves` get.
fn words_by_length(leaves: &[u32], limit: usize) -> [usize; 16] {
    // Inner nodes are made in order of weight, so the two lightest nodes head the leaves or the inner nodes.
    let (mut weights, mut parents) = ([u32::MAX; MAX_SYMBOLS], [0u16; MAX_SYMBOLS]);
    let (mut leaf, mut inner) = (0, 0);
    let root = leaves.len() - 2;
    for node in 0..=root {
        let mut weight = 0;
        for _ in 0..2 {
            let leaf_weight = leaves.get(leaf).map_or(u32::MAX, |leaf| leaf >> SYMBOL_BITS);
            let takes_leaf = leaf_weight <= weights[inner];
            weight += leaf_weight.min(weights[inner]);
            parents[inner] = node as u16;
            leaf += usize::from(takes_leaf);
            inner += usize::from(!takes_leaf);
        }
        weights[node] = weight;
    }

    // Each inner node turns a word into two longer ones. One that lies too deep splits a shorter word instead.
    let (mut words, mut depths) = ([0; 16], [0u8; MAX_SYMBOLS]);
    words[1] = 2;
    for node in (0..root).rev() {
        depths[node] = depths[usize::from(parents[node])] + 1;
        let mut depth = usize::from(depths[node]).min(limit - 1);
        while words[depth] == 0 {
            depth -= 1;
        }
        words[depth] -= 1;
        words[depth + 1] += 2;
    }
    words
}

/// The canonical code words for `lengths`, with their first bit lowest.
pub fn words<const N: usize>(lengths: &[u8; N]) -> [u16; N] {
    let mut next = [0u32; 17];
    // Unused symbols would all wait for one counter.
    for &length in lengths.iter().filter(|&&length| length > 0) {
        next[usize::from(length & 15) + 1] += 1 << 16 >> length;
    }
    for length in 2..16 {
        next[length] += next[length - 1];
    }
    let mut words = [0; N];
    for (word, &length) in words.iter_mut().zip(lengths).filter(|(_, length)| **length > 0) {
        let next = &mut next[usize::from(length & 15)];
        *word = *next as u16;
        *next += 1 << 16 >> length;
    }
    words.map(u16::reverse_bits)
}
