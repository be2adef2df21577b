//! Seeded choices that stay the same on every machine and in every release.

/// BLAKE3's output stream, keyed by a purpose and a seed.
pub struct Draws(blake3::OutputReader);

impl Draws {
    pub fn new(purpose: &str, seed: u32) -> Self {
        Self(blake3::Hasher::new().update(format!("{purpose}/{seed}").as_bytes()).finalize_xof())
    }

    pub fn within(&mut self, range: std::ops::Range<usize>) -> usize {
        let mut bytes = [0; 8];
        self.0.fill(&mut bytes);
        range.start + (u64::from_le_bytes(bytes) % range.len() as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.within(0..items.len())]
    }

    /// Puts `item` anywhere in `list`.
    pub fn insert<T>(&mut self, list: &mut Vec<T>, item: T) {
        list.insert(self.within(0..list.len() + 1), item);
    }
}
