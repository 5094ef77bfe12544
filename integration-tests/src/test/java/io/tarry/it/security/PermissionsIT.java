package io.tarry.it.security;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.record;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Requests;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Permissions that cannot be compared with Kafka: those for delayed records, open sessions, quotas and restarts. */
class PermissionsIT {
    private static final String PASSWORD = "user-secret";
    private static final String SCHEDULE_TOPIC = "SCHEDULE_TOPIC_XXXX";

    private static SecuredBroker tarry;
    private Clients root;

    @BeforeAll
    static void start() throws IOException {
        tarry = new SecuredBroker(
                "listeners=SASL_PLAINTEXT://127.0.0.1:0\nsasl.enabled.mechanisms=PLAIN\nquota.window.num=2\n");
    }

    @BeforeEach
    void logInAsAdmin() {
        root = as("admin", SecuredBroker.ADMIN_PASSWORD);
    }

    @AfterEach
    void closeClients() throws Exception {
        tarry.closeClients();
    }

    @AfterAll
    static void stop() throws Exception {
        tarry.close();
    }

    private static Clients as(String user, String password) {
        return tarry.clients(0, SecuredBroker.login("SASL_PLAINTEXT", "PLAIN", user, password));
    }

    private Clients newUser(String name, String... rules) {
        SecuredBroker.addUser(root.admin(), name, PASSWORD);
        SecuredBroker.addRules(root.admin(), rules);
        return as(name, PASSWORD);
    }

    private static Wire wireOf(String user) {
        var wire = new Wire(tarry.listener(0));
        assertThat(wire.logIn(user, PASSWORD).errorCode()).isZero();
        return wire;
    }

    @Test
    void schedulingAndCancellingNeedWriteOnTheRealTopicAndNothingElse() {
        TestTopic topic = root.newTopic(1);
        Producer<String, String> writer =
                newUser("writer", "ALLOW writer WRITE TOPIC " + topic.name()).producer();
        Producer<String, String> reader =
                newUser("reader", "ALLOW reader READ TOPIC *").producer("enable.idempotence=false");

        assertThatThrownBy(() -> get(reader.send(record(topic, "refused", "x-delay=1ms"))))
                .isInstanceOf(TopicAuthorizationException.class);
        get(writer.send(record(topic, "cancelled", "x-delay=1h", "x-delay-id=1")));
        assertThatThrownBy(() -> get(reader.send(record(topic, "", "x-delay-cancel=1"))))
                .isInstanceOf(TopicAuthorizationException.class);
        get(writer.send(record(topic, "", "x-delay-cancel=1")));
        get(writer.send(record(topic, "delivered", "x-delay=1ms")));

        assertThat(Clients.values(Clients.take(root.reader(topic), 1))).containsExactly("delivered");
    }

