package io.tarry.server.ops;

import io.tarry.broker.Broker;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.topic.PartitionAdmin;
import io.tarry.broker.topic.Topic;
import io.tarry.scheduler.admin.EditCursor;
import io.tarry.scheduler.admin.ListCursor;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.scheduler.admin.TimerEdit;
import io.tarry.scheduler.admin.TimerPage;
import io.tarry.scheduler.admin.TimerSelection;
import io.tarry.scheduler.entry.TimerEntry;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Lets a user's test look into an embedded broker, and clean it for the next test. Its methods block. */
public final class TestControls {
    private final Broker broker;

    public TestControls(Broker broker) {
        this.broker = broker;
    }

    /** Returns a topic's pending records, soonest first. Each is a map of JDK types, because the caller has another class loader. */
    public List<Map<String, Object>> pending(String topicName) {
        Topic topic = broker.topics().named(topicName);
        var records = new ArrayList<Map<String, Object>>();
        ListCursor next = ListCursor.START;
        while (topic != null && next != null) {
            TimerPage page = Futures.await(broker.timers().list(allOf(topic), next, TimerAdmin.MAX_PAGE_RECORDS));
            page.records().forEach(timer -> records.add(fieldsOf(timer)));
            next = page.next();
        }
        return records;
    }

    private static Map<String, Object> fieldsOf(TimerEntry timer) {
        FoundRecord record = FoundRecord.of(timer.partition(), -1, timer.timestamp(), timer.record());
        var fields = new HashMap<String, Object>();
        fields.put("due", Instant.ofEpochMilli(timer.dueMs()));
        fields.put("repeats", timer.repeats());
        fields.put("tags", timer.tags().stream().map(Utils::utf8).toList());
        putText(fields, "id", timer.id());
        putText(fields, "key", record.key());
        putText(fields, "value", record.value());
        return fields;
    }

    private static void putText(Map<String, Object> fields, String name, @Nullable ByteBuffer bytes) {
        if (bytes != null) {
            fields.put(name, Utils.utf8(bytes));
        }
    }

    /**
     * Cancels every pending record, sets the test clock back, and deletes the delivered records. Topics and offsets stay, so that clients which
     * are still connected can go on. The pending records go first, because one could otherwise be delivered after its topic was emptied.
     */
    public void reset() {
        List<Topic> topics = broker.topics().all().stream()
                .filter(topic -> !topic.isScheduleTopic())
                .toList();
        topics.forEach(this::cancelPending);
        if (broker.delayClock() instanceof TestClock clock) {
            clock.reset();
        }
        topics.stream()
                .filter(topic -> topic.policy().cleanup().deletes())
                .flatMap(topic -> topic.partitions().stream())
                .filter(partition -> partition.startOffset() < partition.endOffset())
                .map(partition -> broker.topicAdmin().partitions().deleteBefore(partition, PartitionAdmin.END))
                .toList()
                .forEach(Futures::await);
    }

    /** One pass is not enough, because it leaves alone the next occurrence of a series that fires meanwhile. */
    private void cancelPending(Topic topic) {
        while (Futures.await(broker.timers().count(allOf(topic), ListCursor.START))
                        .records()
                > 0) {
            EditCursor next = null;
            do {
                next = Futures.await(
                                broker.timers().edit(allOf(topic), new TimerEdit.Cancel(), next, /* dryRun= */ false))
                        .next();
            } while (next != null);
        }
    }

    private static TimerSelection allOf(Topic topic) {
        return TimerSelection.of(OptionalInt.of(topic.number()));
    }
}
