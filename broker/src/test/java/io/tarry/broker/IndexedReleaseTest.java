package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.TestBatch.batch;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.find.KeyPage;
import io.tarry.broker.find.KeyQuery;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.Message;
import java.util.ArrayList;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * The key index decompresses released batches to index them, and also compacted batches whenever it merges its files.
 */
class IndexedReleaseTest {
    private static final int ROUNDS = 60;
    private static final int KEYS = 40;

    @AutoClose
    private final TestBroker broker = new TestBroker(1, 16 * 1024)
            .set("log.retention.check.interval.ms", 500)
            .start();

    @Test
    void compressedReleasesIntoACompactedTopicAreFoundByTheirKeys() {
        broker.createTopic("orders", Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "1000"));
        for (int round = 0; round < ROUNDS; round++) {
            var messages = new ArrayList<Message>();
            for (int i = 0; i < KEYS; i++) {
                messages.add(delayed("replaced", "1s").withKey("shared " + i));
            }
            messages.add(delayed("kept".repeat(1_000), "1s").withKey("of round " + round));
            // The indexer runs one step in each round, so each merge that it begins continues in the middle of the next
            // batch.
            broker.runner().pause("indexer");
            broker.produce("orders", batch(messages).compressed(CompressionType.LZ4));
            broker.advance(ofSeconds(1));
            var unused = find("a search hands the waiting batches to the indexer");
            broker.settle();
            broker.runner().resumeAll();
            broker.runner().step();
        }

        assertThat(broker.records("orders"))
                .filteredOn(record -> record.key().startsWith("of round"))
                .hasSize(ROUNDS)
                .allSatisfy(
                        record -> assertThat(broker.await(find(record.key())).records())
                                .extracting(FoundRecord::offset)
                                .containsExactly(record.offset()));
    }

    private CompletableFuture<KeyPage> find(String key) {
        return broker.broker().keySearch().find(KeyQuery.of("orders", UTF_8.encode(key)));
    }
}
