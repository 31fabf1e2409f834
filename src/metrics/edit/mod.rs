//! Edit distances between sequences of symbols: bytes, code points or word numbers.
//!
//! The quadratic ones are bit-parallel. They cut one sequence, the pattern, into strips of a few
//! machine words, and sweep the other, the text, once for each strip. Only the [`Masks`] of one
//! strip exist at a time, so memory is linear whatever the size of the alphabet.

pub(crate) mod jaro;
pub(crate) mod lcs;
pub(crate) mod levenshtein;
pub(crate) mod script;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

/// Words in a strip: as many as stay in registers.
const WIDE: usize = 4;
/// Symbols swept between reports to the budget.
const STRIDE: usize = 1 << 14;

pub(crate) trait Symbol: Copy + Eq + Into<u32> {}
impl Symbol for u8 {}
impl Symbol for u32 {}

/// For each symbol, a bit for every place in a strip of `W` words where it stands.
pub(crate) struct Masks<const W: usize> {
    low: [[u64; W]; 256],
    high: FxHashMap<u32, [u64; W]>,
}

impl<const W: usize> Masks<W> {
    const EMPTY: Self = Self { low: [[0; W]; 256], high: FxHashMap::with_hasher(rustc_hash::FxBuildHasher) };

    /// Marks the places of `strip`. Filling in place spares a copy of the table.
    fn fill<T: Symbol>(&mut self, strip: &[T]) {
        for (place, &symbol) in strip.iter().enumerate() {
            let mask = match self.low.get_mut(symbol.into() as usize) {
                Some(mask) => mask,
                None => self.high.entry(symbol.into()).or_insert([0; W]),
            };
            mask[place / 64] |= 1 << (place % 64);
        }
    }

    #[inline]
    fn get(&self, symbol: impl Symbol) -> &[u64; W] {
        let low = self.low.get(symbol.into() as usize);
        low.or_else(|| self.high.get(&symbol.into())).unwrap_or(&[0; W])
    }
}

/// How many symbols the sequences share at their start.
pub(crate) fn common_prefix<T: Eq>(a: &[T], b: &[T]) -> usize {
    a.iter().zip(b).take_while(|(x, y)| x == y).count()
}

/// How many symbols the sequences share at their end.
pub(crate) fn common_suffix<T: Eq>(a: &[T], b: &[T]) -> usize {
    let pairs = a.iter().rev().zip(b.iter().rev());
    pairs.take_while(|(x, y)| x == y).count()
}

/// The sequences without their shared start and end, which no edit touches.
fn differing<'a, T: Eq>(a: &'a [T], b: &'a [T]) -> (&'a [T], &'a [T]) {
    let start = common_prefix(a, b);
    let (a, b) = (&a[start..], &b[start..]);
    let end = common_suffix(a, b);
    (&a[..a.len() - end], &b[..b.len() - end])
}

/// The shorter sequence, then the longer.
fn by_length<'a, T>((a, b): (&'a [T], &'a [T])) -> (&'a [T], &'a [T]) {
    if a.len() <= b.len() { (a, b) } else { (b, a) }
}

pub(crate) fn reversed<T: Copy>(symbols: &[T]) -> Vec<T> {
    symbols.iter().rev().copied().collect()
}

fn bit(word: u64, place: usize) -> bool {
    word >> (place % 64) & 1 == 1
}
