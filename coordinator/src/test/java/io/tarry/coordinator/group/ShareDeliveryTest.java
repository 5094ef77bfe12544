package io.tarry.coordinator.group;

import static io.tarry.coordinator.group.GroupTestNode.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RENEW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.tarry.broker.access.Permissions;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.TopicCreation;
import io.tarry.coordinator.share.ClusterShares;
import io.tarry.coordinator.share.SharePartitionId;
import io.tarry.coordinator.share.SharePartitionManager;
import io.tarry.coordinator.share.SharePartitions;
import io.tarry.coordinator.share.ShareQuery;
import io.tarry.coordinator.share.ShareRequest;
import io.tarry.coordinator.share.ShareResult;
import io.tarry.coordinator.share.state.Acknowledgement;
import io.tarry.coordinator.share.state.ShareKey;
import io.tarry.coordinator.share.state.ShareLag;
import io.tarry.coordinator.share.state.ShareProgress;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.log.format.Frame;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests one share group on one partition, with a clock that only the test advances. The records that a member acquires
 * are written as {@code first-last#deliveries}.
 */
@Timeout(120)
class ShareDeliveryTest {
    private static final String GROUP = "workers";

    @TempDir
    Path folder;

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService loop = Executors.newSingleThreadScheduledExecutor();

    private GroupTestNode node;

    private void start(String... groupSettings) {
        node = new GroupTestNode(folder, "group.share.max.share.sessions=3", "group.share.max.size=3");
        node.createTopic("jobs", 1);
        set(groupSettings);
        get(node.groups().sharePartitionManager().partitions().reset(GROUP, Map.of(jobs(), 0L)));
    }

    @AfterEach
    void stop() {
        node.close();
    }

    @Test
    void backOffDoublesUpToItsMaximumAndSurvivesRestarts() {
        start("share.retry.backoff.ms=1000", "share.retry.backoff.max.ms=3000");
        produce(1);
        assertThat(new Member("a").takeAll(RELEASE)).containsExactly("0-0#1");
        int attempt = 2;
        for (long pauseMs : List.of(1000L, 2000L, 3000L, 3000L)) {
            node.restart();
            var member = new Member("a");
            node.advance(Duration.ofMillis(pauseMs - 1));
            assertThat(member.take(1)).isEmpty();
            node.advance(Duration.ofMillis(1));
            assertThat(member.takeAll(RELEASE)).containsExactly("0-0#" + attempt++);
        }
        assertThat(lag()).isEqualTo(new ShareLag(0, 0));
    }

    @Test
    void newJobsFlowPastAHundredThousandThatAreBackingOff() {
        start("share.retry.backoff.ms=3600000");
        failEveryOther(new Member("a"), 200_000);
        node.restart();
        produce(1);
        assertThat(new Member("a").takeAll(ACCEPT)).containsExactly("200000-200000#1");
        assertThat(lag()).isEqualTo(new ShareLag(100_000, 100_000));
        node.advance(Duration.ofHours(1));
        assertThat(new Member("b").take(2)).containsExactly("0-0#2", "2-2#2");
    }

    @Test
    void newJobsWaitBehindAFullBacklogUntilRetriesHaveGone() {
        start("share.retry.backoff.ms=3600000");
        var member = new Member("a");
        failEveryOther(member, 500_000);
        produce(1);
        assertThat(member.take(1)).isEmpty();
        assertThat(lag()).isEqualTo(new ShareLag(250_001, 250_000));

        node.advance(Duration.ofHours(1));
        var taken = new ArrayList<String>();
        while (taken.addAll(member.take(1999))) {
            member.acceptLastTaken();
        }
        assertThat(taken).hasSize(250_001).startsWith("0-0#2").endsWith("500000-500000#1");
    }

    @Test
    void partitionsBeyondTheLimitAreRefusedUntilSomeAreRemoved() {
        start();
        node.createTopic("wide", 1000);
        List<Partition> wide = node.broker().topics().named("wide").partitions();
        Map<Partition, Long> offsets = wide.stream().collect(Collectors.toMap(each -> each, each -> 0L));
        SharePartitions shares = node.groups().sharePartitionManager().partitions();
        IntStream.range(0, 99).forEach(group -> get(shares.reset("group-" + group, offsets)));

        assertThatThrownBy(() -> get(shares.reset("last", offsets))).hasMessageContaining("may read 100000 partitions");

        get(shares.remove(GROUP, List.of(jobs())));
        get(shares.reset("last", offsets));
        assertThat(statuses().stream().map(status -> status.key().groupId()).distinct())
                .hasSize(100);
    }

    @Test
    void lockRunsOutUnlessItIsRenewedAndThenTheRecordBacksOff() {
        start("share.retry.backoff.ms=1000");
        produce(2);
        var slow = new Member("slow");
        slow.take(2);
        node.advance(Duration.ofSeconds(29));
        assertThat(slow.answer(0, 0, RENEW)).isEqualTo(Errors.NONE);
        node.advance(Duration.ofSeconds(1));
        awaitLag(new ShareLag(2, 1));
        node.advance(Duration.ofSeconds(1));

        assertThat(new Member("other").take(2)).containsExactly("1-1#2");
        assertThat(slow.answer(0, 1, ACCEPT)).isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(slow.answer(0, 0, ACCEPT)).isEqualTo(Errors.NONE);
    }

    @Test
    void waitingFetchIsWokenWhenTheWindowOpens() {
        start("share.partition.max.record.locks=100");
        produce(150);
        var first = new Member("a");
        assertThat(first.take(500)).containsExactly("0-99#1");
        CompletableFuture<List<String>> waiting = new Member("b").fetch(500, Integer.MAX_VALUE);
        first.answer(10, 29, ACCEPT);
        assertThat(get(waiting)).containsExactly("100-119#1");
    }

    @Test
    void lastAttemptIsAloneSoThatAPoisonRecordTakesNoOtherWithIt() {
        start("share.delivery.count.limit=3");
        produce(2);
        var member = new Member("a");
        assertThat(member.takeAll(RELEASE)).containsExactly("0-1#1");
        assertThat(member.takeAll(RELEASE)).containsExactly("0-1#2");
        produce(1);
        assertThat(member.takeAll(RELEASE)).containsExactly("0-0#3");
        assertThat(member.takeAll(ACCEPT)).containsExactly("1-1#3");
        assertThat(member.takeAll(ACCEPT)).containsExactly("2-2#1");
    }

    @Test
    void deadLettersWaitThroughARestartUntilTheirTopicTakesThem() throws IOException {
        start("errors.deadletterqueue.topic.name=dead", "errors.deadletterqueue.copy.record.enable=true");
        node.createTopic("dead", 1);
        produce(1000);
        new Member("a").takeAll(REJECT);
        node.restart();
        assertThat(new Member("a").take(1)).isEmpty();
        assertThat(lag().lag()).isEqualTo(1000);

        get(node.broker()
                .topicAdmin()
                .alter("dead", old -> Map.of("errors.deadletterqueue.group.enable", "true"), false));
        awaitLag(new ShareLag(0, 0));
        node.restart();
        assertThat(lag().lag()).isZero();
        assertThat(deadLetters())
                .extracting(letter -> UTF_8.decode(letter.value()).toString())
                .isEqualTo(IntStream.range(0, 1000).mapToObj(i -> "job " + i).toList());
    }

    @Test
    void letterForARecordThatIsTooLargeOnlySaysWhereItIs() throws IOException {
        start("errors.deadletterqueue.topic.name=dead", "errors.deadletterqueue.copy.record.enable=true");
        get(node.broker()
                .topicAdmin()
                .create(
                        new TopicCreation(
                                "dead",
                                1,
                                1,
                                Map.of(),
                                Map.of("errors.deadletterqueue.group.enable", "true", "max.message.bytes", "500")),
                        false));
        append(List.of(Message.message("x".repeat(500))));
        new Member("a").takeAll(REJECT);
        awaitLag(new ShareLag(0, 0));
        assertThat(deadLetters()).singleElement().satisfies(letter -> {
            assertThat(letter.value()).isNull();
            assertThat(letter.headers()).extracting(FoundRecord.Header::name).contains("__dlq.errors.offset");
        });
    }

    @Test
    void recordsThatRetentionTakesAreNotRetried() {
        start("share.retry.backoff.ms=1000");
        produce(3);
        var member = new Member("a");
        member.takeAll(RELEASE);
        produce(3);
        get(FunctionCommand.submit(
                node.broker().store(), Partition.START_OFFSET_ENTRY_BYTES, frame -> jobs().raiseStartOffset(frame, 4)));
        node.advance(Duration.ofSeconds(1));
        assertThat(member.takeAll(ACCEPT)).containsExactly("4-5#1");
        assertThat(node.groups().sharePartitionManager().partitions().summary(GROUP, jobs()))
                .isEqualTo(new ShareProgress.Summary(6, 0));
    }

    @ParameterizedTest
    @CsvSource({"earliest, 0-2#1", "by_duration:P9999999D, 0-2#1", "by_duration:PT90M, 1-2#1"})
    void newGroupStartsWhereItsSettingSays(String reset, String expected) {
        start("share.auto.offset.reset=" + reset);
        for (int i = 0; i < 3; i++) {
            node.advance(Duration.ofHours(1));
            produce(1);
        }
        get(node.groups().sharePartitionManager().partitions().remove(GROUP, List.of(jobs())));
        get(node.groups().sharePartitionManager().partitions().reset(GROUP, Map.of(jobs(), ShareProgress.NOT_STARTED)));
        assertThat(get(new Member("a").fetch(10, Integer.MAX_VALUE))).containsExactly(expected);
    }

    @Test
    void deletedTopicLeavesNothingBehind() {
        start();
        produce(1);
        new Member("a").take(1);
        node.deleteTopic("jobs");
        assertThat(statuses()).isEmpty();
    }

    @Test
    void sessionBeyondTheLimitIsRefusedUntilAConnectionEnds() {
        start();
        List<Member> members = Stream.of("a", "b", "c").map(Member::new).toList();
        members.forEach(member -> member.take(1));
        assertThatThrownBy(() -> new Member("d").take(1)).hasMessageContaining("group.share.max.share.sessions");
        members.get(0).connectionEnd.complete(true);
        assertThat(new Member("d").take(1)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "share.retry.backoff.ms=-1",
        "share.retry.backoff.max.ms=soon",
        "errors.deadletterqueue.topic.name=a b",
        "share.delivery.count.limit=99"
    })
    void badSettingIsRefusedByName(String setting) {
        start();
        assertThatThrownBy(() -> set(setting))
                .isInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining(setting.substring(0, setting.indexOf('=')));
    }

    /**
     * A restart loses the acquisition locks, and the delivery attempts that they represent. So the model counts only
     * acknowledged deliveries.
     */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void randomAnswersAndRestartsAgreeWithAModel(long seed) {
        start();
        var random = new Random(seed);
        var failures = new TreeMap<Long, Integer>();
        for (int life = 0; life < 4; life++) {
            var member = new Member("a");
            var acquired = new ArrayList<Long>();
            for (int step = 0; step < 150; step++) {
                long end = jobs().endOffset();
                produce(1 + random.nextInt(3));
                LongStream.range(end, jobs().endOffset()).forEach(offset -> failures.put(offset, 0));
                long lowest = failures.keySet().stream()
                        .filter(offset -> !acquired.contains(offset))
                        .findFirst()
                        .orElseThrow();
                assertThat(member.take(1 + random.nextInt(8)))
                        .first()
                        .asString()
                        .startsWith(lowest + "-");
                for (ShareResult.Acquired run : member.lastTaken) {
                    for (long offset = run.firstOffset(); offset <= run.lastOffset(); offset++) {
                        assertThat(failures).containsEntry(offset, run.deliveries() - 1);
                        assertThat(acquired).doesNotContain(offset);
                        acquired.add(offset);
                    }
                }
                Collections.shuffle(acquired, random);
                while (acquired.size() > 10) {
                    long offset = acquired.remove(0);
                    AcknowledgeType answer =
                            List.of(ACCEPT, REJECT, RELEASE, RELEASE).get(random.nextInt(4));
                    assertThat(member.answer(offset, offset, answer)).isEqualTo(Errors.NONE);
                    failures.compute(
                            offset, (key, count) -> answer == RELEASE && count < 4 ? Integer.valueOf(count + 1) : null);
                }
            }
            node.restart();
            assertThat(lag().lag()).isEqualTo(failures.size());
        }
    }

    /** Produces the first jobs, and releases each even one, so that no two failed jobs merge into one range. */
    private void failEveryOther(Member member, int jobs) {
        List<Byte> answers = IntStream.range(0, 2000)
                .mapToObj(i -> i % 2 == 0 ? RELEASE.id : ACCEPT.id)
                .toList();
        for (int first = 0; first < jobs; first += 2000) {
            produce(2000);
            assertThat(member.take(2000)).containsExactly(first + "-" + (first + 1999) + "#1");
            assertThat(member.answer(new Acknowledgement.Sent(first, first + 1999, answers)))
                    .isEqualTo(Errors.NONE);
        }
    }

    private void set(String... settings) {
        Map<String, String> all = Stream.of(settings)
                .map(each -> each.split("=", 2))
                .collect(Collectors.toMap(each -> each[0], each -> each[1]));
        get(node.groups().settings().alter(GROUP, old -> all, false));
    }

    private Partition jobs() {
        return node.broker().topics().partition("jobs", 0);
    }

    private void produce(int count) {
        long nowMs = node.broker().delayClock().wallMs();
        append(IntStream.range(0, count)
                .mapToObj(i -> Message.message("job " + i).withTimestamp(nowMs))
                .toList());
    }

    private void append(List<Message> messages) {
        ByteBuffer batch = TestBatch.batch(messages).encode();
        get(FunctionCommand.submit(node.broker().store(), Frame.entryBytes(batch.limit()), frame -> {
            jobs().append(frame, batch);
            return batch;
        }));
    }

    private List<FoundRecord> deadLetters() throws IOException {
        Partition dead = node.broker().topics().partition("dead", 0);
        List<FoundRecord> letters = node.broker()
                .browser()
                .read(dead, 0, RecordBrowser.MAX_PAGE_RECORDS)
                .records();
        assertThat(dead.endOffset()).isEqualTo(letters.size());
        return letters;
    }

    private ShareLag lag() {
        return statuses().stream()
                .filter(status -> status.key().equals(ShareKey.of(GROUP, jobs())))
                .findAny()
                .orElseThrow()
                .lag();
    }

    private void awaitLag(ShareLag expected) {
        await().atMost(GroupTestNode.PATIENCE)
                .untilAsserted(() -> assertThat(lag()).isEqualTo(expected));
    }

    private final class Member {
        private final CompletableFuture<Boolean> connectionEnd = new CompletableFuture<>();
        private final SharePartitionId id = new SharePartitionId(jobs().topic().id(), 0);
        private final String name;
        private int epoch;
        private List<ShareResult.Acquired> lastTaken = List.of();

        Member(String name) {
            this.name = name;
        }

        CompletableFuture<List<String>> fetch(int maxRecords, int maxWaitMs) {
            var query =
                    new ShareQuery(List.of(id), List.of(), maxWaitMs, Integer.MAX_VALUE, maxRecords, /* exact= */ true);
            return node.groups()
                    .sharePartitionManager()
                    .fetch(
                            ShareRequest.of(Permissions.ALL, GROUP, name, epoch++, false, Map.of()),
                            query,
                            new SharePartitionManager.Origin(loop, connectionEnd, new CompletableFuture<>()))
                    .thenApply(answer -> {
                        answer.lease().close();
                        lastTaken = answer.parts().values().stream()
                                .flatMap(part -> part.acquired().stream())
                                .toList();
                        return lastTaken.stream()
                                .map(run -> run.firstOffset() + "-" + run.lastOffset() + "#" + run.deliveries())
                                .toList();
                    });
        }

        List<String> take(int maxRecords) {
            return get(fetch(maxRecords, 0));
        }

        List<String> takeAll(AcknowledgeType answer) {
            List<String> taken = take(Integer.MAX_VALUE);
            lastTaken.forEach(run -> assertThat(answer(run.firstOffset(), run.lastOffset(), answer))
                    .isEqualTo(Errors.NONE));
            return taken;
        }

        void acceptLastTaken() {
            List<Acknowledgement.Sent> all = lastTaken.stream()
                    .map(run -> new Acknowledgement.Sent(run.firstOffset(), run.lastOffset(), List.of(ACCEPT.id)))
                    .toList();
            assertThat(answer(all)).isEqualTo(Errors.NONE);
        }

        Errors answer(long first, long last, AcknowledgeType type) {
            return answer(new Acknowledgement.Sent(first, last, List.of(type.id)));
        }

        Errors answer(Acknowledgement.Sent sent) {
            return answer(List.of(sent));
        }

        private Errors answer(List<Acknowledgement.Sent> sent) {
            boolean renews = sent.stream().anyMatch(each -> each.types().contains(RENEW.id));
            var request = ShareRequest.of(Permissions.ALL, GROUP, name, epoch++, renews, Map.of(id, sent));
            return get(node.groups().sharePartitionManager().acknowledge(request))
                    .parts()
                    .get(id)
                    .acknowledgeError()
                    .error();
        }
    }

    private List<ClusterShares.Status> statuses() {
        return get(node.groups().sharePartitionManager().clusterShares().read(Optional.empty(), List.of(0)))
                .found();
    }
}
