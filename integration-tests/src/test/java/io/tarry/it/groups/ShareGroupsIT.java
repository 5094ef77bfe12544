package io.tarry.it.groups;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RENEW;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Stock share consumers. Deliveries are written {@code value#deliveryCount}. */
class ShareGroupsIT {
    private static final String[] QUICK = {
        "group.share.min.heartbeat.interval.ms=100",
        "group.share.heartbeat.interval.ms=100",
        "group.share.assignment.interval.ms=0",
        "test.clock.enable=true"
    };
    private static final String SHORT_WAIT = "fetch.max.wait.ms=50";
    private static final Http HTTP = new Http(Ports.reserve());

    @AutoClose
    private static final Tarry TARRY = start();

    @AutoClose
    private final Clients clients = new Clients(TARRY);

    private static Tarry start() {
        return new Tarry()
                .withOptions("--http-port", "" + HTTP.port())
                .withSettings(List.of(QUICK))
                .start();
    }

    @Test
    void answersAndBackOffsSurviveAKill() {
        TARRY.restartAfter(Tarry.Stop.SIGTERM); // Restart, so that no other test has moved the clock.
        Story story = Story.begin(clients);
        TARRY.restartAfter(Tarry.Stop.SIGKILL);
        story.end(HTTP);
    }

    @Test
    void answersAndBackOffsSurviveAFailover() {
        try (TestCluster cluster = new TestCluster(QUICK).start();
                var own = new Clients(cluster)) {
            Story story = Story.begin(own);
            cluster.leader().tarry().process().close();
            story.end(cluster.leader().http());
        }
    }

    private record Story(
            Clients clients,
            TestTopic jobs,
            TestTopic deadLetters,
            String group,
            ShareConsumer<String, String> worker) {
        static Story begin(Clients clients) {
            TestTopic jobs = clients.newTopic(1);
            TestTopic deadLetters = clients.newTopic(1, "errors.deadletterqueue.group.enable=true");
            String group = clients.newShareGroup(
                    "share.retry.backoff.ms=3600000",
                    "errors.deadletterqueue.topic.name=" + deadLetters.name(),
                    "errors.deadletterqueue.copy.record.enable=true");
            var story = new Story(clients, jobs, deadLetters, group, clients.worker(group, jobs, SHORT_WAIT));
            for (AcknowledgeType answer : List.of(RELEASE, ACCEPT, REJECT)) {
                get(clients.producer().send(Clients.record(jobs, answer.name(), "trace=7")));
                assertThat(work(story.worker, answer)).containsExactly(answer.name() + "#1");
            }
            return story;
        }

        void end(Http leader) {
            get(clients.producer().send(Clients.record(jobs, "new")));
            assertThat(work(worker, ACCEPT)).containsExactly("new#1");
            await("the dead letter")
                    .untilAsserted(
                            () -> assertThat(leader.get("/api/groups"))
                                    .contains(
                                            group
                                                    + "\",\"type\":\"share\",\"state\":\"Stable\",\"memberCount\":1,\"lag\":1,\"waitingRetries\":1"));
            leader.call("POST", "/api/clock/advance?by=1h", "");
            assertThat(work(worker, ACCEPT)).containsExactly("RELEASE#2");

            assertThat(clients.readAll(deadLetters)).singleElement().satisfies(letter -> {
                assertThat(letter.value()).isEqualTo("REJECT");
                assertThat(Headers.format(letter.headers().toArray()))
                        .containsExactly(
                                "trace=7",
                                "__dlq.errors.topic=" + jobs.name(),
                                "__dlq.errors.partition=0",
                                "__dlq.errors.offset=2",
                                "__dlq.errors.group=" + group,
                                "__dlq.errors.delivery.count=1",
                                "__dlq.errors.message=Offset rejected by client.");
            });
        }
    }

    @Test
    void workerOverItsQuotaIsSlowedAndLosesNothing() {
        TestTopic jobs = clients.newTopic(1);
        clients.setQuota("client-id", "slowed", "consumer_byte_rate", 10_000);
        var worker = clients.worker(clients.newShareGroup(), jobs, SHORT_WAIT, "client.id=slowed");
        for (String job : List.of("x".repeat(105_000), "next")) {
            get(clients.producer().send(Clients.record(jobs, job)));
            assertThat(work(worker, ACCEPT)).containsExactly(job + "#1");
        }
        assertThat(worker.metrics()).anySatisfy((name, metric) -> {
            assertThat(name.name()).isEqualTo("fetch-throttle-time-max");
            assertThat((double) metric.metricValue()).isGreaterThan(400);
        });
    }

    @Test
    void delayedRecordWakesAFetchThatWouldWaitForADay() {
        TestTopic jobs = clients.newTopic(1);
        var worker = clients.worker(
                clients.newShareGroup(),
                jobs,
                "fetch.max.wait.ms=86400000",
                "request.timeout.ms=86500000",
                "share.acquire.mode=record_limit");
        get(clients.producer().send(Clients.record(jobs, "later", "x-delay=1s")));
        assertThat(work(worker, ACCEPT)).containsExactly("later#1");
    }

    @Test
    void renewedRecordStaysWithItsWorker() {
        TestTopic jobs = clients.newTopic(1);
        get(clients.producer().send(Clients.record(jobs, "slow")));
        var worker = clients.worker(clients.newShareGroup(), jobs, SHORT_WAIT);
        assertThat(work(worker, RENEW)).containsExactly("slow#1");
        assertThat(work(worker, ACCEPT)).containsExactly("slow#1");
    }

    @Test
    void lostConnectionFreesItsRecordsLongBeforeTheirLocksRunOut() {
        TestTopic jobs = clients.newTopic(1);
        get(clients.producer().send(Clients.record(jobs, "job")));
        String group = clients.newShareGroup("share.record.lock.duration.ms=60000", "share.retry.backoff.ms=3600000");
        get(clients.admin()
                .alterShareGroupOffsets(group, Map.of(jobs.partition(0), 0L))
                .all());
        var topic = new ShareFetchRequestData.FetchTopic().setTopicId(jobs.id());
        topic.partitions().add(new ShareFetchRequestData.FetchPartition());
        var fetch = new ShareFetchRequestData()
                .setGroupId(group)
                .setMemberId("doomed")
                .setMaxRecords(1);
        fetch.topics().add(topic);
        try (var wire = new Wire(TARRY)) {
            assertThat(wire.call(fetch, ShareFetchResponseData.class)
                            .responses()
                            .find(jobs.id())
                            .partitions()
                            .get(0)
                            .acquiredRecords())
                    .hasSize(1);
        }
        await("the back-off")
                .atMost(Duration.ofSeconds(45))
                .untilAsserted(() -> assertThat(HTTP.get("/metrics"))
                        .contains("tarry_group_waiting_retries{group=\"" + group + "\"} 1.0"));
    }

    /** Polls for the next records, and acknowledges them in this way. */
    private static List<String> work(ShareConsumer<String, String> worker, AcknowledgeType answer) {
        var seen = new ArrayList<String>();
        await("a record").until(() -> {
            for (ConsumerRecord<String, String> job : worker.poll(Duration.ofMillis(100))) {
                seen.add(job.value() + "#" + job.deliveryCount().orElseThrow());
                worker.acknowledge(job, answer);
            }
            return !seen.isEmpty();
        });
        assertThat(worker.commitSync().values()).containsExactly(Optional.empty());
        return seen;
    }
}
