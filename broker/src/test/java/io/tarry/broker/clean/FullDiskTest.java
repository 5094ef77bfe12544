package io.tarry.broker.clean;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.topic.PartitionAdmin;
import java.time.Duration;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FullDiskTest extends CleaningFixture {
    @BeforeEach
    void start() {
        broker.disk().leaveFree(1 << 20);
        broker.start().createTopic("bulk");
        broker.createTopic("timers");
    }

    /** Returns how many records were accepted. */
    private int fillUntilRefused() {
        for (int accepted = 0; ; accepted++) {
            try {
                fill("bulk", 1);
            } catch (KafkaStorageException e) {
                assertThat(e).hasMessageContaining("disk is full");
                return accepted;
            }
        }
    }

    @Test
    void produceIsRefusedWhileFetchAndReleaseGoOnAndNothingWithinRetentionGoes() {
        broker.produce("timers", delayed("due", "1m"));
        int accepted = fillUntilRefused();

        broker.runFor(REWRITE_DELAY);

        assertThat(accepted).isGreaterThan(500);
        assertThat(broker.values("bulk")).hasSize(accepted);
        assertThat(broker.values("timers")).containsExactly("due");
        assertThat(fillUntilRefused()).isLessThan(20);
    }

    @Test
    void deletingRecordsLetsProduceResumeEvenIfEverySegmentHasLiveRecords() {
        broker.createTopic("kept");
        int kept = 0;
        try {
            for (; ; kept++) {
                fill("bulk", 1);
                fill("kept", 1);
            }
        } catch (KafkaStorageException full) {
            deleteBefore("bulk", PartitionAdmin.END);
        }

        broker.runFor(CHECK);

        assertThat(fillUntilRefused()).isGreaterThan(kept / 2);
        assertThat(broker.values("kept")).hasSize(kept);
    }

    @Test
    void releasePausesWhenOthersTakeAllTheSpaceAndResumesByItself() {
        broker.produce("timers", delayed("due", "1m"));
        broker.disk().leaveFree(0);

        broker.runFor(Duration.ofMinutes(2));
        assertThat(broker.values("timers")).isEmpty();
        assertThatThrownBy(() -> broker.produce("bulk", message("v"))).isInstanceOf(KafkaStorageException.class);

        broker.disk().leaveFree(1 << 20);
        broker.runFor(Duration.ofSeconds(2));
        assertThat(broker.values("timers")).containsExactly("due");
        assertThat(broker.produce("bulk", message("v"))).isZero();
    }

    @Test
    void topicCanBeDeletedAndItsSpaceFreedOnADiskWithNoByteLeft() {
        fill("bulk", 500);
        broker.runFor(Duration.ofMinutes(1));
        broker.disk().leaveFree(0);
        broker.runFor(CHECK);

        broker.deleteTopic("bulk");
        broker.runFor(CHECK);

        assertThat(broker.produce("timers", message("v"))).isZero();
    }

    @Test
    void brokerStartsOnADiskWithNoByteLeft() {
        fill("bulk", 100);
        broker.kill().disk().leaveFree(0);

        broker.start();

        assertThat(broker.values("bulk")).hasSize(100);
    }
}
