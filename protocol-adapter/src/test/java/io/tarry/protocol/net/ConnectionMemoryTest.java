package io.tarry.protocol.net;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ConnectionMemoryTest {
    private static final int LIMIT = 1_000_000;

    private final AtomicLong nowNs = new AtomicLong();
    private final ConnectionMemory memory = new ConnectionMemory(LIMIT, nowNs::get);
    private final List<String> evicted = new ArrayList<>();

    @Test
    void unreadAnswersAreLeftAloneWhileThereIsRoom() {
        assertThat(open("slow").setAnswerBytes(LIMIT / 2)).isTrue();
        pass(ofHours(1));

        assertThat(open("next").tryAddRequest(LIMIT / 2)).isTrue();
        assertThat(evicted).isEmpty();
    }

    @Test
    void largeRequestWaitsUntilTheLongestHolderHasBeenClosedAndSmallOnesNeverWait() {
        ConnectionMemory.Account oldest = open("oldest");
        assertThat(oldest.setAnswerBytes(LIMIT / 2)).isTrue();
        assertThat(open("younger").setAnswerBytes(LIMIT / 2)).isTrue();
        ConnectionMemory.Account asking = open("asking");

        assertThat(asking.tryAddRequest(LIMIT / 4)).isFalse();
        assertThat(evicted).isEmpty();
        assertThat(open("small").tryAddRequest(ConnectionMemory.ALLOWANCE_BYTES))
                .isTrue();
        pass(ofSeconds(2));
        assertThat(asking.tryAddRequest(LIMIT / 4)).isFalse();
        assertThat(asking.tryAddRequest(LIMIT / 4)).isFalse();
        assertThat(evicted).containsExactly("oldest");
        assertThat(oldest.setAnswerBytes(0)).isTrue();
        assertThat(asking.tryAddRequest(LIMIT / 4)).isTrue();
    }

    @Test
    void connectionThatKeepsFinishingAnswersIsNotClosed() {
        ConnectionMemory.Account busy = open("busy");
        assertThat(busy.tryAddRequest(LIMIT)).isTrue();
        pass(ofSeconds(5));
        busy.removeRequest(1000);

        assertThat(open("asking").tryAddRequest(LIMIT / 2)).isFalse();
        assertThat(evicted).isEmpty();
    }

    @Test
    void oneAnswerMayBeOfAnySizeButASecondMayNotPassTheLimitByMoreThanHalf() {
        assertThat(open("first").setAnswerBytes(10L * LIMIT)).isTrue();

        assertThat(open("second").setAnswerBytes(LIMIT)).isFalse();
    }

    private ConnectionMemory.Account open(String name) {
        return memory.open(() -> evicted.add(name));
    }

    private void pass(Duration time) {
        nowNs.addAndGet(time.toNanos());
    }
}
