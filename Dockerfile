FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release

FROM debian:bookworm-slim
# /state is open to all because the container runs as whoever owns the mounted folder.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -m 1777 /state /workspace
COPY --from=build /src/target/release/sectio /usr/local/bin/sectio
ENV SECTIO_ROOT=/workspace SECTIO_HOME=/state/home
USER 65534:65534
WORKDIR /workspace
EXPOSE 8000
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8000/health"]
ENTRYPOINT ["sectio"]
CMD ["serve", "--http", "0.0.0.0:8000"]
