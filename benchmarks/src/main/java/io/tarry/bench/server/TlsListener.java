package io.tarry.bench.server;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A broker's listener with TLS. Its key and its self-signed certificate are in {@code folder}, and all else is left at the broker's defaults. */
public record TlsListener(int port, Path folder) {
    private static final String PASSWORD = "benchmark";

    public Path certificate() {
        return folder.resolve("certificate.pem");
    }

    private Path keyStore() {
        return folder.resolve("broker.p12");
    }

    List<List<String>> commandsToMakeFiles() {
        return List.of(
                keytool("-genkeypair", "-keyalg", "RSA", "-dname", "CN=127.0.0.1", "-ext", "san=ip:127.0.0.1"),
                keytool("-exportcert", "-rfc", "-file", certificate().toString()));
    }

    private List<String> keytool(String... arguments) {
        return Stream.concat(
                        Stream.of(
                                JdkTool.path("keytool"), "-keystore", keyStore().toString(), "-storepass", PASSWORD),
                        Stream.of(arguments))
                .toList();
    }

    Map<String, String> brokerSettings() {
        return Map.of(
                "ssl.keystore.type",
                "PKCS12",
                "ssl.keystore.location",
                keyStore().toString(),
                "ssl.keystore.password",
                PASSWORD);
    }
}
