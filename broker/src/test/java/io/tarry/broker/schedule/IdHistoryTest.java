package io.tarry.broker.schedule;

import static io.tarry.store.testing.Message.message;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestBroker;
import io.tarry.broker.testing.TestProducer;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.store.folder.WritePriority;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IdHistoryTest extends ScheduleFixture {
    @Test
    void tellsDeliveredCancelledAndNeverSentApartAfterCleaningAndARebuild() {
        send("plain");
        send("v", "id=a", "delay=1h");
        send("v", "id=a", "delay=1s");
        send("v", "id=b", "delay=1h");
        send(null, "cancel=b");
        send(null, "cancel=b");
        send("v", "id=c", "delay=1h", "tag=g");
        send(null, "cancel-tag=g");
        send("v", "id=d", "delay=1h");
        broker.produce("t", message("plain"), with("at once", "id=d", "delay=0"));
        send("v", "id=e", "delay=1h");

        broker.await(timers().cancel(new TimerRef.ByHandle(
                broker.await(timers().find(byId("e"))).orElseThrow().handle())));

        clean();
        rebuildCaches();

        assertThat(Stream.of("a", "b", "c", "d", "e", "f").map(this::history))
                .containsExactly(
                        "scheduled replaced delivered@3",
                        "scheduled cancelled cancel-missed",
                        "scheduled cancelled",
                        "scheduled replaced delivered@2",
                        "scheduled cancelled",
                        "");
        assertThat(events("a", 10))
                .extracting(event -> event.timeMs() - startMs)
                .containsExactly(0L, 0L, 1000L);
    }

    @Test
    void outcomesThatWereNotWrittenYetSurviveACheckpointAndAKill() {
        send("v", "id=a", "delay=1h");
        broker.await(broker.broker().store().checkpoint());
        send(null, "cancel=a");

        broker.kill().start();

        assertThat(history("a")).isEqualTo("scheduled cancelled");
    }

    @Test
    void deliveryInATransactionGetsItsOffsetAtTheCommit() {
        send("plain");
        TestProducer producer =
                TestProducer.init(broker, "p").write("t", 0, message("plain"), with("at once", "id=a", "delay=0"));
        assertThat(history("a")).isEmpty();

        producer.commit();

        assertThat(history("a")).isEqualTo("scheduled delivered@2");
    }

    @Test
    void pagesOfAnySizeGiveTheSameEvents() {
        for (int i = 0; i < 1100; i++) {
            broker.produce("t", with("v", "id=a", "delay=1ms"), with("v", "id=a", "delay=1h", "if=absent"));
            broker.advance(ofMillis(i % 7 == 0 ? 200 : 1));
        }

        List<HistoryEvent> all = events("a", 1000);

        assertThat(all).hasSize(3300).extracting(HistoryEvent::arrival).isSorted();
        assertThat(history("a")).startsWith("scheduled ignored delivered@0 scheduled ignored delivered@1");
        assertThat(events("a", 37)).isEqualTo(all);
    }

    @Test
    void eventsEndWithTheirRetentionAndPinNoPayload() {
        broker.alterTopic("t", "delay.history.ms", "3600000");
        sendMany("t", 200, n -> with("v", "id=" + n, "delay=1d"));
        for (int i = 0; i < 20; i++) {
            send("x".repeat(30_000), "id=large", "delay=1d");
        }
        send(null, "cancel=large");

        clean();
        assertThat(broker.broker().store().logBytes()).isLessThan(3L * TestBroker.SEGMENT_BYTES);
        assertThat(events("large", 100)).hasSize(21);

        broker.advance(ofHours(1));
        send(null, "cancel=7");
        assertThat(history("large")).isEmpty();
        assertThat(history("7")).isEqualTo("cancelled");
    }

    @Test
    void topicWithNoHistoryRecordsNothing() {
        broker.alterTopic("t", "delay.history.ms", "0");
        send("v", "id=a", "delay=1s");
        broker.runFor(ofSeconds(2));

        broker.alterTopic("t", "delay.history.ms", null);

        assertThat(history("a")).isEmpty();
    }

    @Test
    void cancelsGoOnWhenTheDiskIsFullAndTheirEventsFollowLater() {
        send("v", "id=a", "delay=1h");
        broker.disk().leaveFree(TestBroker.SEGMENT_BYTES / 3);
        broker.runFor(ofSeconds(15));
        assertThat(broker.broker().storeStatus().space().admits(WritePriority.PRODUCE))
                .isFalse();

        send(null, "cancel=a");
        broker.runFor(ofSeconds(1));
        broker.disk().leaveFree(1L << 40);
        broker.runFor(ofSeconds(15));

        assertThat(history("a")).isEqualTo("scheduled cancelled");
    }
}
