FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/install scripts/
RUN scripts/install build image
# Debian's GCC and CMake are too old. In one prefix, CMake's libraries would hide Debian's from GCC.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN micromamba create --yes --prefix /opt/gcc --channel conda-forge gxx=16 \
    && micromamba create --yes --prefix /opt/cmake --channel conda-forge cmake=4.4
ENV PATH=/opt/cmake/bin:$PATH CXX="/opt/gcc/bin/g++ --sysroot=/" LDFLAGS=-Wl,-rpath,/opt/gcc/lib
COPY . .
RUN scripts/build mayfly-server mayfly-cli mayfly-bench \
    && cmake --install build --component programs --prefix /installed

FROM debian:12-slim
RUN --mount=source=scripts/install,target=/tmp/install \
    /tmp/install runtime \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 mayfly \
    && useradd --uid 10001 --gid mayfly mayfly \
    && install --directory --owner mayfly --group mayfly --mode 700 /data
COPY --from=build /installed /usr/local
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 6379 6380 6381
# Published ports do not reach a container's own loopback, so it needs MAYFLY_REQUIREPASS.
ENTRYPOINT ["mayfly-server", "--bind", "0.0.0.0", "--dir", "/data"]
