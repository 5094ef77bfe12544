package io.tarry.coordinator.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.Broker;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.group.state.GroupRequestContext;
import io.tarry.coordinator.share.ShareSessions;
import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Disk;
import io.tarry.store.env.Environment;
import io.tarry.store.env.LocalDisk;
import io.tarry.store.env.ThreadRunner;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.testing.ManualClock;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.protocol.Errors;

/**
 * A broker and its groups on real threads and files, with a clock that stands still and a disk that can be declared
 * full.
 */
final class GroupTestNode implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final GroupRequestContext CALLER = new GroupRequestContext("test", InetAddress.getLoopbackAddress(), 0, 9);

    /** A pseudo-setting for the heap size from which the broker derives its memory limits. */
    static final String HEAP = "heap.bytes";

    private final Path folder;
    private final Map<String, String> settings = new HashMap<>(Map.of("log.segment.bytes", "" + (1 << 20)));
    private final AtomicLong elapsedNs = new AtomicLong();
    private final List<Agent> agents = new CopyOnWriteArrayList<>();
    private volatile boolean diskFull;
    private Broker broker;
    private GroupServices groups;

    GroupTestNode(Path folder, String... settings) {
        this.folder = folder;
        for (String setting : settings) {
            String[] nameAndValue = setting.split("=", 2);
            this.settings.put(nameAndValue[0], nameAndValue[1]);
        }
        open();
        groups.start();
    }

    private void open() {
        broker = new Broker(
                folder,
                new NodeResources(
                        new BrokerConfig(settings),
                        new Environment(
                                clock(),
                                disk(),
                                runner(),
                                new HeapLimits(Long.parseLong(settings.getOrDefault(HEAP, "" + (4L << 30)))))));
        var config = new GroupsConfig(settings);
        groups = new GroupServices(broker, config, new ShareSessions(config.maxShareSessions()));
        broker.start();
    }

    GroupServices groups() {
        return groups;
    }

    Broker broker() {
        return broker;
    }

    TransactionCoordinator transactions() {
        return broker.transactions();
    }

    void restart() {
        reopenWithoutLoading();
        groups.start();
    }

    void reopenWithoutLoading() {
        close();
        open();
    }

    /** Waits until the coordinator has handled all earlier requests, and then advances the clock in one step. */
    void advance(Duration time) {
        groupIds();
        elapsedNs.addAndGet(time.toNanos());
        agents.forEach(Agent::wake);
    }

    void setDiskFull(boolean full) {
        diskFull = full;
        agents.forEach(Agent::wake);
    }

    boolean isFlushed() {
        return broker.store().log().flushedEnd() == broker.store().log().end();
    }

    void createTopic(String name, int partitionCount) {
        get(broker.topicAdmin().create(new TopicCreation(name, partitionCount, 1, Map.of(), Map.of()), false));
    }

    void deleteTopic(String name) {
        get(broker.topicAdmin().delete(name));
    }

    /**
     * Commits the offset for the topic's first partitions, without being a group member, and returns the error code
     * that they all share.
     */
    Errors commit(String group, String topic, int partitionCount, long offset) {
        var request = new OffsetCommitRequestData().setGroupId(group);
        request.topics()
                .add(new OffsetCommitRequestTopic()
                        .setName(topic)
                        .setPartitions(IntStream.range(0, partitionCount)
                                .mapToObj(index -> new OffsetCommitRequestPartition()
                                        .setPartitionIndex(index)
                                        .setCommittedOffset(offset))
                                .toList()));
        var outcomes = get(groups.offsets().commit(CALLER, request)).topics().get(0).partitions().stream()
                .map(partition -> Errors.forCode(partition.errorCode()))
                .distinct()
                .toList();
        assertThat(outcomes).hasSize(1);
        return outcomes.get(0);
    }

    /** The offset of partition 0, asked for by name. */
    CompletableFuture<Long> fetch(String group, String topic) {
        var request = new OffsetFetchRequestGroup()
                .setGroupId(group)
                .setTopics(List.of(new OffsetFetchRequestTopics().setName(topic).setPartitionIndexes(List.of(0))));
        return groups.offsets()
                .fetch(CALLER, request, false)
                .thenApply(answer -> answer.topics().get(0).partitions().get(0).committedOffset());
    }

    /** All the group's offsets, each as {@code topic-partition=offset}. */
    List<String> offsetsOf(String group) {
        var answer = get(groups.offsets()
                .fetch(CALLER, new OffsetFetchRequestGroup().setGroupId(group).setTopics(null), false));
        assertThat(answer.errorCode()).isZero();
        return answer.topics().stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(each -> topic.name() + "-" + each.partitionIndex() + "=" + each.committedOffset()))
                .toList();
    }

    List<String> groupIds() {
        return get(groups.admin().list(CALLER, new ListGroupsRequestData())).groups().stream()
                .map(group -> group.groupId())
                .toList();
    }

    static <T> T get(CompletableFuture<T> future) {
        try {
            return future.orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    @Override
    public void close() {
        groups.close();
        broker.close();
        assertThat(broker.store().failure().toCompletableFuture()).isNotDone();
    }

    private Clock clock() {
        return new Clock() {
            @Override
            public long wallMs() {
                return ManualClock.START_MS + TimeUnit.NANOSECONDS.toMillis(elapsedNs.get());
            }

            @Override
            public long monotonicNs() {
                return elapsedNs.get();
            }
        };
    }

    private Disk disk() {
        var real = new LocalDisk();
        return (Disk) Proxy.newProxyInstance(
                Disk.class.getClassLoader(), new Class<?>[] {Disk.class}, (proxy, method, arguments) -> {
                    try {
                        return diskFull && method.getName().equals("usableBytes")
                                ? (Object) 0L
                                : method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    private AgentRunner runner() {
        var real = new ThreadRunner();
        return new AgentRunner() {
            @Override
            public AgentRunner.Running start(
                    String name, Agent agent, java.util.function.Consumer<Throwable> onFailure) {
                agents.add(agent);
                return real.start(name, agent, onFailure);
            }

            @Override
            public AgentRunner.Pool pool(String name, int threads) {
                return real.pool(name, threads);
            }
        };
    }
}
