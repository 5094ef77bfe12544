package io.tarry.broker;

import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestBroker;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetentionClockTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void clockThatStepsBackDuringACheckExpiresNoNewRecord(int cleanerTurns) {
        try (TestBroker broker = TestBroker.started()) {
            broker.createTopic("orders", Map.of("retention.ms", "60000"));
            broker.produce("orders", message("old").withTimestamp(1));
            broker.runner().pause("cleaner");
            broker.advance(ofHours(1));
            broker.runner().resumeAll();
            for (int turn = 0; turn < cleanerTurns; turn++) {
                broker.runner().step();
            }

            broker.runner().pause("cleaner");
            broker.clock().stepWall(ofMinutes(-30));
            broker.produce("orders", message("new").withTimestamp(1));
            broker.runner().resumeAll();
            broker.runFor(ofSeconds(30));

            assertThat(broker.values("orders")).containsExactly("new");
        }
    }
}
