package io.tarry.bench.server;

import static java.util.Objects.requireNonNull;

import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;

/** A cluster of one contender, with three replicas of each partition. Kafka runs with {@code min.insync.replicas=2}. */
public final class BenchCluster implements AutoCloseable {
    public static final int REPLICAS = 3;
    private static final int PARTITIONS_PER_REQUEST = 2000;
    private static final long POLL_MS = 200;

    private final List<BrokerProcess> nodes = new ArrayList<>();

    private final int shards;
    private int topicCount;

    /** The size of a cluster. Kafka has no shards. */
    public record Size(int nodes, int shards) {
        public static final Size THREE_NODES = new Size(3, 1);
    }

    public BenchCluster(Contender contender, Size size, Path parent) throws IOException, InterruptedException {
        shards = contender == Contender.TARRY ? size.shards() : 1;
        var peerPorts = new ArrayList<Integer>();
        while (peerPorts.size() < size.nodes()) {
            peerPorts.add(BrokerProcess.freePort());
        }
        Uuid clusterId = Uuid.randomUuid();
        for (int id = 1; id <= size.nodes(); id++) {
            nodes.add(new BrokerProcess(contender, parent, new BrokerProcess.Membership(id, peerPorts, clusterId)));
        }
    }

    public List<BrokerProcess> nodes() {
        return nodes;
    }

    public Contender contender() {
        return nodes.get(0).contender();
    }

    public String bootstrap() {
        return nodes.stream()
                .map(node -> "127.0.0.1:" + node.address().getPort())
                .collect(Collectors.joining(","));
    }

    public void start() throws Exception {
        for (BrokerProcess node : nodes) {
            node.launch();
        }
        for (BrokerProcess node : nodes) {
            node.awaitAnswer();
        }
        try (Admin admin = admin()) {
            while (admin.describeCluster().nodes().get().size() < nodes.size()) {
                Thread.sleep(POLL_MS);
            }
        }
        if (shards > 1) {
            runCommand("cluster", "shards", "" + shards);
            runCommand("cluster", "balance");
        }
    }

    private void runCommand(String... arguments) throws IOException, InterruptedException {
        if (nodes.get(0).runCommand(arguments).waitFor() != 0) {
            throw new IOException("tarry " + String.join(" ", arguments) + " failed");
        }
    }

    /**
     * Creates a topic whose partitions all have one leader, so that both contenders get the same requests. Tarry puts each new topic on another
     * shard. Kafka is asked to let its nodes take such turns.
     */
    public BenchTopic createTopic(String name, int partitions) throws Exception {
        List<Integer> replicas = IntStream.range(0, REPLICAS)
                .mapToObj(index -> (topicCount + index) % nodes.size() + 1)
                .toList();
        topicCount++;
        boolean assigns = contender() == Contender.KAFKA;
        var topic = new BenchTopic(name, partitions);
        try (Admin admin = admin()) {
            int first = assigns ? Math.min(partitions, PARTITIONS_PER_REQUEST) : partitions;
            NewTopic wanted = assigns
                    ? new NewTopic(
                            name,
                            IntStream.range(0, first)
                                    .boxed()
                                    .collect(Collectors.toMap(index -> index, index -> replicas)))
                    : new NewTopic(name, partitions, (short) REPLICAS);
            admin.createTopics(List.of(wanted)).all().get();
            for (int count = first; count < partitions; ) {
                int more = Math.min(partitions - count, PARTITIONS_PER_REQUEST);
                count += more;
                admin.createPartitions(
                                Map.of(name, NewPartitions.increaseTo(count, Collections.nCopies(more, replicas))))
                        .all()
                        .get();
            }
        }
        try (var reader = new FetchReader(leaderOf(topic), topic)) {
            while (reader.recordCount() < 0) {
                Thread.sleep(POLL_MS);
            }
        }
        return topic;
    }

    /** Waits until every partition has all its replicas in sync, and returns the leader of the first. */
    public BrokerProcess leaderOf(BenchTopic topic) throws Exception {
        try (Admin admin = admin()) {
            while (true) {
                Thread.sleep(POLL_MS);
                if (admin.listTopics().names().get().contains(topic.name())) {
                    List<TopicPartitionInfo> partitions = describe(admin, topic);
                    if (partitions.size() == topic.partitions()
                            && partitions.stream()
                                    .allMatch(each ->
                                            each.leader() != null && each.isr().size() == REPLICAS)) {
                        return nodes.get(partitions.get(0).leader().id() - 1);
                    }
                }
            }
        }
    }

    private static List<TopicPartitionInfo> describe(Admin admin, BenchTopic topic) throws InterruptedException {
        try {
            return requireNonNull(admin.describeTopics(List.of(topic.name()))
                            .allTopicNames()
                            .get()
                            .get(topic.name()))
                    .partitions();
        } catch (ExecutionException notKnownThereYet) {
            return List.of();
        }
    }

    public double cpuSeconds() {
        return nodes.stream().mapToDouble(BrokerProcess::cpuSeconds).sum();
    }

    private Admin admin() {
        return Admin.create(Map.of(
                "bootstrap.servers", bootstrap(), "default.api.timeout.ms", 600_000, "request.timeout.ms", 600_000));
    }

    @Override
    public void close() throws IOException {
        nodes.forEach(BrokerProcess::kill);
        for (BrokerProcess node : nodes) {
            node.close();
        }
    }
}
