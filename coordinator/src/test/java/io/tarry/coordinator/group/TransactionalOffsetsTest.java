package io.tarry.coordinator.group;

import static io.tarry.coordinator.group.GroupTestNode.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tarry.broker.txn.ProducerIdentity;
import io.tarry.broker.txn.TransactionalSender;
import io.tarry.coordinator.group.state.GroupRequestContext;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionalOffsetsTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    @TempDir
    Path folder;

    private GroupTestNode node;

    @BeforeEach
    void start() {
        node = new GroupTestNode(folder);
        node.createTopic("t", 1);
    }

    @AfterEach
    void close() {
        node.close();
    }

    private TransactionalSender producer(String id) {
        return new TransactionalSender(
                id,
                /* transactionV2= */ true,
                get(node.transactions().initProducer(id, (int) TIMEOUT.toMillis(), ProducerIdentity.NONE)));
    }

    private TransactionalSender end(TransactionalSender producer, boolean commit) {
        return new TransactionalSender(
                producer.transactionalId(),
                /* transactionV2= */ true,
                get(node.transactions().end(producer, commit)));
    }

    private CompletableFuture<Errors> send(TransactionalSender producer, long offset) {
        var request = new TxnOffsetCommitRequestData()
                .setTransactionalId(producer.transactionalId())
                .setProducerId(producer.producer().id())
                .setProducerEpoch(producer.producer().epoch())
                .setGroupId("g")
                .setTopics(List.of(new TxnOffsetCommitRequestTopic()
                        .setName("t")
                        .setPartitions(List.of(new TxnOffsetCommitRequestPartition().setCommittedOffset(offset)))));
        var caller =
                new GroupRequestContext("test", InetAddress.getLoopbackAddress(), 0, producer.transactionV2() ? 5 : 4);
        return node.groups()
                .offsets()
                .commitInTransaction(caller, request)
                .thenApply(answer -> Errors.forCode(
                        answer.topics().get(0).partitions().get(0).errorCode()));
    }

    private TransactionalSender commitOffset(TransactionalSender producer, long offset) {
        assertThat(get(send(producer, offset))).isEqualTo(Errors.NONE);
        return producer;
    }

    /** The offset, or the name of the error. */
    private Object stableOffset() {
        var request = new OffsetFetchRequestGroup()
                .setGroupId("g")
                .setTopics(List.of(new OffsetFetchRequestTopics().setName("t").setPartitionIndexes(List.of(0))));
        var found = get(node.groups().offsets().fetch(GroupTestNode.CALLER, request, /* requireStable= */ true))
                .topics()
                .get(0)
                .partitions()
                .get(0);
        return found.errorCode() == 0 ? (Object) found.committedOffset() : Errors.forCode(found.errorCode());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void offsetIsUnstableUntilItsOutcomeWhichItThenFollowsAlsoAcrossRestarts(boolean commit) {
        node.commit("g", "t", 1, 1);
        TransactionalSender producer = commitOffset(producer("p"), 2);
        assertThat(stableOffset()).isEqualTo(Errors.UNSTABLE_OFFSET_COMMIT);
        node.restart();
        assertThat(stableOffset()).isEqualTo(Errors.UNSTABLE_OFFSET_COMMIT);
        assertThat(node.offsetsOf("g")).containsExactly("t-0=1");

        end(producer, commit);
        assertThat(stableOffset()).isEqualTo(commit ? 2L : 1L);
        node.restart();
        assertThat(stableOffset()).isEqualTo(commit ? 2L : 1L);
    }

    @Test
    void outcomeThatNeverReachedTheCoordinatorStillApplies() {
        TransactionalSender producer = commitOffset(producer("p"), 2);
        node.reopenWithoutLoading();
        end(producer, /* commit= */ true);
        node.restart();

        assertThat(stableOffset()).isEqualTo(2L);
    }

    @Test
    void offsetThatWaitedForTheLoadDoesNotTakeTheOutcomeOfTheTransactionBefore() {
        TransactionalSender first = commitOffset(producer("p"), 2);
        node.reopenWithoutLoading();
        var original = new TransactionalSender("p", /* transactionV2= */ false, first.producer());
        CompletableFuture<Errors> waiting = send(original, 3);
        end(original, /* commit= */ true);
        get(node.transactions().addOffsets(original));
        node.groups().start();
        assertThat(get(waiting)).isIn(Errors.NONE, Errors.COORDINATOR_LOAD_IN_PROGRESS);
        end(original, /* commit= */ false);

        assertThat(stableOffset()).isEqualTo(2L);
    }

    @Test
    void offsetThatWasWrittenLastWinsWhicheverTransactionEndsLast() {
        TransactionalSender earlier = commitOffset(producer("earlier"), 5);
        end(commitOffset(producer("later"), 3), /* commit= */ true);
        end(earlier, /* commit= */ true);

        assertThat(stableOffset()).isEqualTo(3L);
        node.restart();
        assertThat(stableOffset()).isEqualTo(3L);
    }

    @Test
    void timeOutDropsTheOffsetAndALateOneIsRefused() {
        TransactionalSender producer = commitOffset(producer("p"), 2);
        node.advance(TIMEOUT);
        await().atMost(GroupTestNode.PATIENCE).until(() -> stableOffset().equals(-1L));

        assertThat(get(send(producer, 3))).isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
        assertThat(stableOffset()).isEqualTo(-1L);
    }

    @Test
    void pendingOffsetGoesWithItsTopic() {
        TransactionalSender producer = commitOffset(producer("p"), 2);
        node.deleteTopic("t");
        node.createTopic("t", 1);
        TransactionalSender next = end(producer, /* commit= */ true);
        assertThat(stableOffset()).isEqualTo(-1L);

        end(commitOffset(next, 1), /* commit= */ true);
        node.restart();
        assertThat(stableOffset()).isEqualTo(1L);
    }

    @Test
    void eachOfManyQuickTransactionsIsSeenAsSoonAsItHasEnded() {
        TransactionalSender producer = producer("p");
        for (long offset = 0; offset < 300; offset++) {
            producer = end(commitOffset(producer, offset), /* commit= */ offset % 2 == 0);
            assertThat(stableOffset()).isEqualTo(offset - offset % 2);
        }
    }
}
