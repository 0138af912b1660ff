# Debian 13 has a librdkafka that can do SCRAM with Kafka 4.
FROM debian:13-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY deploy/setup.sh deploy/
RUN deploy/setup.sh build deb
COPY . .
RUN make deb

FROM debian:13-slim
COPY --from=build /src/build/tagloom_*.deb /tmp/
# curl is for health checks.
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/tagloom_*.deb curl \
    && rm -rf /var/lib/apt/lists/* /tmp/tagloom_*.deb \
    && useradd --uid 10001 --user-group --create-home --home-dir /data --shell /usr/sbin/nologin tagloom
USER 10001:10001
WORKDIR /data
EXPOSE 8470 8471
ENTRYPOINT ["tagloom"]
CMD ["--help"]
