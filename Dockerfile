FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin gradebox
RUN target/release/gradebox runtime download /downloads

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home gradebox
COPY --from=build /source/target/release/gradebox /usr/local/bin/
COPY --from=build --chown=10001 /downloads /opt/downloads
USER 10001
ENV GRADEBOX_HOME=/home/gradebox/runtime GRADEBOX_LISTEN=0.0.0.0:8000
RUN gradebox runtime install --from /opt/downloads
EXPOSE 8000
# Compiled code fits one kind of processor. On another, this compiles it again, with no network; else it is instant.
ENTRYPOINT ["sh", "-c", "gradebox runtime install --from /opt/downloads && exec gradebox \"$@\"", "gradebox"]
CMD ["serve"]
