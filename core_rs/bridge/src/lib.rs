//! The private Python module `studio._core`. Everything crosses as JSON; `studio/_core.pyi` describes it.

mod clock;
mod direct;
mod dispatcher;
mod driver;
mod inbox;
mod outbox;
mod run;
mod solo;
mod store;
mod syncer;
mod view;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use studio_engine::language::{Context, Program};
use studio_engine::plan::{self, TeamSpec};
use studio_engine::value::to_json;

pyo3::create_exception!(_core, JournalError, pyo3::exceptions::PyException, "A journal cannot be used.");

fn parse<T: DeserializeOwned>(json: &[u8]) -> PyResult<T> {
    serde_json::from_slice(json).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// What these locks guard stays usable after a panic elsewhere.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen, module = "studio._core")]
struct Plan(Arc<plan::Plan>);

#[pymethods]
impl Plan {
    #[new]
    fn new(teams: &[u8]) -> PyResult<Self> {
        match plan::Plan::compile(&parse::<Vec<TeamSpec>>(teams)?) {
            Ok(plan) => Ok(Self(Arc::new(plan))),
            Err(problems) => Err(PyValueError::new_err(problems[0].message.clone())),
        }
    }

    fn most_rounds(&self) -> Vec<Vec<u64>> {
        self.0.most_rounds()
    }
}

#[pyfunction]
fn problems(teams: &[u8]) -> PyResult<Vec<u8>> {
    Ok(to_json(&plan::Plan::compile(&parse::<Vec<TeamSpec>>(teams)?).err().unwrap_or_default()))
}

#[pyclass(frozen, module = "studio._core")]
struct Template(Program);

#[pymethods]
impl Template {
    #[new]
    fn new(source: &str) -> PyResult<Self> {
        Program::template(source).map(Self).map_err(PyValueError::new_err)
    }

    fn render(&self, py: Python<'_>, context: &[u8]) -> PyResult<Vec<u8>> {
        #[derive(Deserialize)]
        struct Owned {
            input: Value,
            request: Value,
            results: Map<String, Value>,
            #[serde(default)]
            details: Map<String, Value>,
        }
        py.detach(|| {
            let Owned { input, request, results, details } = parse(context)?;
            let results = results.iter().map(|(name, value)| (name.as_str(), value)).collect();
            let details = details.iter().map(|(name, value)| (name.as_str(), value)).collect();
            let value = self.0.render(&Context { input: &input, request: &request, results, details });
            Ok(to_json(&value.map_err(PyValueError::new_err)?))
        })
    }
}

#[pyfunction]
fn is_owned(folder: PathBuf) -> bool {
    store::is_owned(&folder)
}

#[pyfunction]
fn inheritance(py: Python<'_>, parent: PathBuf, newest: PathBuf, fork: &[u8]) -> PyResult<Vec<u8>> {
    let fork = parse(fork)?;
    let found = py.detach(|| run::inheritance(&parent, &newest, fork)).map_err(JournalError::new_err)?;
    Ok(to_json(&found))
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::direct::DirectNodes;
    #[pymodule_export]
    use super::dispatcher::Dispatcher;
    #[pymodule_export]
    use super::solo::Solo;
    #[pymodule_export]
    use super::view::{Details, Trace};
    #[pymodule_export]
    use super::{JournalError, Plan, Template, inheritance, is_owned, problems};
}
