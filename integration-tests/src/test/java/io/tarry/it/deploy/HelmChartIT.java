package io.tarry.it.deploy;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Lints and renders the chart, and runs each of its pods as a plain process. Pod N gets the address 127.0.0.1N in place of its host name, and
 * folders in place of its volumes.
 */
@Tag("deploy-tools")
class HelmChartIT {
    private static final String PASSWORD = "admin-secret";

    @AutoClose
    private static final UnpackedArchive ARCHIVE = new UnpackedArchive();

    private final Path folder = Build.newFolder("pods");
    private final List<ChildProcess> pods = new ArrayList<>();

    @AfterEach
    void stopPods() {
        pods.forEach(ChildProcess::close);
        Build.delete(folder);
    }

    @Test
    void threeSecuredNodesPassTheirProbesAndDeliverAfterLosingOne() throws IOException {
        SelfSignedPem.write(
                Files.createDirectories(folder.resolve("secrets/certificate")).resolve("tls-combined.pem"));
        Map<String, JsonNode> byKind = render("""
                replicas: 3
                login: { secret: login }
                tls: { secret: certificate }
                clusterTls: { secret: certificate, authorityKey: tls-combined.pem }
                settings: { log.retention.ms: 604800000, auto.create.topics.enable: true }
                """);
        JsonNode container = byKind.get("StatefulSet").at("/spec/template/spec/containers/0");
        assertThat(byKind.get("PodDisruptionBudget").at("/spec/maxUnavailable").asInt())
                .isOne();

        startPod(container, 0);
        awaitProbe(container, "startupProbe", 0);
        assertThat(passes(container, "livenessProbe", 0))
                .as("alive while it waits for the others")
                .isTrue();
        assertThat(passes(container, "readinessProbe", 0))
                .as("ready while it waits for the others")
                .isFalse();
        startPod(container, 1);
        startPod(container, 2);
        IntStream.range(0, 3).forEach(pod -> awaitProbe(container, "readinessProbe", pod));
        await("three members")
                .until(() -> curl("https://127.0.0.10:9192/metrics").contains("tarry_cluster_members_in_sync 3.0"));

        assertThat(curl(
                        "https://127.0.0.11:9192/api/records",
                        "-d",
                        "{\"topic\": \"orders\", \"delay\": \"2s\", \"value\": \"close\"}"))
                .contains("receipts");
        assertThat(pods.get(0).terminate()).isZero();
        await("the delivery")
                .until(() -> curl("https://127.0.0.12:9192/api/topics/orders/records")
                        .contains("close"));
    }

    @Test
    void oneNodeIsReadyWithTheRelayOnAndHasNoDisruptionBudget() throws IOException {
        Map<String, JsonNode> byKind = render(
                "relay: { bootstrapServers: '127.0.0.1:%d', topics: 'orders|reminders.*' }".formatted(Ports.reserve()));
        JsonNode container = byKind.get("StatefulSet").at("/spec/template/spec/containers/0");

        startPod(container, 0);
        awaitProbe(container, "readinessProbe", 0);

        assertThat(byKind).containsOnlyKeys("StatefulSet", "Service");
        assertThat(curl("http://127.0.0.10:9192/api/relay", "-H", "Host: tarry.shop.svc"))
                .contains("\"enabled\":true");
    }

    @ParameterizedTest
    @CsvSource({
        "replicas=2, replicas",
        "replicaCount=3, replicaCount",
        "relay.bootstrapServers=kafka:9092, Set relay.topics"
    })
    void wrongValuesAreRefused(String value, String complaint) {
        ChildProcess helm = helm("template", "--set", value);

        assertThat(helm.awaitExit()).isOne();
        assertThat(String.join("\n", helm.stderr())).contains(complaint);
    }

    private static ChildProcess helm(String command, String... options) {
        String chart = ARCHIVE.home.resolve("deploy/helm/tarry").toString();
        return ChildProcess.start(Stream.concat(
                        Stream.of(
                                Programs.require("helm").toString(),
                                command,
                                chart,
                                "--namespace=shop",
                                "--kube-version=1.31.0"),
                        Stream.of(options))
                .toList());
    }

    private Map<String, JsonNode> render(String values) throws IOException {
        String file = Files.writeString(folder.resolve("values.yaml"), values).toString();
        helm("lint", "--strict", "--values", file).awaitSuccess();
        String yaml = String.join(
                "\n",
                helm("template", "--name-template=tarry", "--values", file).awaitSuccess());
        var byKind = new HashMap<String, JsonNode>();
        new YAMLMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(yaml)
                .forEachRemaining(each -> byKind.put(each.path("kind").asText(), each));
        return byKind;
    }

    private void startPod(JsonNode container, int index) {
        Map<String, String> fields = Map.of(
                "metadata.name", "tarry-" + index, "metadata.labels['apps.kubernetes.io/pod-index']", "" + index);
        var environment = new HashMap<String, String>();
        for (JsonNode variable : container.path("env")) {
            String given = variable.has("value")
                    ? variable.get("value").textValue()
                    : variable.at("/valueFrom/secretKeyRef").isObject()
                            ? PASSWORD
                            : fields.get(
                                    variable.at("/valueFrom/fieldRef/fieldPath").asText());
            environment.put(
                    variable.path("name").asText(),
                    Pattern.compile("\\$\\((\\w+)\\)")
                            .matcher(given)
                            .replaceAll(reference -> environment.get(reference.group(1)))
                            .replaceAll("tarry-(\\d)\\.tarry-nodes\\.shop\\.svc\\.cluster\\.local", "127.0.0.1$1")
                            .replace("0.0.0.0", "127.0.0.1" + index)
                            .replace(
                                    "/var/lib/tarry",
                                    folder.resolve("data-" + index).toString())
                            .replace("/etc/tarry", folder.toString()));
        }
        pods.add(ARCHIVE.run(
                environment,
                container.path("args").valueStream().map(JsonNode::asText).toArray(String[]::new)));
    }

    private static void awaitProbe(JsonNode container, String probe, int pod) {
        await("the " + probe + " of pod " + pod).until(() -> passes(container, probe, pod));
    }

    /** Like the kubelet, this has no login and accepts any certificate. */
    private static boolean passes(JsonNode container, String probe, int pod) {
        JsonNode get = container.path(probe).path("httpGet");
        JsonNode port = container
                .path("ports")
                .valueStream()
                .filter(each -> each.path("name").equals(get.path("port")))
                .findAny()
                .orElseThrow();
        String url = "%s://127.0.0.1%d:%d%s"
                .formatted(
                        get.path("scheme").asText(),
                        pod,
                        port.path("containerPort").asInt(),
                        get.path("path").asText());
        return ChildProcess.start(List.of("curl", "-fsk", "--noproxy", "*", url))
                        .awaitExit()
                == 0;
    }

    private static String curl(String... arguments) {
        var command = Stream.concat(
                Stream.of("curl", "-sk", "--noproxy", "*", "-u", "admin:" + PASSWORD), Stream.of(arguments));
        return String.join("\n", ChildProcess.start(command.toList()).awaitSuccess());
    }
}
