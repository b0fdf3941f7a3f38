FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install scripts/
RUN scripts/install build
COPY . .
RUN scripts/build mayfly-server

FROM debian:12-slim
RUN --mount=source=scripts/install,target=/tmp/install \
    /tmp/install runtime \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 mayfly \
    && useradd --uid 10001 --gid mayfly mayfly \
    && install --directory --owner mayfly --group mayfly --mode 700 /data
COPY --from=build /src/build/bin/mayfly-server /usr/local/bin/
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 6379 6380 6381
# Published ports do not reach a container's own loopback, so it needs MAYFLY_REQUIREPASS.
ENTRYPOINT ["mayfly-server", "--bind", "0.0.0.0", "--dir", "/data"]
