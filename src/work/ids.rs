//! The ids of records: making them, and finding what a user means by one.

use fastrand::Rng;

use super::text::{refuse, some_of};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::sys::random;

/// Without letters that read as digits.
const LETTERS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

fn spell(prefix: char, numbers: [usize; 5]) -> String {
    let letters = numbers.map(|number| LETTERS[number % LETTERS.len()]);
    format!("{prefix}-{}", String::from_utf8_lossy(&letters))
}

/// A new id such as `T-4k7m2`.
pub fn fresh(host: &Host, prefix: char, is_taken: impl Fn(&str) -> bool) -> String {
    // The sample is made anew for each command, and its ids must stay the same.
    let seed = if host.demo { prefix.into() } else { u64::from_le_bytes(random::bytes()) };
    let mut random = Rng::with_seed(seed);
    loop {
        let id = spell(prefix, [(); 5].map(|()| random.usize(..LETTERS.len())));
        if !is_taken(&id) {
            return id;
        }
    }
}

/// An id that is the same on every machine, for a record that comes from elsewhere.
pub fn derived(prefix: char, key: &str) -> String {
    let hash = blake3::hash(key.as_bytes());
    spell(prefix, std::array::from_fn(|index| hash.as_bytes()[index].into()))
}

/// The record that `query` names: by its id or an alias, or by a unique start of its id, in any
/// letter case and with or without the `T-`. `names` gives the id and the aliases.
pub fn find<'a, T>(
    query: &str,
    records: impl Iterator<Item = &'a T> + Clone,
    damaged: &[(String, Error)],
    names: impl Fn(&'a T) -> (&'a str, &'a [String]),
) -> Result<Option<&'a T>> {
    let query = query.trim();
    let is_named = |record: &&'a T| {
        let (id, aliases) = names(record);
        id.eq_ignore_ascii_case(query) || aliases.iter().any(|it| it.eq_ignore_ascii_case(query))
    };
    let starts =
        |text: &str| text.get(..query.len()).is_some_and(|it| it.eq_ignore_ascii_case(query));
    let begins = |id: &str| {
        !query.is_empty()
            && (starts(id) || id.split_once('-').is_some_and(|(_, bare)| starts(bare)))
    };
    let mut found: Vec<_> = records.clone().filter(is_named).collect();
    if let Some(exact) = found.iter().find(|it| names(it).0 == query) {
        return Ok(Some(exact));
    }
    if found.is_empty() {
        if let Some((_, error)) = damaged.iter().find(|(id, _)| begins(id)) {
            return Err(error.clone());
        }
        found.extend(records.filter(|it| begins(names(it).0)));
    }
    if found.len() > 1 {
        let ids = some_of(found.iter().map(|it| names(it).0));
        return Err(refuse!(Usage, "ambiguous-id", query = query, ids = ids));
    }
    Ok(found.pop())
}
