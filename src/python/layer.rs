//! A [`Layer`] is a snapshot of the interpreter with some [`Libraries`] imported and warmed. It is built with
//! a stopped clock and fixed randomness, and no user's code shapes it, so it can be cached and shared.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::door::Role;
use super::libraries::Libraries;
use super::machine::Machine;
use super::marshal::Request;
use super::runtime::Installation;
use crate::cache::{At, SetupError};
use crate::limits::Limits;
use crate::sandbox::{Call, Engine, Patch, Snapshot, Stop};

const MEMORY: &str = "memory.cwasm";
const ADDRESSES: &str = "addresses.json";

pub(crate) struct Layer {
    pub(super) snapshot: Snapshot,
    pub(super) patch: Option<Patch>,
    pub(super) addresses: Addresses,
}

/// Places in a layer's memory that the host needs.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Addresses {
    /// The Python function that takes every [`Request`].
    pub(super) entry: u32,
    /// The state of each global random generator that a machine must seed.
    pub(super) generators: Vec<u32>,
}

impl Layer {
    /// Warms `libraries` on `base`, or starts from the bare interpreter.
    pub(super) async fn build(
        installation: &Arc<Installation>,
        base: Option<&Self>,
        libraries: Libraries,
    ) -> Result<Self, SetupError> {
        let call =
            Call::admit_setup(&installation.engine, Limits { time: Duration::from_mins(10), ..Limits::default() });
        let built = call.run(async {
            let mut process = installation.process(&call, None);
            process.freeze();
            let role = Role::new(installation);
            let mut machine = match base {
                Some(base) => Machine::start(base, process, role).await?,
                None => Machine::boot(process, role).await?,
            };
            let names = if base.is_some() { libraries.names() } else { vec!["stdlib"] };
            let generators = machine.call(&Request::new("_gradebox.layer:warm").text(&names.join(" "))).await?;
            let generators = serde_json::from_slice(generators).map_err(Stop::internal)?;
            machine.find_generators(generators)?;
            machine.settle().await?;
            if !machine.process().is_pure() {
                return Err(Stop::internal("warming left files, descriptors or children behind"));
            }
            machine.snapshot()
        });
        built.await.map_err(|stop| {
            SetupError(format!("{}\n{}", SetupError::from(stop), String::from_utf8_lossy(&call.logs.take())))
        })
    }

    pub(super) fn save(&self, folder: &Path) -> Result<(), SetupError> {
        fs::write(folder.join(MEMORY), self.snapshot.to_bytes()?).at(folder)?;
        fs::write(folder.join(ADDRESSES), serde_json::to_vec(&self.addresses).at(folder)?).at(folder)
    }

    pub(super) fn load(engine: &Engine, folder: &Path) -> Result<Self, SetupError> {
        let addresses = serde_json::from_slice(&fs::read(folder.join(ADDRESSES)).at(folder)?).at(folder)?;
        Ok(Self { snapshot: Snapshot::load(engine, &folder.join(MEMORY))?, patch: None, addresses })
    }
}
