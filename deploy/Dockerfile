# From the top of the checkout:  docker build -f deploy/Dockerfile -t saywell .
FROM python:3.14-slim AS build
# Optional parts, such as "cluster" or "cluster,lips".
ARG EXTRAS="cluster"
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY core core
COPY plugins plugins
COPY adapters adapters
RUN python -m venv /usr/local/saywell && /usr/local/saywell/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.14-slim
COPY --from=build /usr/local/saywell /usr/local/saywell
RUN useradd --uid 1000 --no-create-home --home-dir /cache saywell \
    && install -d -o saywell -g saywell -m 700 /data /cache
# The models are downloaded into /cache at the first start.
ENV PATH=/usr/local/saywell/bin:$PATH \
    SAYWELL_DATA_DIR=/data \
    SAYWELL_SERVER_HOST=0.0.0.0 \
    XDG_CACHE_HOME=/cache
USER saywell
WORKDIR /data
VOLUME ["/data", "/cache"]
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz', timeout=10)"]
ENTRYPOINT ["saywell"]
CMD ["serve"]
