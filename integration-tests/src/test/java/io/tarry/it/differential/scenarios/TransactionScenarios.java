package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.NO_SUCH_PARTITION;
import static io.tarry.it.differential.scenarios.ScenarioSetup.group;
import static io.tarry.it.differential.scenarios.ScenarioSetup.topic;
import static io.tarry.it.differential.scenarios.ScenarioSetup.unknownTopic;
import static org.apache.kafka.common.protocol.ApiKeys.ADD_OFFSETS_TO_TXN;
import static org.apache.kafka.common.protocol.ApiKeys.ADD_PARTITIONS_TO_TXN;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_TRANSACTIONS;
import static org.apache.kafka.common.protocol.ApiKeys.END_TXN;
import static org.apache.kafka.common.protocol.ApiKeys.INIT_PRODUCER_ID;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_TRANSACTIONS;
import static org.apache.kafka.common.protocol.ApiKeys.TXN_OFFSET_COMMIT;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/**
 * The last round of each scenario uses version 2 of the transaction protocol (KIP-890), and the earlier rounds use the
 * original.
 */
final class TransactionScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of(
                    "outcomes", TransactionScenarios::outcomes, END_TXN, ADD_PARTITIONS_TO_TXN, DESCRIBE_TRANSACTIONS),
            Scenario.of(
                    "zombies",
                    TransactionScenarios::zombies,
                    END_TXN,
                    ADD_PARTITIONS_TO_TXN,
                    ADD_OFFSETS_TO_TXN,
                    INIT_PRODUCER_ID),
            Scenario.of("pending", TransactionScenarios::offsets, END_TXN, ADD_OFFSETS_TO_TXN, TXN_OFFSET_COMMIT),
            Scenario.of("listing", TransactionScenarios::listing, LIST_TRANSACTIONS)
                    .needing(END_TXN));

    private static final byte READ_COMMITTED = 1;

    private TransactionScenarios() {}

    private static void outcomes(Script script) {
        TestTopic topic = topic(script, "a");
        var producer = new TransactionalProducer(script, script.name("p"));
        producer.init("a new id");
        script.ask("a new id", producer.description());
        producer.commit("with nothing to commit");
        producer.abort("with nothing to abort");
        producer.add("an unknown partition beside a known one", topic, 0, NO_SUCH_PARTITION);
        producer.add("an unknown topic", unknownTopic(script), 0);
        producer.write("the first transaction", topic, 0);
        producer.produce("a second batch", topic, 0);
        producer.produce("a partition that was not added", topic, 1);
        producer.produceWithoutItsId("no transactional id", topic);
        producer.produceOutsideTheTransaction("a plain batch within a transaction", topic);
        script.ask("an open transaction", producer.description());
        script.ask("an open transaction", producersOf(topic));
        look(script, "an open transaction", topic, 0);

        TransactionalProducer late = producer.copy();
        producer.abort("an abort");
        late.copy().abort("the abort again");
        late.copy().commit("a commit after the abort");
        late.produce("a write after the abort", topic, 0);
        script.ask("an aborted transaction", producer.description());

        producer.write("the second transaction", topic, 0);
        if (producer.speaksSecondVersion()) {
            late.abort("the first abort, during the second transaction");
        }
        look(script, "from inside an aborted transaction, up to an open one", topic, 1);
        late = producer.copy();
        producer.commit("a commit");
        late.copy().commit("the commit again");
        late.abort("an abort after the commit");
        script.ask("a committed transaction", producer.description());
        look(script, "both outcomes", topic, 0);
        look(script, "past the aborted transaction", topic, 3);
    }

    private static void look(Script script, String label, TestTopic topic, long offset) {
        script.ask(label, Requests.fetch(topic, Requests.atOffset(0, offset)).setIsolationLevel(READ_COMMITTED));
        script.ask(label + ", uncommitted", Requests.fetch(topic, Requests.atOffset(0, offset)));
        script.ask(
                label,
                Requests.listOffsets(topic, Requests.atTime(0, ListOffsetsRequest.LATEST_TIMESTAMP))
                        .setIsolationLevel(READ_COMMITTED));
        script.ask(
                label + ", by time",
                Requests.listOffsets(topic, Requests.atTime(0, 0)).setIsolationLevel(READ_COMMITTED));
    }

    private static DescribeProducersRequestData producersOf(TestTopic topic) {
        var request = new DescribeProducersRequestData();
        request.topics()
                .add(new DescribeProducersRequestData.TopicRequest()
                        .setName(topic.name())
                        .setPartitionIndexes(List.of(0)));
        return request;
    }

    private static void zombies(Script script) {
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        var zombie = new TransactionalProducer(script, script.name("p"));
        script.ask("too long a time-out", zombie.initRequest().setTransactionTimeoutMs(Integer.MAX_VALUE));
        script.ask("no time-out", zombie.initRequest().setTransactionTimeoutMs(0));
        zombie.init("the first producer");
        zombie.write("the first producer", topic, 0);
        refused("another producer id", zombie.withWrongProducerId(), topic, group);

        var successor = new TransactionalProducer(script, script.name("p"));
        successor.init("a second producer, during a transaction");
        refused("a fenced producer", zombie, topic, group);
        refused(
                "an unknown id",
                new TransactionalProducer(script, script.name("unknown")).withWrongProducerId(),
                topic,
                group);
        if (script.version(INIT_PRODUCER_ID) >= 3) {
            zombie.renew("a fenced producer");
            TransactionalProducer unanswered = successor.copy();
            successor.renew("a new epoch");
            unanswered.renew("the same again");
        }
        successor.write("the second producer", topic, 0);
        successor.commit("the second producer");
        script.ask(
                "both producers' records",
                Requests.fetch(topic, Requests.atOffset(0, 0)).setIsolationLevel(READ_COMMITTED));
    }

    private static void refused(String label, TransactionalProducer producer, TestTopic topic, String group) {
        producer.add(label, topic, 1);
        producer.addOffsets(label, group);
        producer.produce(label, topic, 1);
        producer.commit(label);
    }

    private static void offsets(Script script) {
        TestTopic topic = topic(script, "a");
        String group = group(script, "g");
        var producer = new TransactionalProducer(script, script.name("p"));
        producer.init("a producer");
        if (!producer.speaksSecondVersion()) {
            script.ask("before they are added", producer.offsets(group, topic, 1, 0));
            producer.addOffsets("the first transaction", group);
        }
        script.ask(
                "an unknown partition beside known ones", producer.offsets(group, topic, 5, 0, 1, NO_SUCH_PARTITION));
        script.ask("an unknown topic", producer.offsets(group, unknownTopic(script), 5, 0));
        script.ask("no group name", producer.offsets("", topic, 5, 0));
        script.ask("another producer id", producer.withWrongProducerId().offsets(group, topic, 6, 0));
        if (script.version(TXN_OFFSET_COMMIT) >= 3) {
            script.ask(
                    "an unknown member",
                    producer.offsets(group, topic, 6, 0).setMemberId("nobody").setGenerationIdOrMemberEpoch(1));
        }
        script.ask("pending offsets", committed(group, topic));
        script.ask("pending offsets, if stable", committed(group, topic).setRequireStable(true));
        script.ask(
                "a later plain commit",
                CommittedOffsetScenarios.commit(group, topic, CommittedOffsetScenarios.offset(1, 7)));
        producer.commit("the first transaction");
        script.ask("after the commit", committed(group, topic).setRequireStable(true));

        if (!producer.speaksSecondVersion()) {
            producer.addOffsets("the second transaction", group);
        }
        TxnOffsetCommitRequestData second = producer.offsets(group, topic, 9, 0, 1);
        script.ask("the second transaction", second);
        producer.abort("the second transaction");
        script.ask("after the abort", second);
        script.ask("after the abort", committed(group, topic).setRequireStable(true));
    }

    private static OffsetFetchRequestData committed(String group, TestTopic topic) {
        return new OffsetFetchRequestData()
                .setGroups(List.of(new OffsetFetchRequestGroup()
                        .setGroupId(group)
                        .setTopics(List.of(new OffsetFetchRequestTopics()
                                .setTopicId(topic.id())
                                .setPartitionIndexes(List.of(0, 1))))));
    }

    private static void listing(Script script) {
        var idle = new TransactionalProducer(script, script.name("idle"));
        var busy = new TransactionalProducer(script, script.name("busy"));
        idle.init("an idle producer");
        busy.init("a busy producer");
        busy.write("a busy producer", topic(script, "a"), 0);
        var both =
                new ListTransactionsRequestData().setProducerIdFilters(List.of(idle.producerId(), busy.producerId()));
        script.ask("by producer id", both);
        script.ask("by state", both.duplicate().setStateFilters(List.of("Ongoing", "PrepareAbort", "Nonsense")));
        script.ask("by an unknown state", both.duplicate().setStateFilters(List.of("Nonsense")));
        if (script.version(LIST_TRANSACTIONS) >= 1) {
            script.ask("by duration", both.duplicate().setDurationFilter(3_600_000));
        }
        if (script.version(LIST_TRANSACTIONS) >= 2) {
            script.ask("by pattern", both.duplicate().setTransactionalIdPattern("listing.b.*"));
            script.ask("by a pattern for part of an id", both.duplicate().setTransactionalIdPattern("busy"));
            script.ask("by a bad pattern", both.duplicate().setTransactionalIdPattern("("));
        }
        script.ask("an unknown id", new DescribeTransactionsRequestData().setTransactionalIds(List.of("unknown")));
        busy.abort("the end");
    }
}
