package io.tarry.broker.schedule;

import static io.tarry.store.testing.Message.delayed;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.testing.TestBroker;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.store.command.FeatureLevel;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopicThrottleTest extends ScheduleFixture {
    private static final String PAUSED = "delay.release.paused";
    private static final String PACE = "delay.release.max.per.second";
    private static final String MAX_BYTES = "delay.max.pending.bytes";

    @Test
    void pausedTopicKeepsItsRecordsPendingWhileOthersGoOn() {
        broker.createTopic("other");
        broker.alterTopic("t", PAUSED, "true");
        sendMany("t", 1000, n -> with("v" + n, "delay=1s", "id=" + n));
        broker.produce("other", delayed("time-out", "2s"));

        broker.advance(ofSeconds(2));
        assertThat(broker.values("other")).containsExactly("time-out");
        clean();
        rebuildCaches();
        send(null, "cancel=0");
        assertThat(broker.values("t")).isEmpty();
        assertThat(pendingCount()).isEqualTo(999);
        assertThat(stats().nextUnthrottledDueMs()).isEmpty();

        broker.alterTopic("t", PAUSED, null);
        assertThat(broker.values("t"))
                .isEqualTo(IntStream.range(1, 1000).mapToObj(n -> "v" + n).toList());
    }

    @Test
    void pauseStopsAReleaseThatWasPlannedBeforeIt() {
        send("v", "delay=1s");
        broker.runner().pause("writer");
        CompletableFuture<?> paused =
                broker.broker().topicAdmin().alter("t", before -> Map.of(PAUSED, "true"), /* validateOnly= */ false);
        broker.advance(ofSeconds(1));

        broker.runner().resumeAll();
        broker.await(paused);

        assertThat(broker.values("t")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 300})
    void pacedTopicIsReleasedInOrderAtItsPace(int perSecond) {
        broker.alterTopic("t", PACE, "" + perSecond);
        sendMany("t", 1000, n -> with("v" + n, "delay=1s"));

        broker.runFor(ofMillis(3999));

        assertThat(broker.values("t").size()).isBetween(3 * perSecond - perSecond / 50, 3 * perSecond);
        broker.restart();
        broker.alterTopic("t", PACE, null);
        assertThat(broker.values("t"))
                .isEqualTo(IntStream.range(0, 1000).mapToObj(n -> "v" + n).toList());
    }

    @Test
    void expiredRecordsDoNotUseUpThePace() {
        broker.alterTopic("t", PACE, "1");
        sendMany("t", 500, n -> with("stale", "delay=1s", "expire=1s"));
        send("fresh", "delay=2s");

        advance(2, ofSeconds(5));

        assertThat(broker.values("t")).containsExactly("fresh");
    }

    @Test
    void topicWithABacklogTakesTurnsWithTheOthers() {
        broker.createTopic("other");
        sendMany("t", 5000, n -> with("v", "delay=1s"));
        broker.produce("other", delayed("time-out", "2s"));
        broker.clock().advance(ofSeconds(2));

        while (broker.partition("other", 0).endOffset() == 0) {
            assertThat(broker.runner().step()).isTrue();
        }

        assertThat(broker.partition("t", 0).endOffset()).isLessThan(1000);
        assertThat(broker.values("t")).hasSize(5000);
    }

    @Test
    void byteLimitRefusesTimersAndTakesThemAgainAfterACancel() {
        broker.alterTopic("t", MAX_BYTES, "3500");
        String value = "x".repeat(1000);
        Stream.of("a", "b", "c").forEach(id -> send(value, "delay=1h", "id=" + id));

        assertThatThrownBy(() -> send(value, "delay=1h"))
                .isInstanceOf(PolicyViolationException.class)
                .hasMessageContaining(MAX_BYTES);
        send(value);
        send(null, "cancel=a");
        send(value, "delay=1h");

        assertThat(stats().sizeByTopic().get(number("t")).bytes()).isBetween(3000L, 3500L);
        broker.advance(ofHours(1));
        assertThat(stats().sizeByTopic()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({PACE + ", 0", PACE + ", 0.5", MAX_BYTES + ", -2", "delay.history.ms, -1", PAUSED + ", yes"})
    void settingThatCannotWorkIsRefused(String name, String value) {
        assertThatThrownBy(() -> broker.alterTopic("t", name, value))
                .isInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining(name);
    }

    @Test
    void smallTopicIsListedAndSampledBehindALargeOne() {
        broker.createTopic("other");
        sendMany("other", 40_000, n -> with("v", "delay=1h"));
        Stream.of("3d", "1d", "2d").forEach(delay -> send(delay, "delay=" + delay));

        assertThat(broker.await(timers().list(wholeTopic(), ListCursor.START, 100))
                        .records())
                .hasSize(3);
        assertThat(pendingValues(wholeTopic())).containsExactly("1d", "2d", "3d");
        assertThat(broker.await(timers().sample(OptionalInt.of(number("t")), 100)))
                .hasSize(3);
    }

    @Test
    void nothingNewIsAcceptedBeforeTheFeatureLevelAndOldTimersGoOnAfterIt() {
        try (TestBroker old = new TestBroker(1, TestBroker.SEGMENT_BYTES)
                .allowFeatureLevel(FeatureLevel.INITIAL)
                .start()) {
            old.createTopic("t");
            old.produce("t", with("before", "delay=1s", "id=a"), with("after", "delay=1h", "id=b"));
            old.advance(ofSeconds(1));

            assertThatThrownBy(() -> old.alterTopic("t", PAUSED, "true")).hasMessageContaining("feature level 3");
            assertThatThrownBy(() -> old.produce("t", with("v", "id=s", "every=1h")))
                    .isInstanceOf(RecordsRefusedException.class);

            old.allowFeatureLevel(FeatureLevel.SCHEDULES).settle();
            old.restart();
            old.alterTopic("t", PAUSED, "true");
            old.advance(ofHours(1));
            assertThat(old.values("t")).containsExactly("before");
            old.alterTopic("t", PAUSED, null);
            assertThat(old.values("t")).containsExactly("before", "after");
        }
    }

    @Test
    void rebuildCountsOnceAReleaseThatSharedItsStepWithADeletedTopic() {
        broker.createTopic("other");
        broker.produce("other", delayed("v", "1s"));
        broker.produce("t", delayed("released", "1s"), delayed("pending", "1h"));
        broker.advance(ofSeconds(1));
        broker.deleteTopic("other");

        rebuildCaches();

        assertThat(pendingValues(wholeTopic())).containsExactly("pending");
    }
}
