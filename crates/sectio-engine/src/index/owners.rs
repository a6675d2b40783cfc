//! Which document each passage of a snapshot belongs to.
//!
//! A search asks this for every posting. With a number for each of millions of passages, waiting
//! for memory was a tenth of it. A document's passages are consecutive, so one bit for each passage
//! marks where a run starts, and counting those bits gives the run.

use super::Address;

const WORD_BITS: usize = u64::BITS as usize;

#[derive(Default)]
pub struct Owners {
    words: Vec<Word>,
    /// The owner of each run, and its length.
    owners: Vec<u32>,
    lengths: Vec<u32>,
    addresses: usize,
}

/// The bits of 64 consecutive addresses.
#[derive(Clone, Copy)]
struct Word {
    starts: u64,
    /// How many runs start at lower addresses.
    runs_before: u32,
}

impl Owners {
    /// One past the last address.
    pub fn addresses(&self) -> usize {
        self.addresses
    }

    /// Gives the next `length` addresses to `owner`.
    pub fn push(&mut self, owner: u32, length: u32) {
        if length == 0 {
            return;
        }
        let start = self.addresses;
        self.add_words_up_to(start + 1);
        self.words[start / WORD_BITS].starts |= 1 << (start % WORD_BITS);
        self.owners.push(owner);
        self.lengths.push(length);
        self.addresses += length as usize;
        self.add_words_up_to(self.addresses);
    }

    fn add_words_up_to(&mut self, addresses: usize) {
        let word = Word {
            starts: 0,
            runs_before: self.owners.len() as u32,
        };
        self.words.resize(addresses.div_ceil(WORD_BITS), word);
    }

    #[inline]
    pub fn get(&self, address: Address) -> Option<u32> {
        let address = address as usize;
        if address >= self.addresses {
            return None;
        }
        let word = self.words[address / WORD_BITS];
        let up_to_address = word.starts << (WORD_BITS - 1 - address % WORD_BITS);
        let runs = word.runs_before + up_to_address.count_ones();
        Some(self.owners[runs as usize - 1])
    }

    /// Each run's owner and length, in order.
    pub fn runs(&self) -> impl Iterator<Item = (u32, u32)> {
        let lengths = self.lengths.iter().copied();
        self.owners.iter().copied().zip(lengths)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_plain_list() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut owners = Owners::default();
        let mut plain = Vec::new();
        for owner in 0..500 {
            let length = random.choice([0, 1, 1, 2, 63, 64, 65, 200]).unwrap();
            owners.push(owner, length);
            plain.extend(std::iter::repeat_n(owner, length as usize));
        }
        for address in 0..plain.len() + 100 {
            assert_eq!(owners.get(address as Address), plain.get(address).copied());
        }
    }
}
