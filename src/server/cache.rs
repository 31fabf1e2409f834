//! The [`Cache`] keeps loaded graders by the hash of their config, in two generations. Using a grader moves it to
//! the young one. When that is full it becomes the old one, and what was left in the old one is dropped.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::App;
use crate::json::Value;
use crate::sandbox::lock;
use crate::{ConfigError, Grader};

const GENERATION_BYTES: usize = 128 << 20;
/// A generous allowance for what loading adds to a config. Snapshots have a bound of their own.
const BYTES_PER_GRADER: usize = 256 << 10;
const BYTES_PER_CONFIG_BYTE: usize = 4;

type Slot = Arc<OnceCell<Result<Grader, ConfigError>>>;
type Generation = HashMap<blake3::Hash, Slot>;

#[derive(Default)]
pub(super) struct Cache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: Generation,
    young_bytes: usize,
    old: Generation,
}

impl Cache {
    pub(super) fn len(&self) -> usize {
        let generations = lock(&self.0);
        generations.young.len() + generations.old.len()
    }

    fn slot(&self, key: blake3::Hash, config: &Value) -> Slot {
        // Declared first, so that it is dropped after the lock is released.
        let _expired;
        let mut generations = lock(&self.0);
        if let Some(slot) = generations.young.get(&key) {
            return slot.clone();
        }
        let slot = generations.old.remove(&key).unwrap_or_default();
        let bytes = BYTES_PER_GRADER + BYTES_PER_CONFIG_BYTE * config.weight();
        if generations.young_bytes + bytes > GENERATION_BYTES {
            let young = std::mem::take(&mut generations.young);
            _expired = std::mem::replace(&mut *generations, Generations { old: young, ..Generations::default() });
        }
        generations.young_bytes += bytes;
        generations.young.insert(key, slot.clone());
        slot
    }

    fn forget(&self, key: &blake3::Hash) {
        let mut generations = lock(&self.0);
        generations.young.remove(key);
        generations.old.remove(key);
    }
}

impl App {
    /// Requests that race share one load. If the one that is loading hangs up, the next takes over.
    pub(super) async fn load(&self, config: &Value) -> Result<Grader, ConfigError> {
        let key = blake3::hash(config.to_string().as_bytes());
        let load = async {
            self.metrics.count_load();
            // A module body can loop too.
            let (options, lane) = (&self.settings.options, self.settings.options.lanes.lane());
            let grader = lane.run(|| Box::pin(Grader::from_value(config.clone(), options))).await;
            // The cause may pass, so a later request tries again.
            Ok(grader.inspect_err(|_| self.cache.forget(&key))?.with_seed(self.settings.seed))
        };
        self.cache.slot(key, config).get_or_init(|| load).await.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grader_in_use_outlasts_any_number_of_others_and_the_cache_stays_bounded() {
        let cache = Cache::default();
        let slot = |number: u32| cache.slot(blake3::hash(&number.to_le_bytes()), &Value::Null);
        let (kept, unused) = (slot(0), slot(1));
        for number in 2..5000 {
            slot(number);
            assert!(number % 100 > 0 || Arc::ptr_eq(&kept, &slot(0)));
            assert!(cache.len() <= 2 * GENERATION_BYTES / BYTES_PER_GRADER);
        }
        assert!(!Arc::ptr_eq(&unused, &slot(1)));
    }
}
