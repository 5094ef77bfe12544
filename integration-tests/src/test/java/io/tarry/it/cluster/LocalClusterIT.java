package io.tarry.it.cluster;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class LocalClusterIT {
    private static final Pattern NODE = Pattern.compile("Node \\d is process (\\d+), on .*");

    @Test
    void oneCommandRunsThreeNodesThatTrustOnlyTheirOwnAuthority() throws Exception {
        Path folder = Build.newFolder("local cluster");
        Path keys = selfSigned(folder, "ours");
        int port = Ports.reserve(203);
        ChildProcess local = ChildProcess.start(
                List.of(
                        Build.LAUNCHER.toString(),
                        "cluster",
                        "local",
                        "--port",
                        "" + port,
                        "--data-dir",
                        folder.toString(),
                        "--set",
                        "cluster.ssl.keystore.location=" + keys,
                        "--set",
                        "cluster.ssl.truststore.location=" + keys),
                Map.of("TARRY_OPTS", "-XX:TieredStopAtLevel=1"));
        await("the ready line").until(() -> !local.isAlive() || local.stdout().size() == 4);
        List<ProcessHandle> nodes = local.stdout().stream()
                .map(NODE::matcher)
                .filter(Matcher::matches)
                .flatMap(line -> ProcessHandle.of(Long.parseLong(line.group(1))).stream())
                .toList();
        try (local;
                var stranger = new Tarry()) {
            assertThat(nodes).hasSize(3);
            assertThat(local.stdout().get(3))
                    .endsWith(
                            "is ready on 127.0.0.1:%d, 127.0.0.1:%d, 127.0.0.1:%d".formatted(port, port + 1, port + 2));
            var http = new Http(port + 101);
            await("three members").until(() -> http.get("/metrics").contains("tarry_cluster_members_in_sync 3.0"));
            assertThat(http.tarry("cluster status").awaitSuccess())
                    .hasSize(4)
                    .filteredOn(line -> line.contains(" leader "))
                    .hasSize(1);

            // This node trusts the cluster's certificate, but the cluster does not trust this node's.
            stranger.withSetting("node.id=4")
                    .withSetting(
                            "controller.quorum.voters=1@127.0.0.1:%d,4@127.0.0.1:%d".formatted(port + 200, port + 10))
                    .withSetting("cluster.ssl.keystore.location=" + selfSigned(folder, "theirs"))
                    .withSetting("cluster.ssl.truststore.location=" + keys)
                    .launch();
            await("a warning")
                    .until(() -> stranger.process().stderr().stream().anyMatch(line -> line.contains("out of touch")));
            assertThat(stranger.dataFolder().resolve("commitlog")).doesNotExist();

            nodes.get(0).destroyForcibly();
            await("advice")
                    .until(() -> local.stdout().stream()
                            .anyMatch(line -> line.contains("To start it again: tarry serve '--data-dir=")));
            await("a leader")
                    .ignoreExceptions()
                    .until(() -> http.call("GET", "/ready", "").statusCode() == 200);
            assertThat(local.terminate()).isZero();
            assertThat(nodes).noneMatch(ProcessHandle::isAlive);
        } finally {
            nodes.forEach(ProcessHandle::destroyForcibly);
            Build.delete(folder);
        }
    }

    /** A PEM file with a key and its certificate for 127.0.0.1. */
    private static Path selfSigned(Path folder, String name) throws Exception {
        Path store = folder.resolve(name + ".p12");
        ChildProcess.start(List.of(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-alias",
                        name,
                        "-dname",
                        "CN=" + name,
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-keystore",
                        store.toString(),
                        "-storepass",
                        "password"))
                .awaitSuccess();
        char[] password = "password".toCharArray();
        java.security.KeyStore keys = java.security.KeyStore.getInstance(store.toFile(), password);
        return Files.writeString(
                folder.resolve(name + ".pem"),
                pem("PRIVATE KEY", keys.getKey(name, password).getEncoded())
                        + pem("CERTIFICATE", keys.getCertificate(name).getEncoded()));
    }

    private static String pem(String kind, byte[] content) {
        return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                .formatted(kind, Base64.getMimeEncoder().encodeToString(content));
    }
}
