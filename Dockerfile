FROM python:3.12-slim AS build
COPY pyproject.toml constraints.txt README.md /source/
COPY service /source/service
COPY worker /source/worker
COPY clustering /source/clustering
RUN python -m venv /opt/fiedler \
    && /opt/fiedler/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[s3]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home fiedler && install -d -o fiedler -g fiedler -m 700 /data
COPY --from=build /opt/fiedler /opt/fiedler
ENV PATH=/opt/fiedler/bin:$PATH \
    NUMBA_CACHE_DIR=/home/fiedler/kernels \
    FIEDLER_DATA_DIR=/data \
    FIEDLER_HOST=0.0.0.0
USER 10001
WORKDIR /home/fiedler
# A container on a like processor then starts with its kernels compiled.
RUN ["python", "-c", "from worker.warmup import warm_up; warm_up()"]
EXPOSE 8000
CMD ["fiedler", "api"]
