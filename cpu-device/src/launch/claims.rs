//! Deals the tiles of a launch out to threads.
//!
//! Each thread starts on a share of its own, the same one from launch to launch, so that its data is still in its
//! cache. It then helps with the others' shares.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use smallvec::SmallVec;

/// On a cache line of its own.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

pub(super) struct Claims {
    shares: SmallVec<[Share; 4]>,
    arrivals: AtomicUsize,
}

impl Claims {
    pub fn new(tiles: Range<u64>, threads: usize) -> Self {
        let bound = |number: usize| {
            tiles.start + (u128::from(tiles.end - tiles.start) * number as u128 / threads as u128) as u64
        };
        let shares = (0..threads).map(|number| Share { next: bound(number).into(), end: bound(number + 1) }).collect();
        Self { shares, arrivals: 0.into() }
    }

    /// The runs of tiles for the calling thread. They get shorter, so that few claims are made and all finish together.
    pub fn runs(&self) -> impl Iterator<Item = Range<u64>> {
        let own = self.arrivals.fetch_add(1, Relaxed);
        let shares = self.shares.iter().cycle().skip(own).take(self.shares.len());
        shares.flat_map(|share| {
            let end_of_run = |start: u64| start + ((share.end - start) / 4).max(1);
            std::iter::from_fn(move || {
                let start =
                    share.next.fetch_update(Relaxed, Relaxed, |start| (start < share.end).then(|| end_of_run(start)));
                start.ok().map(|start| start..end_of_run(start))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tile_is_claimed_once() {
        for (tiles, threads) in [(5..6, 1), (0..7, 3), (10..1000, 4), (0..64, 64)] {
            let claims = Claims::new(tiles.clone(), threads);
            let mut all: Vec<u64> = std::thread::scope(|scope| {
                let helpers: Vec<_> =
                    (0..2).map(|_| scope.spawn(|| claims.runs().flatten().collect::<Vec<_>>())).collect();
                claims.runs().flatten().chain(helpers.into_iter().flat_map(|helper| helper.join().unwrap())).collect()
            });
            all.sort_unstable();
            assert_eq!(all, tiles.collect::<Vec<_>>());
        }
    }
}
