# Builds the image from a checkout, or from an unpacked archive.
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mkdir /product && if [ -f pom.xml ]; then \
      mvn -B -q -Dquick -DskipTests -pl server -am package && \
      tar -xzf server/target/tarry-*.tar.gz -C /product --strip-components=1; \
    else \
      cp -R bin lib share tarry.jar LICENSE /product; \
    fi

FROM eclipse-temurin:17-jre
RUN apt-get update && apt-get install -y --no-install-recommends curl && rm -rf /var/lib/apt/lists/* && \
    useradd --uid 10001 tarry && install -d -o tarry /var/lib/tarry /var/cache/tarry
COPY --from=build /product /opt/tarry
USER 10001
ENV PATH=/opt/tarry/bin:$PATH
ENV XDG_CACHE_HOME=/var/cache
# This makes the archive of classes now, so that no container has to.
RUN tarry serve --version
ENV TARRY_LOG_DIRS=/var/lib/tarry
ENV TARRY_LISTENERS=PLAINTEXT://0.0.0.0:9092
ENV TARRY_HTTP_HOST=0.0.0.0
ENV TARRY_HTTP_PORT=9192
VOLUME /var/lib/tarry
EXPOSE 9092 9192
# The HTTP API uses TLS if a listener does, and its certificate is not for the loopback address. HTTPS is tried first,
# because the broker logs a plain request to a port with TLS.
HEALTHCHECK --interval=10s --start-period=60s CMD ["bash", "-c", "for scheme in https http; do curl -fsk -m 8 --noproxy '*' $scheme://127.0.0.1:$TARRY_HTTP_PORT/ready && exit; done; exit 1"]
ENTRYPOINT ["/opt/tarry/bin/tarry"]
CMD ["serve"]
