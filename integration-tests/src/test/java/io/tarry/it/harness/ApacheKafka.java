package io.tarry.it.harness;

import static io.tarry.it.harness.Requests.metadata;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntityData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.EntryData;
import org.apache.kafka.common.message.AlterClientQuotasRequestData.OpData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;
import org.apache.kafka.common.message.MetadataResponseData;

/**
 * One node of Apache Kafka, as broker and controller, with the defaults that a single node allows. It is the version that Tarry is built on, unless the system property {@code kafka.jars} names a folder with the jars of another.
 */
public final class ApacheKafka implements RunningBroker {
    private static final String SETTINGS = """
            process.roles=broker,controller
            node.id=1
            listeners=PLAINTEXT://127.0.0.1:%1$d,CONTROLLER://127.0.0.1:%2$d%4$s
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@127.0.0.1:%2$d
            controller.quorum.append.linger.ms=0
            log.dirs=%3$s
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            share.coordinator.state.topic.replication.factor=1
            share.coordinator.state.topic.min.isr=1
            share.coordinator.state.topic.num.partitions=1
            group.initial.rebalance.delay.ms=0
            group.streams.initial.rebalance.delay.ms=0
            """;

    /** The newest version that Kafka 3 knows too. */
    private static final int METADATA_VERSION = 12;

    private static final String OTHER_JARS = System.getProperty("kafka.jars", "");

    private final Path folder = Build.newFolder("kafka");
    private final int port = Ports.reserve();
    private final String settings;
    private ChildProcess process;
    private int barrierCount;

    public ApacheKafka() throws IOException {
        this("", "");
    }

    /** Starts Kafka. Each listener in {@code moreListeners} must be preceded by a comma. */
    public ApacheKafka(String moreListeners, String moreSettings) throws IOException {
        int controllerPort = Ports.reserve();
        settings = Files.writeString(
                        folder.resolve("server.properties"),
                        SETTINGS.formatted(port, controllerPort, folder.resolve("data"), moreListeners) + moreSettings)
                .toString();
        var format = new ArrayList<>(List.of(
                "kafka.tools.StorageTool", "format", "--cluster-id=" + Uuid.randomUuid(), "--config=" + settings));
        if (OTHER_JARS.isEmpty()) {
            // With eligible leader replicas on, a new cluster sets min.insync.replicas as if an operator had.
            format.add("--feature=eligible.leader.replicas.version=0");
        }
        java(format).awaitSuccess();
        launch();
    }

    /** Starts the process again after it has been ended, without waiting for it. */
    public void launch() throws IOException {
        process = java(List.of("kafka.Kafka", settings));
    }

    public ChildProcess process() {
        return process;
    }

    public void awaitReady() {
        await("Kafka to serve")
                .ignoreExceptionsInstanceOf(UncheckedIOException.class)
                .until(() -> {
                    assertThat(process.isAlive()).as("Kafka is running").isTrue();
                    try (var wire = new Wire(this)) {
                        return !wire.call(metadata(), METADATA_VERSION, MetadataResponseData.class)
                                .brokers()
                                .isEmpty();
                    }
                });
    }

    /**
     * Waits until the broker has applied every change that the controller has acknowledged. The broker applies changes
     * in order, so this makes a change that no scenario looks at, and waits to see it. A change becomes visible before
     * it has been applied in full, so a second one follows.
     */
    public void awaitMetadata(Wire wire) {
        passBarrier(wire);
        passBarrier(wire);
    }

    private void passBarrier(Wire wire) {
        double rate = ++barrierCount;
        var quota = new EntryData()
                .setEntity(List.of(new EntityData().setEntityType("client-id").setEntityName("barrier")))
                .setOps(List.of(new OpData().setKey("producer_byte_rate").setValue(rate)));
        wire.call(new AlterClientQuotasRequestData().setEntries(List.of(quota)), AlterClientQuotasResponseData.class);
        await("Kafka's metadata")
                .pollInterval(Duration.ofMillis(1))
                .until(
                        () -> wire
                                .call(new DescribeClientQuotasRequestData(), DescribeClientQuotasResponseData.class)
                                .entries()
                                .stream()
                                .anyMatch(entry -> entry.values().get(0).value() == rate));
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void close() {
        process.close();
        Build.delete(folder);
    }

    private static ChildProcess java(List<String> mainClassAndArguments) throws IOException {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Dlogback.configurationFile=" + ApacheKafka.class.getResource("/logback-test.xml"),
                "-cp",
                OTHER_JARS.isEmpty()
                        ? Files.readString(Build.DIRECTORY.resolve("apache-kafka.classpath"))
                        : OTHER_JARS + "/*"));
        command.addAll(mainClassAndArguments);
        return ChildProcess.start(command);
    }
}
