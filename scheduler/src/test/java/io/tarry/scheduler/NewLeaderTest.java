package io.tarry.scheduler;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.scheduler.testing.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * A new leader learns that the last frames of the former one have committed only just before it begins to lead. Here that happens while the
 * release thread is in the middle of a turn, so those frames are still in its queue when it next looks for due records.
 */
class NewLeaderTest {
    @AutoClose
    private final TestScheduler scheduler = TestScheduler.started();

    @BeforeEach
    void checkpointAPendingRecord() {
        scheduler.produce("orders", delayed("a", "1s").withHeader("x-delay-id", "order-1"));
        scheduler.restart();
    }

    @Test
    void recordThatTheFormerLeaderReleasedIsNotReleasedAgain() throws IOException {
        scheduler.advance(Duration.ofSeconds(1));

        takeOverDuringATurnOfTheReleaseThread();

        assertThat(scheduler.values("orders")).containsExactly("a");
    }

    @Test
    void recordThatTheFormerLeaderCancelledIsNotReleased() throws IOException {
        scheduler.produce("orders", message(null).withHeader("x-delay-cancel", "order-1"));
        scheduler.advance(Duration.ofSeconds(1));

        takeOverDuringATurnOfTheReleaseThread();

        assertThat(scheduler.values("orders")).isEmpty();
    }

    private void takeOverDuringATurnOfTheReleaseThread() throws IOException {
        scheduler.kill().startAsFollower().settle();
        scheduler.await(scheduler.admin().ping().thenRun(scheduler::elect));
    }
}