    @Test
    void scheduleTopicNeedsARightOnTheClusterThatNoTopicRuleGives() {
        get(root.producer().send(record(root.newTopic(1), "held", "x-delay-level=18")));
        Uuid id = get(root.admin().describeTopics(List.of(SCHEDULE_TOPIC)).allTopicNames())
                .get(SCHEDULE_TOPIC)
                .topicId();
        FetchRequestData fetch = Requests.fetch(new TestTopic(SCHEDULE_TOPIC, id, 19), Requests.atOffset(17, 0));
        newUser(
                "curious",
                "ALLOW curious ALL TOPIC *",
                "ALLOW curious ALL TOPIC " + SCHEDULE_TOPIC,
                "ALLOW curious DESCRIBE CLUSTER kafka-cluster");

        try (Wire wire = wireOf("curious")) {
            for (int byNameThenById : List.of(12, 13)) {
                assertThat(errorOf(wire.call(fetch, byNameThenById, FetchResponseData.class)))
                        .isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED);
            }
            SecuredBroker.addRules(root.admin(), "ALLOW curious CLUSTER_ACTION CLUSTER kafka-cluster");
            assertThat(FetchResponses.partitions(wire.fetch(fetch))
                            .get(0)
                            .records()
                            .sizeInBytes())
                    .isPositive();
        }
    }

    @Test
    void shareGroupNeedsReadOnItsTopicAtEveryRequest() {
        TestTopic topic = root.newTopic(1);
        String group = root.newShareGroup("share.assignment.interval.ms=0");
        Admin admin = newUser("worker", "ALLOW worker READ TOPIC topic-*", "ALLOW worker ALL GROUP " + group)
                .admin();
        get(admin.alterShareGroupOffsets(group, Map.of(topic.partition(0), 0L)).all());
        get(root.producer().send(record(topic, "job")));
        try (Clients own = as("worker", PASSWORD)) {
            ShareConsumer<String, String> worker = own.worker(group, topic, "fetch.max.wait.ms=50");
            TestTimeout.await("the job")
                    .until(() -> worker.poll(Duration.ofMillis(100)), jobs -> !jobs.isEmpty())
                    .forEach(worker::acknowledge);

            SecuredBroker.addRules(root.admin(), "DENY worker READ TOPIC " + topic.name());
            assertThat(worker.commitSync().values())
                    .singleElement()
                    .satisfies(failure -> assertThat(failure).containsInstanceOf(TopicAuthorizationException.class));
            assertThatThrownBy(() -> worker.poll(TestTimeout.LIMIT)).isInstanceOf(TopicAuthorizationException.class);
        }
        String idle = root.newShareGroup();
        SecuredBroker.addRules(root.admin(), "ALLOW worker ALL GROUP " + idle);
        get(root.admin()
                .alterShareGroupOffsets(idle, Map.of(topic.partition(0), 0L))
                .all());
        assertThatThrownBy(() -> get(admin.alterShareGroupOffsets(idle, Map.of(topic.partition(0), 1L))
                        .all()))
                .isInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(() -> get(admin.deleteShareGroupOffsets(idle, Set.of(topic.name()))
                        .all()))
                .isInstanceOf(TopicAuthorizationException.class);
    }

    private static Errors errorOf(FetchResponseData answer) {
        return Errors.forCode(FetchResponses.partitions(answer).get(0).errorCode());
    }

    @Test
    void denyingReadStopsAFetchSessionThatIsAlreadyOpen() {
        TestTopic topic = root.newTopic(1);
        newUser("revoked", "ALLOW revoked READ TOPIC topic-*");
        try (Wire wire = wireOf("revoked")) {
            FetchResponseData first =
                    wire.fetch(Requests.fetch(topic, Requests.atOffset(0, 0)).setSessionEpoch(0));
            assertThat(errorOf(first)).isEqualTo(Errors.NONE);

            SecuredBroker.addRules(root.admin(), "DENY revoked READ TOPIC " + topic.name());
            get(root.producer().send(record(topic, "unseen")));

            assertThat(errorOf(wire.fetch(
                            Requests.fetch().setSessionId(first.sessionId()).setSessionEpoch(1))))
                    .isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED);
        }
    }

    @Test
    void produceWithoutAcksStoresWhatIsAllowedAndHangsUp() {
        TestTopic allowed = root.newTopic(1);
        TestTopic denied = root.newTopic(1);
        newUser("hasty", "ALLOW hasty WRITE TOPIC " + allowed.name());
        try (Wire wire = wireOf("hasty")) {
            wire.send(Requests.produce(
                            Requests.batches(allowed, Requests.batch(0, WireBatch.of("yes"))),
                            Requests.batches(denied, Requests.batch(0, WireBatch.of("no"))))
                    .setAcks((short) 0));
            assertThat(wire.isHungUpOn()).isTrue();
        }
        assertThat(List.of(root.recordCount(allowed), root.recordCount(denied))).containsExactly(1L, 0L);
    }

    @Test
    void patternOfAConsumerGroupMatchesOnlyTopicsThatItsMemberMaySee() {
        TestTopic seen = root.createTopic("pattern-seen", 1);
        root.createTopic("pattern-unseen", 1);
        Consumer<String, String> consumer = newUser(
                        "member", "ALLOW member READ TOPIC pattern-seen", "ALLOW member READ GROUP g")
                .consumer("group.id=g", "group.protocol=consumer");
        get(root.producer().send(record(seen, "one")));

        consumer.subscribe(new SubscriptionPattern("pattern-.*"));
        Clients.take(consumer, 1);

        var member = get(root.admin().describeConsumerGroups(List.of("g")).all())
                .get("g")
                .members()
                .iterator()
                .next();
        assertThat(member.targetAssignment().orElseThrow().topicPartitions()).containsExactly(seen.partition(0));
    }

    @Test
    void clientOverItsQuotaIsToldHowLongToWaitAndIsNotServedMeanwhile() {
        TestTopic topic = root.newTopic(1);
        newUser("greedy", "ALLOW greedy ALL TOPIC *");
        newUser("modest", "ALLOW modest ALL TOPIC *");
        root.setQuota("user", "greedy", "producer_byte_rate", 100);
        root.setQuota("user", "greedy", "consumer_byte_rate", 100);
        ProduceRequestData large = Requests.produce(topic, 0, WireBatch.of("x".repeat(100_000)));

        try (Wire greedy = wireOf("greedy");
                Wire reading = wireOf("greedy");
                Wire modest = wireOf("modest")) {
            greedy.send(large);
            greedy.send(large);
            assertThat(greedy.receive(ProduceResponseData.class).throttleTimeMs())
                    .isBetween(999_000, 1_001_000);
            assertThat(modest.call(large, ProduceResponseData.class).throttleTimeMs())
                    .isZero();
            assertThat(root.recordCount(topic)).as("one from each").isEqualTo(2);
            assertThat(reading.fetch(Requests.fetch(topic, Requests.atOffset(0, 0)))
                            .throttleTimeMs())
                    .isBetween(999_000, 1_002_000);
        }
    }

    @Test
    void javaProducerUnderAClientIdsQuotaIsSlowedAndLosesNothing() {
        TestTopic topic = root.newTopic(1);
        root.setQuota("client-id", "slowed", "producer_byte_rate", 100_000);
        Producer<String, String> producer = root.producer("client.id=slowed");

        for (int i = 0; i < 3; i++) {
            get(producer.send(record(topic, "x".repeat(i == 0 ? 150_000 : 10))));
        }

        assertThat(root.recordCount(topic)).isEqualTo(3);
        assertThat(producer.metrics()).anySatisfy((name, metric) -> {
            assertThat(name.name()).isEqualTo("produce-throttle-time-max");
            assertThat((double) metric.metricValue()).isGreaterThan(400);
        });
    }

    @ParameterizedTest
    @EnumSource(Tarry.Stop.class)
    void usersRulesAndQuotasOutliveTheProcessAndTheFirstUserIsMadeOnce(Tarry.Stop stop) throws Exception {
        String user = "kept-" + stop;
        TestTopic topic = root.newTopic(1);
        String denial = "DENY %s WRITE TOPIC *".formatted(user);
        newUser(user, "ALLOW %s WRITE TOPIC %s".formatted(user, topic.name()), denial);
        get(root.admin()
                .deleteAcls(List.of(SecuredBroker.rule(denial).toFilter()))
                .all());
        root.setQuota("user", user, "producer_byte_rate", 1);
        tarry.closeClients();

        tarry.restartAfter(stop, "another-secret");

        try (Wire wire = wireOf(user);
                var impostor = new Wire(tarry.listener(0))) {
            ProduceResponseData answer =
                    wire.call(Requests.produce(topic, 0, WireBatch.of("one")), ProduceResponseData.class);
            assertThat(answer.throttleTimeMs()).isPositive();
            assertThat(as("admin", SecuredBroker.ADMIN_PASSWORD).recordCount(topic))
                    .isOne();
            assertThat(impostor.logIn("admin", "another-secret").errorCode())
                    .isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
        }
    }
}
