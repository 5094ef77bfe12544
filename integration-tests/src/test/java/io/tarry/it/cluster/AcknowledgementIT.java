package io.tarry.it.cluster;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AcknowledgementIT {
    /** The long election time-out keeps the leader in place for the whole test, even without a majority. */
    @AutoClose
    private final TestCluster cluster = new TestCluster("controller.quorum.election.timeout.ms=60000").start();

    @AutoClose
    private final Clients clients = new Clients(cluster);

    @Test
    void leaderAloneAnswersAcksOneAndShowsNothingUntilAMajorityHasIt() {
        TestTopic topic = clients.newTopic(1);
        TestNode leader = cluster.leader();
        Producer<String, String> toAll = clients.producer();
        Producer<String, String> holding = clients.producer("acks=1");
        Producer<String, String> toOne = clients.producer("acks=1");
        get(toAll.send(record(topic, "before")));
        Stream.of(holding, toOne).forEach(producer -> producer.partitionsFor(topic.name()));
        cluster.allBut(leader).forEach(other -> cluster.network().cut(leader.id(), other.id()));

        Future<RecordMetadata> needsMajority = toAll.send(record(topic, "to all"));
        Future<RecordMetadata> held = holding.send(record(topic, "held", "x-delay=1h"));
        // The offset in each response shows how much the leader had appended before.
        var sent = new AtomicInteger();
        TestTimeout.await("the other record to be appended")
                .until(() -> get(toOne.send(record(topic, "to one"))).offset() > sent.incrementAndGet());

        assertThat(leader.http().get("/api/overview")).contains("\"offsets\":1,");
        assertThat(needsMajority).isNotDone();
        assertThat(held).isNotDone();
        cluster.network().heal();
        get(needsMajority);
        get(held);
        get(toAll.send(record(topic, "after")));
        assertThat(clients.recordCount(topic)).isEqualTo(3 + sent.get());
    }
}
