//! `wasm`: runs a grader that was compiled to WebAssembly, as a [`Module`].

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::BoxFuture;

use super::setup::{ConfigError, Fields, Options, Place};
use super::{Call, Kind, Stop};
use crate::limits::Limits;
use crate::outcome::{ErrorKind, GradeError, Scored};
use crate::sandbox::Lane;
use crate::wasm::Module;

struct Wasm {
    options: Options,
    limits: Limits,
    lane: Lane,
    place: Place,
    bytes: Vec<u8>,
    module: Option<Module>,
}

pub(super) fn read(fields: &mut Fields) -> Result<Box<dyn Kind>, ConfigError> {
    let (key, bytes) = match (fields.optional("path")?, fields.optional::<&str>("base64")?) {
        (Some(path), None) => ("path", fields.folder("path")?.read_wasm(path, fields.limits().module)),
        (None, Some(text)) => {
            // Tools and YAML both wrap long lines.
            let decoded = BASE64_STANDARD.decode(text.split_ascii_whitespace().collect::<String>());
            ("base64", decoded.map_err(|error| format!("not base64: {error}")))
        }
        (None, None) => return Err(fields.missing("path")),
        (Some(_), Some(_)) => return Err(fields.error("base64", "give `path` or `base64`, not both")),
    };
    Ok(Box::new(Wasm {
        options: fields.options().clone(),
        limits: fields.limits().clone(),
        lane: fields.options().lanes.lane(),
        place: fields.place(key),
        bytes: bytes.map_err(|problem| fields.error(key, problem))?,
        module: None,
    }))
}

impl Kind for Wasm {
    fn grade<'a>(&'a self, call: &'a mut Call<'_>) -> BoxFuture<'a, Result<Scored, Stop>> {
        Box::pin(async move {
            let unloaded = || GradeError::new(ErrorKind::Internal, "the module was never loaded");
            let module = self.module.as_ref().ok_or_else(unloaded)?;
            let graded = self.lane.run(|| module.grade(call.row.sample.whole(), &call.row.item, call.seed)).await;
            call.logs = graded.logs;
            Ok(graded.result?)
        })
    }

    fn prepare<'a>(&'a mut self, _: &'a mut Vec<ConfigError>) -> BoxFuture<'a, Result<(), ConfigError>> {
        Box::pin(async move {
            let bytes = std::mem::take(&mut self.bytes);
            let cache = self.options.runtime.cache().map_err(|error| self.place.error(error))?;
            let loaded = Module::load(&bytes, cache, self.options.wasm_compiler.as_ref(), &self.limits).await;
            self.module = Some(loaded.map_err(|error| self.place.error(error))?);
            Ok(())
        })
    }
}
