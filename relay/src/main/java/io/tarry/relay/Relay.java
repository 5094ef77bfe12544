package io.tarry.relay;

import io.tarry.broker.Broker;
import io.tarry.relay.config.RelayConfig;
import io.tarry.relay.in.InboxReader;
import io.tarry.relay.kafka.KafkaCluster;
import io.tarry.relay.out.Forwarders;
import io.tarry.relay.status.RelayCounters;
import io.tarry.relay.status.RelayStatus;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.dispatch.LeaderListener;
import io.tarry.store.log.format.Entry;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connects one shard to a Kafka cluster while this node is its leader. It assembles the relay's parts. All their work is done on threads of their
 * own, and every failure ends in a retry, so nothing that Kafka does can stop the store.
 */
public final class Relay implements LeaderListener, AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    /** A new cluster raises its feature level a moment after its first election. The relay waits this long for that before it complains. */
    private static final long LEVEL_WAIT_MS = 10_000;

    private static final long LEVEL_POLL_MS = 50;

    /** A client that hangs, such as in a name lookup, must not keep the log open. The relay's threads touch no file, so they may outlive it. */
    private static final long STOP_WAIT_MS = 3000;

    private final Broker broker;
    private final RelayConfig config;
    private final RelayCounters counters;
    private final Thread thread = new Thread(this::lead, "relay");
    private final CountDownLatch leading = new CountDownLatch(1);

    private volatile @Nullable Forwarders forwarders;
    private volatile @Nullable InboxReader inbox;

    /** The broker must not have started. The caller registers the relay as a listener of its store. */
    public Relay(Broker broker, RelayConfig config, RelayCounters counters) {
        this.broker = broker;
        this.config = config;
        this.counters = counters;
        thread.setDaemon(true);
        broker.topicSettings().allowRelayTargets(config::problemWithRoute);
        if (config.hasInbox()) {
            broker.topicSettings().expectInbox();
        }
        if (readsInbox()) {
            broker.setReleaseHorizon(Long.MIN_VALUE);
        }
    }

    /** The inbox's position is stored in the same frame as its records, so one shard reads it and has all the topics that it feeds. */
    private boolean readsInbox() {
        return config.hasInbox() && broker.sharding().number() == 0;
    }

    /** Starts relaying, now or when this node becomes the leader. */
    public void start() {
        broker.leadership().whenLeading(leading::countDown);
        thread.start();
    }

    private void lead() {
        try {
            leading.await();
            for (long waitedMs = 0;
                    waitedMs < LEVEL_WAIT_MS
                            && !broker.leadership().featureLevel().hasReached(FeatureLevel.RELAY);
                    waitedMs += LEVEL_POLL_MS) {
                Thread.sleep(LEVEL_POLL_MS);
            }
            relayUntilInterrupted();
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private void relayUntilInterrupted() throws InterruptedException {
        if (broker.sharding().number() == 0) {
            LOG.info("The relay serves the Kafka cluster at {}.", String.join(",", config.bootstrapServers()));
        }
        try (var kafka = new KafkaCluster(config, broker.storeStatus().clusterId())) {
            var out = new Forwarders(broker, config, kafka, counters);
            forwarders = out;
            try {
                out.start();
                if (readsInbox()) {
                    var in = new InboxReader(broker, config, kafka, counters);
                    inbox = in;
                    in.run();
                } else {
                    Thread.sleep(Long.MAX_VALUE);
                }
            } finally {
                Thread.interrupted(); // Clears the flag, so that the forwarders can be waited for.
                out.stop();
            }
        }
    }

    @Override
    public void leadershipBegan() {}

    @Override
    public void committed(Entry entry) {
        Forwarders out = forwarders;
        if (out != null) {
            switch (entry.kind()) {
                case BATCH, START_OFFSET -> out.recordsAppended(entry.topic());
                case TOPIC, TOPIC_DELETED -> out.topicsChanged();
                default -> {}
            }
        }
    }

    /** Only the leader has an inbox and targets to report. */
    public RelayStatus status() {
        InboxReader in = inbox;
        Forwarders out = forwarders;
        return new RelayStatus(
                config.bootstrapServers(), in == null ? null : in.status(), out == null ? List.of() : out.status());
    }

    /** Stops relaying. The broker must still be open. */
    @Override
    public void close() {
        thread.interrupt();
        try {
            thread.join(STOP_WAIT_MS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
