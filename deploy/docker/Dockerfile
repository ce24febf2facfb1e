# One image for every role. From the top of a clone: docker build -f deploy/docker/Dockerfile -t batchyard .
FROM debian:12-slim AS build
WORKDIR /src
COPY tools/install-packages.sh tools/
RUN apt-get update && apt-get install -y --no-install-recommends make && tools/install-packages.sh deb
COPY . .
RUN make deb

FROM debian:12-slim
COPY --from=build /src/build/batchyard_*.deb /tmp/
# The user has a fixed number, and owns the folders on which volumes are mounted, so that new volumes are its own.
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/batchyard batchyard \
    && apt-get update \
    && apt-get install -y --no-install-recommends /tmp/batchyard_*.deb ca-certificates redis-server tini \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o batchyard -g batchyard /data /redis /keys/coordinator /keys/worker /keys/operator
USER 10001:10001
WORKDIR /data
# tini reaps what jobs' commands leave behind, and passes SIGTERM to the program alone.
ENTRYPOINT ["tini", "--"]
CMD ["batchctl", "--help"]
