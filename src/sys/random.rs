//! Unpredictable bytes, for ids, nonces and keys.

pub fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

/// `N` random bytes as hex digits.
pub fn hex<const N: usize>() -> String {
    hex::encode(bytes::<N>())
}
