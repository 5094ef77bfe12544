# Run `mvn package` first: the image is the archive on a JRE.
FROM eclipse-temurin:17-jre
ADD server/target/tarry-*.tar.gz /opt/
RUN mv /opt/tarry-* /opt/tarry && useradd --uid 10001 tarry && install -d -o tarry /var/lib/tarry
USER 10001
ENV TARRY_LOG_DIRS=/var/lib/tarry
ENV TARRY_LISTENERS=PLAINTEXT://0.0.0.0:9092
ENV TARRY_HTTP_HOST=0.0.0.0
ENV TARRY_HTTP_PORT=9192
VOLUME /var/lib/tarry
EXPOSE 9092 9192
# Bash can ask by itself, so the check needs neither curl nor a second JVM.
HEALTHCHECK --interval=10s --start-period=60s CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/$TARRY_HTTP_PORT && printf 'GET /ready HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3 && grep -q ' 200 ' <&3"]
ENTRYPOINT ["/opt/tarry/bin/tarry"]
CMD ["serve"]
