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

/**
 * A three-node cluster of one contender, with every partition on every node. Kafka runs with
 * {@code min.insync.replicas=2}.
 */
public final class ThreeNodes implements AutoCloseable {
    private static final List<Integer> NODE_IDS = List.of(1, 2, 3);
    private static final int PARTITIONS_PER_REQUEST = 2000;
    private static final long POLL_MS = 200;

    private final List<BrokerProcess> nodes = new ArrayList<>();

    public ThreeNodes(Contender contender, Path parent) throws IOException, InterruptedException {
        List<Integer> peerPorts = List.of(BrokerProcess.freePort(), BrokerProcess.freePort(), BrokerProcess.freePort());
        Uuid clusterId = Uuid.randomUuid();
        for (int id : NODE_IDS) {
            nodes.add(new BrokerProcess(contender, parent, new BrokerProcess.Membership(id, peerPorts, clusterId)));
        }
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
    }

    /**
     * Creates a topic. Kafka is asked to make node 1 the leader of every partition, so that both contenders get the
     * same requests.
     */
    public BenchTopic createTopic(String name, int partitions) throws Exception {
        var topic = new BenchTopic(name, partitions);
        try (Admin admin = admin()) {
            int first = Math.min(partitions, PARTITIONS_PER_REQUEST);
            Map<Integer, List<Integer>> replicas =
                    IntStream.range(0, first).boxed().collect(Collectors.toMap(index -> index, index -> NODE_IDS));
            admin.createTopics(List.of(new NewTopic(name, replicas))).all().get();
            for (int count = first; count < partitions; ) {
                int more = Math.min(partitions - count, PARTITIONS_PER_REQUEST);
                count += more;
                admin.createPartitions(
                                Map.of(name, NewPartitions.increaseTo(count, Collections.nCopies(more, NODE_IDS))))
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

    /** Waits until every partition has all three nodes in sync, and returns the leader of the first. */
    public BrokerProcess leaderOf(BenchTopic topic) throws Exception {
        try (Admin admin = admin()) {
            while (true) {
                Thread.sleep(POLL_MS);
                if (admin.listTopics().names().get().contains(topic.name())) {
                    List<TopicPartitionInfo> partitions = describe(admin, topic);
                    if (partitions.size() == topic.partitions()
                            && partitions.stream()
                                    .allMatch(each ->
                                            each.leader() != null && each.isr().size() == nodes.size())) {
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
