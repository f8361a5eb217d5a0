# Build from the repository's root: docker build --file infra/Dockerfile .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/driftward \
    && /opt/driftward/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --home-dir /tmp driftward
COPY --from=build /opt/driftward /opt/driftward
# Numba compiles for the processor that it finds, and needs a writable place for the result.
ENV PATH=/opt/driftward/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba PYTHONUNBUFFERED=1
USER 10001
WORKDIR /tmp
ENTRYPOINT ["driftward"]
CMD ["worker"]
