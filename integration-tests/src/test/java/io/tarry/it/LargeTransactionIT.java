package io.tarry.it;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LargeTransactionIT {
    private static final String VALUE = "x".repeat(1_000_000);
    private static final int VALUES_THAT_FIT = (64 << 20) / VALUE.length();

    @AutoClose
    private final Tarry tarry =
            new Tarry().withJvmOptions("-Xmx64m -XX:MaxDirectMemorySize=256m").start();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    private final TestTopic topic = clients.newTopic(1);
    private final Producer<String, String> producer = clients.producer("transactional.id=large");

    @Test
    void delayedRecordsUpToTheLimitCommitWithoutFittingTheHeapAndOneMoreIsRefused() {
        producer.initTransactions();
        beginAndFill();
        assertThatThrownBy(this::sendOne)
                .isInstanceOf(RecordBatchTooLargeException.class)
                .hasMessageContaining("commit more often");
        producer.abortTransaction();

        beginAndFill();
        producer.commitTransaction();
        int markers = 2;
        await("the releases").until(() -> clients.recordCount(topic) == markers + VALUES_THAT_FIT);
    }

    private void beginAndFill() {
        producer.beginTransaction();
        for (int i = 0; i < VALUES_THAT_FIT; i++) {
            sendOne();
        }
    }

    private void sendOne() {
        get(producer.send(record(topic, VALUE, "x-delay=1ms")));
    }
}
