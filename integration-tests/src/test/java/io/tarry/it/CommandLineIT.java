package io.tarry.it;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.Requests.metadata;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.server.config.AbstractKafkaConfig;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class CommandLineIT {
    @AutoClose
    private final Tarry tarry = new Tarry();

    @Test
    void versionPrintsOneLine() {
        assertThat(Tarry.run("--version").awaitSuccess()).singleElement(STRING).contains(Build.VERSION);
    }

    @Test
    void stdoutHasOnlyTheReadyLineAndSigtermIsACleanStop() {
        tarry.start();
        try (var clients = new Clients(tarry)) {
            get(clients.producer().send(record(clients.newTopic(1), "work")));
            assertThat(tarry.dataFolder().resolve("abort")).exists();

            assertThat(tarry.process().terminate()).isZero();
        }

        assertThat(tarry.process().stdout())
                .containsExactly("Tarry %s is ready on 127.0.0.1:%d".formatted(Build.VERSION, tarry.port()));
        assertThat(tarry.dataFolder().resolve("abort")).doesNotExist();
    }

    @Test
    void aTakenPortIsOneLine() throws IOException {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThat(refusal(tarry.withPort(taken.getLocalPort()).launch())).contains("" + taken.getLocalPort());
        }
    }

    @Test
    void aDataFolderInUseIsOneLineAndItsOwnerCarriesOn() {
        String folder = tarry.start().dataFolder().toString();

        try (ChildProcess second = Tarry.run("serve", "--data-dir", folder, "--port", "0")) {
            assertThat(refusal(second)).contains(folder);
        }

        try (var clients = new Clients(tarry)) {
            assertThat(get(clients.producer().send(record(clients.newTopic(1), "work")))
                            .offset())
                    .isZero();
        }
    }

    @Test
    void anUnknownSettingIsRefusedWithTheNearestName() {
        assertThat(refusal(tarry.withSetting("num.partitons=3").launch())).contains("num.partitons", "num.partitions");
    }

    @Test
    void anUnknownVariableIsRefusedWithTheNearestName() {
        assertThat(refusal(tarry.withVariable("TARRY_NUM_PARTITONS", "3").launch()))
                .contains("TARRY_NUM_PARTITONS")
                .containsAnyOf("TARRY_NUM_PARTITIONS", "num.partitions");
    }

    @Test
    void aSettingMayComeFromAVariable() {
        tarry.withVariable("TARRY_NUM_PARTITIONS", "3").start();

        assertThat(defaultPartitionCount()).isEqualTo(3);
    }

    @Test
    void aSettingMayComeFromAFile(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("tarry.properties"), "num.partitions=4\n");
        tarry.withOptions("--config", file.toString()).start();

        assertThat(defaultPartitionCount()).isEqualTo(4);
    }

    @Test
    void kafkasOwnFileStartsTheBrokerAndWhatHasNoEffectIsNamed(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("server.properties"), """
                process.roles=broker,controller
                node.id=1
                controller.listener.names=CONTROLLER
                controller.quorum.voters=1@127.0.0.1:1
                listeners=PLAINTEXT://127.0.0.1:0,CONTROLLER://127.0.0.1:1
                offsets.topic.replication.factor=1
                num.partitions=4
                """);
        tarry.withOptions("--config", file.toString())
                .withVariable("KAFKA_NUM_PARTITIONS", "3")
                .start();

        assertThat(defaultPartitionCount()).isEqualTo(4);
        assertThat(tarry.process().stderr())
                .filteredOn(line -> line.contains("WARN"))
                .satisfiesExactly(
                        line -> assertThat(line).contains("KAFKA_NUM_PARTITIONS"),
                        line -> assertThat(line).contains("process.roles", "offsets.topic.replication.factor"));
    }

    @Test
    void everyWrongSettingGetsALine() {
        ChildProcess process = tarry.withSettings(List.of("min.insync.replicas=2", "num.partitions=x"))
                .launch();

        assertThat(process.awaitExit()).isEqualTo(2);
        assertThat(process.stderr())
                .satisfiesExactly(
                        line -> assertThat(line).startsWith("tarry: Cannot honour min.insync.replicas"),
                        line -> assertThat(line).startsWith("tarry: Bad value 'x' for num.partitions"));
    }

    /** The values are nonsense, so the start fails. It must fail only for the settings that cannot be ignored. */
    @Test
    void noSettingOfKafkaIsUnknown() throws IOException {
        String reference = Files.readString(Build.LAUNCHER.resolveSibling("docs/settings.md"));
        List<String> notTarrys = AbstractKafkaConfig.CONFIG_DEF.names().stream()
                .filter(name -> !reference.contains("\n| `" + name + "` | "))
                .map(name -> name + "=x")
                .toList();
        ChildProcess process = tarry.withSettings(notTarrys).launch();

        assertThat(notTarrys).hasSizeGreaterThan(200);
        assertThat(process.awaitExit()).isEqualTo(2);
        assertThat(process.stderr()).hasSizeBetween(10, 50).noneMatch(line -> line.contains("Unknown setting"));
    }

    @Test
    void clientsAreSentToTheAdvertisedListener() {
        tarry.withSetting("advertised.listeners=PLAINTEXT://broker.invalid:1234")
                .start();

        try (var wire = new Wire(tarry)) {
            assertThat(wire.call(metadata(), MetadataResponseData.class).brokers())
                    .extracting(broker -> broker.host() + ":" + broker.port())
                    .containsExactly("broker.invalid:1234");
        }
    }

    /**
     * On Linux, a listener on all interfaces takes its port on every address, and all of 127/8 is there to test that
     * with.
     */
    @Test
    @EnabledOnOs(OS.LINUX)
    void byDefaultOnlyTheLoopbackAddressIsBound() {
        int port = tarry.start().port();

        assertThatCode(() -> new ServerSocket(port, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 2})).close())
                .doesNotThrowAnyException();
    }

    private int defaultPartitionCount() {
        try (var clients = new Clients(tarry)) {
            return clients.producer().partitionsFor("created-on-first-use").size();
        }
    }

    /** Returns the single line with which a start failed. */
    private static String refusal(ChildProcess process) {
        assertThat(process.awaitExit()).as("exit status").isNotZero();
        assertThat(process.stdout()).as("stdout").isEmpty();
        assertThat(process.stderr()).as("stderr").hasSize(1);
        return process.stderr().get(0);
    }
}
