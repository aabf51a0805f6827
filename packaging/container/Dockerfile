# Runs `studio serve` or `studio worker`, and has no window. Build it from the repository's root:
#   docker build --file packaging/container/Dockerfile --tag supervisor-studio .

FROM rust:1.95.0-slim-bookworm AS rust

# The full image has the linker that Rust needs, so nothing is taken from apt.
FROM python:3.11.14-bookworm AS build

COPY --from=rust /usr/local/rustup /usr/local/rustup
COPY --from=rust /usr/local/cargo /usr/local/cargo

ENV CARGO_HOME=/usr/local/cargo \
    PATH=/usr/local/cargo/bin:$PATH \
    RUSTUP_HOME=/usr/local/rustup \
    UV_COMPILE_BYTECODE=1 \
    UV_LINK_MODE=copy \
    UV_PYTHON_DOWNLOADS=never

WORKDIR /source

# The libraries come before the source, so that a change to it does not fetch them again.
COPY constraints.txt pyproject.toml packaging/container/left-out.txt ./

RUN --mount=type=cache,target=/root/.cache \
    python -m pip install uv==0.13.15 \
    && uv venv /opt/studio \
    && uv pip install --python /opt/studio --requirements pyproject.toml --extra temporal \
        --constraints constraints.txt --excludes left-out.txt --only-binary :all:

COPY . .

RUN --mount=type=cache,target=/root/.cache \
    --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/source/core_rs/target,sharing=locked \
    uv pip install --python /opt/studio --no-deps --reinstall --build-constraints constraints.txt .

FROM python:3.11.14-slim-bookworm

LABEL org.opencontainers.image.title="Supervisor Studio"

# The built-in model needs it. Debian keeps only the newest version of a package, so it cannot be pinned.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

# A new volume takes the owner of the folder that it covers.
RUN groupadd --gid 10001 studio \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /data --shell /usr/sbin/nologin studio \
    && install --directory --owner studio --group studio --mode 700 /data

COPY --from=build /opt/studio /opt/studio

ENV PATH=/opt/studio/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    STUDIO_HOME=/data/studio

USER 10001:10001

WORKDIR /project

VOLUME /data

EXPOSE 8000

# With http.client, since urllib would send even this through a proxy that the environment names.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-I", "-S", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000, timeout=4); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]

ENTRYPOINT ["studio"]

CMD ["serve", "project.json", "--host", "0.0.0.0", "--port", "8000"]
