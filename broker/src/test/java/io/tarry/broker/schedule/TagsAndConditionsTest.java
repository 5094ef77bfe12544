package io.tarry.broker.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.testing.TestProducer;
import io.tarry.scheduler.admin.TimerEdit;
import io.tarry.scheduler.entry.TimerEntry;
import java.util.HashSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TagsAndConditionsTest extends ScheduleFixture {
    @Test
    void cancelOfATagDropsWhatIsPendingWithItInThatTopicOnly() {
        broker.createTopic("other");
        broker.produce("other", with("elsewhere", "delay=1h", "tag=g"));
        send("both", "delay=1h", "tag=h", "tag=g");
        send("named", "delay=1h", "tag=g", "id=a");
        send("same name as an id", "delay=1h", "id=g");
        send("replaced", "delay=1h", "tag=g", "id=b");
        send("untagged replacement", "delay=1h", "id=b");

        broker.produce("t", with(null, "cancel-tag=g"), with("later", "delay=1h", "tag=g"));
        clean();
        rebuildCaches();
        broker.advance(ofHours(1));

        assertThat(broker.values("t")).containsExactly("same name as an id", "untagged replacement", "later");
        assertThat(broker.values("other")).containsExactly("elsewhere");
    }

    @Test
    void cancelOfATagIsFinalBeforeItIsResolved() {
        send("doomed", "delay=1s", "tag=g");
        send("other", "delay=1s", "tag=h");
        broker.runner().pause("id-resolver");

        send(null, "cancel-tag=g");
        broker.advance(ofSeconds(1));

        assertThat(broker.values("t")).containsExactly("other");
        broker.runner().resumeAll();
        assertThat(pendingCount()).isZero();
    }

    @Test
    void largeTagIsListedCountedAndCancelledWithOneEntry() {
        sendMany(
                "t",
                21_000,
                n -> with("v" + n, "delay=" + (100_000_000 - n), "tag=" + (n % 100 == 0 ? "few" : "many"), "id=" + n));

        assertThat(list(tagged("few"), 7))
                .hasSize(210)
                .extracting(TimerEntry::dueMs)
                .isSorted();
        assertThat(new HashSet<>(pendingValues(tagged("many")))).hasSize(20_790);
        assertThat(edit(tagged("many"), new TimerEdit.Cancel(), /* dryRun= */ true)
                        .changed())
                .isEqualTo(20_790);
        assertThat(broker.await(timers().cancelTag(number("t"), UTF_8.encode("many"))))
                .isEqualTo(20_790);

        assertThat(pendingCount()).isEqualTo(210);
        assertThat(broker.await(timers().cancelTag(number("t"), UTF_8.encode("many"))))
                .isZero();
        assertThat(Stream.of("1", "9999", "20999").map(this::history)).containsOnly("scheduled cancelled");
    }

    @Test
    void conditionsFollowTheOrderWithinABatch() {
        broker.produce(
                "t",
                with("nothing to replace", "id=a", "delay=1h", "if=pending"),
                with("first", "id=a", "delay=1h", "if=absent", "tag=g"),
                with("second", "id=a", "delay=1h", "if=absent"),
                with(null, "cancel-tag=g"),
                with("revived", "id=a", "delay=1h", "if=pending"),
                with("third", "id=a", "delay=1h", "if=absent"),
                with("updated", "id=a", "delay=1h", "if=PENDING"));

        assertThat(pendingValues(wholeTopic())).containsExactly("updated");
        assertThat(history("a")).isEqualTo("ignored scheduled ignored cancelled ignored scheduled replaced");
        assertThat(stats().ignored()).isEqualTo(3);
    }

    @Test
    void conditionalRecordIsHeldEvenIfItIsDue() {
        assertThat(broker.produce("t", with("now", "id=a", "delay=0", "if=absent")))
                .isNegative();

        assertThat(broker.values("t")).containsExactly("now");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancel=a", "cancel-tag=g", "release"})
    void conditionSeesWhatIsAppendedAfterItsLookup(String ending) {
        send("old", "id=a", "delay=1s", "tag=g");
        broker.runner().pause("writer");
        if (ending.equals("release")) {
            broker.advance(ofSeconds(1));
        } else {
            var unused = broker.send("t", with(null, ending));
        }
        CompletableFuture<?> sent = broker.send("t", with("revived", "id=a", "delay=1h", "if=pending"));
        broker.settle();

        broker.runner().resumeAll();
        broker.await(sent);

        assertThat(pendingCount()).isZero();
    }

    @Test
    void outcomeOfAConditionOutlivesTheRecordThatDecidedIt() {
        send("first", "id=a", "delay=1s");
        send("ignored", "id=a", "delay=1d", "if=absent");
        send("replaced", "id=b", "delay=1s");
        send("kept", "id=b", "delay=1d", "if=pending");

        clean();
        rebuildCaches();

        assertThat(pendingValues(wholeTopic())).containsExactly("kept");
    }

    @Test
    void conditionsOfATransactionAreDecidedAtItsCommit() {
        send("old", "id=a", "delay=1h");
        TestProducer producer = TestProducer.init(broker, "p");
        producer.write(
                "t",
                0,
                with("revived", "id=a", "delay=1h", "if=pending"),
                with("first", "id=b", "delay=1h", "if=absent"));
        producer.write("t", 0, with("second", "id=b", "delay=1h", "if=absent"));
        send(null, "cancel=a");
        broker.restart();

        producer.commit();

        assertThat(pendingValues(wholeTopic())).containsExactly("first");
    }

    @Test
    void cancelOfATagInATransactionTakesEffectOnlyAtCommit() {
        send("v", "delay=1h", "tag=g");
        TestProducer producer = TestProducer.init(broker, "p");

        producer.write("t", 0, with(null, "cancel-tag=g")).abort();
        assertThat(pendingCount()).isEqualTo(1);
        producer.write("t", 0, with(null, "cancel-tag=g")).commit();
        assertThat(pendingCount()).isZero();
    }

    @Test
    void batchThatWaitsForItsLookupIsAnsweredWhenTheBrokerStops() {
        broker.runner().pause("id-resolver");
        CompletableFuture<?> sent = broker.send("t", with("v", "id=a", "delay=1h", "if=absent"));
        broker.settle();

        broker.kill();

        assertThat(sent).isCompletedExceptionally();
    }
}
