//! What reads cost under a layout, and the chunk shape under which they cost least.

use num_integer::gcd;

/// The least that a contiguous dataset is read in.
const PAGE: u64 = 4096;

/// Finding and requesting a chunk costs about as much as moving this many bytes.
const REQUEST: f64 = 16384.0;

/// Smaller chunks swell the index and compress badly; larger ones overflow the default cache of libhdf5 1.x.
const CHUNK_SIZES: (f64, f64) = (16384.0, 1048576.0);

pub struct Model<'a> {
    pub dims: &'a [u64],
    /// The bytes in an element.
    pub element: u64,
    /// Whether reads start at multiples of their own shape.
    pub is_aligned: bool,
}

/// The mean over all reads of one shape.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Cost {
    pub bytes_needed: f64,
    pub bytes_read: f64,
    /// Chunks, or separate ranges of a contiguous dataset.
    pub pieces: f64,
}

impl Cost {
    /// The bytes that are read for each that is needed.
    pub fn ratio(&self) -> f64 {
        self.bytes_read / self.bytes_needed
    }

    fn effort(&self) -> f64 {
        (self.bytes_read + self.pieces * REQUEST) / self.bytes_needed
    }
}

impl Model<'_> {
    pub fn bytes(&self, shape: &[u64]) -> f64 {
        shape.iter().map(|&size| size as f64).product::<f64>() * self.element as f64
    }

    /// Along one axis, the elements that a read needs and the chunks that it meets.
    fn along(&self, dim: u64, read: u64, chunk: u64) -> (f64, f64) {
        if !self.is_aligned && read < dim {
            return (read as f64, (1.0 + (read - 1) as f64 / chunk as f64).min(dim.div_ceil(chunk) as f64));
        }
        // The borders of reads and of chunks cut the axis into pieces, and some borders are both.
        let (reads, shared) =
            (dim.div_ceil(read) as f64, dim.div_ceil((read / gcd(read, chunk)).saturating_mul(chunk)));
        (dim as f64 / reads, (reads + (dim.div_ceil(chunk) - shared) as f64) / reads)
    }

    /// The cost of a read, under chunks of a shape or under none.
    pub fn cost(&self, read: &[u64], chunk: Option<&[u64]>) -> Cost {
        let Some(chunk) = chunk else { return self.contiguous_cost(read) };
        let axes = (0..read.len()).map(|axis| self.along(self.dims[axis], read[axis], chunk[axis]));
        let (elements, pieces) = axes.fold((1.0, 1.0), |all, axis| (all.0 * axis.0, all.1 * axis.1));
        Cost { bytes_needed: elements * self.element as f64, bytes_read: pieces * self.bytes(chunk), pieces }
    }

    fn contiguous_cost(&self, read: &[u64]) -> Cost {
        let needed = self.cost(read, Some(read)).bytes_needed;
        // From the last axis up, a piece grows while the gaps between its parts are shorter than a page.
        let (mut span, mut stride, mut axis) = (self.element as f64, self.element as f64, read.len());
        let mean = |axis: usize| self.along(self.dims[axis], read[axis], 1).0;
        while axis > 0 && stride - span < PAGE as f64 {
            axis -= 1;
            span += (mean(axis) - 1.0) * stride;
            stride *= self.dims[axis] as f64;
        }
        let pieces: f64 = (0..axis).map(mean).product();
        Cost { bytes_needed: needed, bytes_read: pieces * span.max(PAGE as f64).min(self.bytes(self.dims)), pieces }
    }

    /// What it takes to read the whole dataset once in each of the shapes.
    pub fn effort(&self, reads: &[Vec<u64>], chunk: Option<&[u64]>) -> f64 {
        reads.iter().map(|read| self.cost(read, chunk).effort()).sum()
    }

    /// The sizes that are worth trying along `axis`: round ones, and those that fit the reads or the dataset.
    fn candidates(&self, reads: &[Vec<u64>], axis: usize) -> Vec<u64> {
        let (dim, powers) = (self.dims[axis], || (0..=20).map(|power| 1_u64 << power));
        let fitted = reads.iter().map(|read| read[axis]).chain([dim]).flat_map(|size| {
            let parts = powers().chain([3, 5, 6, 10, 12, 20, 25, 50, 100]).map(move |parts| size.div_ceil(parts));
            parts.chain(powers().map(move |factor| size.saturating_mul(factor)))
        });
        let mut sizes: Vec<u64> =
            powers().chain(fitted).filter(|&size| size <= dim.min(CHUNK_SIZES.1 as u64)).collect();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }

    /// Improves two axes at a time, since under a limit on the size one can grow only if another shrinks.
    pub fn best_chunk(&self, reads: &[Vec<u64>]) -> Vec<u64> {
        let rank = self.dims.len();
        let candidates: Vec<_> = (0..rank).map(|axis| self.candidates(reads, axis)).collect();
        let score = |chunk: &[u64]| {
            let bytes = self.bytes(chunk);
            ((CHUNK_SIZES.0 / bytes).max(bytes / CHUNK_SIZES.1).max(1.0), self.effort(reads, Some(chunk)))
        };
        let mut best = (vec![1; rank], (f64::INFINITY, 0.0));
        loop {
            let before = best.1;
            for (first, second) in
                (0..rank).rev().flat_map(|first| (0..=first).rev().map(move |second| (first, second)))
            {
                let mut trial = best.0.clone();
                for (&one, &other) in
                    candidates[first].iter().flat_map(|one| candidates[second].iter().map(move |other| (one, other)))
                {
                    (trial[first], trial[second]) = (one, other);
                    if score(&trial) < best.1 {
                        best = (trial.clone(), score(&trial));
                    }
                }
            }
            if best.1 == before {
                return best.0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chunks_that_reads_meet_are_counted_exactly() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let dim = rng.u64(1..200);
            let (read, chunk) = (rng.u64(1..=dim), rng.u64(1..250));
            let met =
                (0..dim).step_by(read as usize).map(|start| (dim.min(start + read) - 1) / chunk - start / chunk + 1);
            let cost = Model { dims: &[dim], element: 1, is_aligned: true }.cost(&[read], Some(&[chunk]));
            assert!((cost.pieces - met.sum::<u64>() as f64 / dim.div_ceil(read) as f64).abs() < 1e-9);
        }
    }

    #[test]
    fn a_contiguous_dataset_costs_a_page_for_each_piece() {
        let model = Model { dims: &[1000, 2048], element: 8, is_aligned: true };
        let cost = |read: [u64; 2]| Some(model.cost(&read, None)).map(|cost| (cost.pieces, cost.ratio()));
        assert_eq!(
            [cost([10, 2048]), cost([1000, 1]), cost([10, 1024])],
            [(1.0, 1.0), (1000.0, 512.0), (10.0, 1.0)].map(Some)
        );
    }

    #[test]
    fn one_shape_of_read_wastes_nothing_and_two_get_a_compromise() {
        let model = Model { dims: &[3650, 720, 1440], element: 4, is_aligned: true };
        let (map, series) = (vec![1, 720, 1440], vec![3650, 1, 1]);
        assert_eq!(model.cost(&map, Some(&model.best_chunk(std::slice::from_ref(&map)))).ratio(), 1.0);
        let both = [map, series];
        let chunk = model.best_chunk(&both);
        assert!(both.iter().all(|read| model.cost(read, Some(&chunk)).ratio() < 200.0), "{chunk:?}");
    }
}
