package io.tarry.broker.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.errors.NotCoordinatorException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ShardHandleTest {
    private final ShardHandle<String> handle = new ShardHandle<>();

    @Test
    void closingRefusesNewRequestsAndClosesTheShardAfterThoseInsideHaveLeft() {
        handle.open("first");
        var visit = handle.enter();
        var events = new CopyOnWriteArrayList<String>();

        handle.close(
                () -> {
                    assertThat(handle.enter()).isNull();
                    events.add("left");
                    visit.close();
                },
                () -> events.add("closed"));

        assertThat(events).containsExactly("left", "closed");
    }

    @Test
    void shardStaysOpenWhileARequestIsInside() throws InterruptedException {
        handle.open("first");
        var answer = new CompletableFuture<String>();
        CompletableFuture<String> result = handle.enter().until(() -> answer, Errors.NOT_COORDINATOR);
        var answeredBeforeClose = new AtomicBoolean();
        var closer = new Thread(() -> handle.close(() -> {}, () -> answeredBeforeClose.set(answer.isDone())));

        closer.start();
        await().pollInterval(Duration.ofMillis(1)).until(() -> closer.getState() == Thread.State.WAITING);
        answer.complete("answer");
        closer.join();

        assertThat(answeredBeforeClose).isTrue();
        assertThat(result).isCompletedWithValue("answer");
    }

    @Test
    void requestThatWouldWaitForEverFailsOnceTheShardHasClosed() {
        handle.open("first");
        CompletableFuture<String> result = handle.enter().until(CompletableFuture::new, Errors.NOT_COORDINATOR);

        handle.close(() -> {}, () -> assertThat(result).isNotDone());

        assertThatThrownBy(result::join).hasCauseInstanceOf(NotCoordinatorException.class);
    }

    @Test
    void requestThatTripsOverTheClosingShardIsToldToTryAgain() {
        handle.open("first");
        var work = new CompletableFuture<String>();
        CompletableFuture<String> result = handle.enter().until(() -> work, Errors.NOT_COORDINATOR);

        handle.close(() -> {}, () -> work.completeExceptionally(new RejectedExecutionException()));

        assertThatThrownBy(result::join).hasCauseInstanceOf(NotCoordinatorException.class);
    }

    @Test
    void requestsThatWaitForTheNextShardEnterThatOneEvenIfAnotherNeverOpened() {
        handle.open("first");
        assertThat(handle.reopening()).isNull();
        handle.close(() -> {}, () -> {});
        CompletableFuture<?> waiting = handle.reopening().toCompletableFuture();
        handle.close(() -> {}, () -> {});
        assertThat(waiting).isNotDone();

        handle.open("third");

        assertThat(waiting).isDone();
        assertThat(handle.reopening()).isNull();
        assertThat(handle.enter().shard()).isEqualTo("third");
    }
}
