//! One half of one case: its file, its sizes, its clock and its digest. The rivals share this file.

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub struct Job {
    pub path: PathBuf,
    shape: u64,
    started: Instant,
    pub elapsed: Duration,
    pub digest: u64,
}

pub fn mix(x: usize) -> usize {
    let x = x as u64;
    let x = (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
    let x = (x ^ x >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (x ^ x >> 32) as usize
}

/// A smooth signal plus noise at instrument precision.
pub fn field(count: usize) -> Vec<f32> {
    let wave: Vec<f32> = (0..4099).map(|i| 280.0 + 20.0 * (i as f32 * 0.00613).sin()).collect();
    (0..count).map(|i| (wave[i % 4099] * 128.0 + (mix(i) % 64) as f32).round() / 128.0).collect()
}

/// Touched memory, so that page faults are not timed.
pub fn room(count: usize) -> Vec<f32> {
    vec![1.0; count]
}

impl Job {
    pub fn new(path: PathBuf, shape: u64) -> Self {
        Self { path, shape, started: Instant::now(), elapsed: Duration::ZERO, digest: 0 }
    }

    /// `size`, shifted by up to 30% unless the shape number is 0.
    pub fn sized(&self, size: usize) -> usize {
        if self.shape == 0 { size } else { size * (70 + mix(self.shape as usize * 1_000_003 + size) % 61) / 100 }
    }

    pub fn start(&mut self) {
        self.started = Instant::now();
    }

    pub fn stop(&mut self) {
        self.elapsed += self.started.elapsed();
    }

    pub fn absorb<T: bytemuck::Pod>(&mut self, values: &[T]) {
        for piece in bytemuck::cast_slice::<T, u8>(values).chunks(8) {
            let mut word = [0; 8];
            word[..piece.len()].copy_from_slice(piece);
            let mixed = (self.digest ^ u64::from_le_bytes(word)).wrapping_mul(0x100_0000_01b3);
            self.digest = mixed.wrapping_add(self.digest >> 47);
        }
    }
}
