# Sourced with $root set. `set_up` makes the checkout runnable, and is quick when there is nothing to do.
# Apart from Debian packages, all that it installs stays in .venv and .tools. On Windows it runs in Git Bash.

case "$(uname)" in
# There, `python3` is often only an advertisement for the Microsoft Store.
MINGW* | MSYS*) system=windows programs=Scripts first_python=python core=_core.pyd ;;
Linux) system=linux programs=bin first_python=python3 core=_core.abi3.so ;;
*) system=macos programs=bin first_python=python3 core=_core.abi3.so ;;
esac
tools="$root/.tools"
uv="$tools/uv/$programs/uv"
PATH="$root/.venv/$programs:$tools/cargo/bin:$tools/rust/bin:$PATH:$HOME/.cargo/bin"
if [ -d "$tools/rustup" ]; then
    export RUSTUP_HOME="$tools/rustup"
fi

has() {
    command -v "$1" >/dev/null 2>&1
}

give_up() {
    echo "error: $*" >&2
    exit 2
}

install_packages() {
    has apt-get || give_up "Install your system's equivalents of these Debian packages, then try again: $*"
    echo "Installing system packages: $*"
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null ||
        give_up "They could not be installed. Ask an administrator to run: apt-get install $*"
}

# Each argument is PROGRAM:PACKAGE.
need_programs() {
    wanted=""
    for pair; do
        has "${pair%:*}" || wanted="$wanted ${pair#*:}"
    done
    # shellcheck disable=SC2086
    [ -z "$wanted" ] || install_packages $wanted
}

# Prints the packages of those in a table that this machine lacks. Each row ends with a file and its package.
missing_libraries() {
    libraries=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)
    awk '!/^#/ { print $(NF - 1), $NF }' "$1" | while read -r file package; do
        case "$libraries" in
        *"$file "*) ;;
        *) printf ' %s' "$package" ;;
        esac
    done
}

need_system_packages() {
    case $system in
    windows)
        python -c "import venv" 2>/dev/null || give_up "Python 3 is needed, on the PATH. Install it from https://python.org, then try again."
        return
        ;;
    macos)
        # Without Apple's tools, these two exist but only offer to install them.
        cc --version >/dev/null 2>&1 && python3 -c "import venv" 2>/dev/null ||
            give_up "A C compiler and Python 3 are needed. On macOS: xcode-select --install"
        return
        ;;
    esac
    wanted=""
    has cc || wanted="$wanted gcc libc6-dev"
    has curl || wanted="$wanted curl ca-certificates"
    [ -x "$uv" ] || python3 -c "import ensurepip, venv" 2>/dev/null || wanted="$wanted python3 python3-venv"
    wanted="$wanted$(missing_libraries "$root/resources/linux-libraries.txt")"
    # shellcheck disable=SC2086
    [ -z "$wanted" ] || install_packages $wanted
}

rust_is_new_enough() {
    least=$(sed -n 's/^rust-version = "1\.\([0-9]*\)"/\1/p' "$root/core_rs/Cargo.toml")
    found=$(cargo --version 2>/dev/null | cut -d. -f2)
    [ "${found:-0}" -ge "$least" ]
}

need_rust() {
    rust_is_new_enough && return
    # Rust needs Microsoft's linker there, which only its own installer offers to fetch.
    [ $system != windows ] || give_up "Install Rust 1.$least or newer from https://rustup.rs, with the build tools that it offers, then try again."
    echo "Installing the Rust toolchain into $tools"
    mkdir -p "$tools"
    if has micromamba; then
        micromamba create -q -y -p "$tools/rust" -c conda-forge "rust>=1.$least" || true
    elif curl --proto =https -fsS -o "$tools/rustup-init.sh" https://sh.rustup.rs; then
        export RUSTUP_HOME="$tools/rustup"
        CARGO_HOME="$tools/cargo" sh "$tools/rustup-init.sh" -q -y --no-modify-path --profile minimal -c clippy -c rustfmt || true
    fi
    hash -r
    rust_is_new_enough || give_up "Rust could not be installed. Install 1.$least or newer from https://rustup.rs, then try again."
}

need_environment() {
    if [ ! -x "$uv" ]; then
        $first_python -m venv "$tools/uv"
        "$tools/uv/$programs/python" -m pip install -q uv
    fi
    # uv fetches a Python if the system's is too old.
    [ -x "$root/.venv/$programs/python" ] || "$uv" venv -q --python ">=3.11" "$root/.venv"
}

# Succeeds if the files differ from when `note_done` was last called for this name.
has_changed() {
    stamp="$root/.venv/$1.stamp"
    shift
    fingerprint=$(cd "$root" && find "$@" -type f -exec cksum {} + | sort | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" != "$fingerprint" ]
}

note_done() {
    echo "$fingerprint" >"$stamp"
}

# Its arguments go to `uv pip install`.
set_up() {
    need_system_packages
    need_rust
    need_environment
    export VIRTUAL_ENV="$root/.venv"
    if has_changed "packages$#" pyproject.toml constraints.txt; then
        echo "Installing Python packages"
        "$uv" pip install -q --compile-bytecode -r "$root/pyproject.toml" -c "$root/constraints.txt" maturin "$@"
        note_done
    fi
    if has_changed core pyproject.toml core_rs/Cargo.toml core_rs/Cargo.lock core_rs/bridge core_rs/engine/Cargo.toml core_rs/engine/src ||
        [ ! -f "$root/studio/$core" ]; then
        echo "Building the core. The first time takes a few minutes."
        (cd "$root" && PATH="$tools/uv/$programs:$PATH" maturin develop -q --release --uv)
        note_done
    fi
}
