//! Stages the resources and the examples, which maturin then places inside the Python package.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let shipped = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("shipped");
    if shipped.exists() {
        fs::remove_dir_all(&shipped)?;
    }
    for folder in ["resources", "projects"] {
        println!("cargo::rerun-if-changed=../../{folder}");
        copy(&Path::new("../..").join(folder), &shipped.join(folder))?;
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
