package io.tarry.fuzz;

import io.tarry.broker.Broker;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.node.NodeResources;
import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.produce.ValidationBudget;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.store.Store;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.SimulatedMachine;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.ApiException;

/** A broker with the topic {@code t}, on its own simulated machine. */
final class SimulatedBroker implements AutoCloseable {
    private static final int SEGMENT_BYTES = 32 * 1024;

    final SimulatedMachine machine = new SimulatedMachine(1);
    private Broker broker;

    SimulatedBroker() {
        new Store(SimulatedMachine.storeConfig(SimulatedMachine.DATA, SEGMENT_BYTES), machine.env()).close();
        start();
        machine.await(broker.topicAdmin().createOnDemand("t"));
    }

    /** Starts the broker. Throws {@link StoreOpenException} if the data is damaged. */
    void start() {
        broker = null;
        broker = new Broker(SimulatedMachine.DATA, new NodeResources(new BrokerConfig(Map.of()), machine.env()));
        broker.start();
    }

    void createTopic(String name, Map<String, String> settings) {
        machine.await(broker.topicAdmin()
                .create(new TopicCreation(name, 1, 1, Map.of(), settings), /* validateOnly= */ false));
    }

    /** Returns whether the batch passed validation. If so it is stored, unless the writer refuses it. */
    boolean produce(ByteBuffer batch) {
        return produce("t", batch);
    }

    boolean produce(String topic, ByteBuffer batch) {
        try {
            var unused = broker.appender()
                    .submit(List.of(broker.appender()
                            .prepare(
                                    broker.topics().partition(topic, 0),
                                    batch,
                                    null,
                                    ValidationBudget.forWorker(),
                                    new AppendCommand.Listener() {
                                        @Override
                                        public void stored(long baseOffset, long logAppendTimeMs) {}

                                        @Override
                                        public void failed(ApiException error) {}
                                    })));
        } catch (ApiException refused) {
            return false;
        }

        machine.advance(Duration.ZERO);
        return true;
    }

    /** Returns the topic's records, or none if the topic itself was lost with the end of the log. */
    List<FoundRecord> records() throws DamagedFileException {
        io.tarry.broker.topic.Topic topic = broker.topics().named("t");
        return topic == null
                ? List.of()
                : broker.browser()
                        .read(topic.partition(0), 0, RecordBrowser.MAX_PAGE_RECORDS)
                        .records();
    }

    boolean hasFailed() {
        return broker.store().failure().toCompletableFuture().isDone();
    }

    void kill() {
        machine.kill(() -> {
            broker.store().fail(new Crash());
            broker.close();
        });
    }

    @Override
    public void close() {
        if (broker != null) {
            broker.close();
        }
    }
}
