# Build from the repository's root: docker build -f docker/Dockerfile -t graphrec .
# No stage holds Neo4j's jars, which are under the GPL.

FROM python:3.11-slim-bookworm AS base
RUN useradd --uid 1000 --create-home graphrec \
    && install --directory --owner graphrec --group graphrec --mode 700 \
        /data /src /home/graphrec/.cache

FROM base AS build
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY graphrec graphrec
COPY cypher cypher
RUN python -m venv /opt/graphrec && /opt/graphrec/bin/pip install --no-cache-dir .

FROM base AS test
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium make \
    && rm -rf /var/lib/apt/lists/*
USER 1000:1000
WORKDIR /src
COPY --chown=1000:1000 . .
RUN UV_NO_CACHE=1 make .venv/.dev
ENV CI=true
CMD ["bash", ".ci/run"]

FROM base AS service
COPY --from=build /opt/graphrec /opt/graphrec
# The package's folder is read-only, so compiled loops are kept beside the models.
ENV PATH=/opt/graphrec/bin:$PATH GRAPHREC_HOME=/data NUMBA_CACHE_DIR=/data/compiled
USER 1000:1000
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=3m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["graphrec"]
CMD ["serve", "--host", "0.0.0.0"]
