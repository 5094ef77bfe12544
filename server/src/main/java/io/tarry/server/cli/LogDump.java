package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.tools.LogInspection;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.server.show.Json;
import io.tarry.server.show.Terminal;
import io.tarry.store.log.format.Entry;
import io.tarry.store.memory.HeapLimits;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Prints the entries for {@code tarry store dump}, one line for each. The human-readable form adds a line for each
 * record.
 */
final class LogDump implements LogInspection.Listener, AutoCloseable {
    private final InspectionReport report;
    private final PrintWriter out;
    private final @Nullable String onlyTopic;
    private final boolean asJson;
    private final Decompressor decompressor = new DecompressorPool(HeapLimits.ofThisJvm()).borrow();

    LogDump(InspectionReport report, PrintWriter out, @Nullable String onlyTopic, boolean asJson) {
        this.report = report;
        this.out = out;
        this.onlyTopic = onlyTopic;
        this.asJson = asJson;
    }

    @Override
    public void entry(Entry entry, @Nullable Topic topic) {
        if (onlyTopic != null && (topic == null || !topic.name().equals(onlyTopic))) {
            return;
        }
        ObjectNode json = Json.object()
                .put("position", entry.bodyPosition())
                .put("frame", entry.frameIndex())
                .put("appended", Terminal.time(entry.appendTimeMs()))
                .put("kind", entry.kind().name())
                .put("bytes", entry.bodyBytes());
        if (topic != null) {
            json.put("topic", topic.name());
        }
        describeBody(entry, json);
        out.println(asJson ? Terminal.json(json) : readable(json));
        if (out.checkError()) {
            throw new CommandFailure("The output was closed.");
        }
    }

    private void describeBody(Entry entry, ObjectNode json) {
        ByteBuffer body = entry.buffer().slice(entry.bodyAt(), entry.bodyBytes());
        switch (entry.kind()) {
            case BATCH -> {
                ArrayNode records = json.put("codec", Batch.codec(body, 0).name)
                        .put("producerId", Batch.producerId(body, 0))
                        .putArray("records");
                for (RecordCursor record = QueuedBatches.records(body, decompressor); record.next(); ) {
                    long offset = Batch.baseOffset(body, 0) + record.offsetDelta();
                    records.add(Json.of(
                            FoundRecord.of(entry.partition(), offset, QueuedBatches.timestamp(body, record), record)));
                }
            }
            case TIMER -> {
                var timer = new TimerEntry(body);
                json.put("handle", timer.handle().toString()).set("id", Json.of(timer.id()));
                Json.addOptions(json, timer.options());
                json.put("due", Terminal.time(timer.dueMs()))
                        .putArray("records")
                        .add(Json.of(FoundRecord.of(timer.partition(), -1, timer.timestamp(), timer.record())));
            }
            case CANCEL -> {
                var cancel = new CancelEntry(body);
                ByteBuffer id = cancel.id();
                json.put("reason", cancel.reason().name());
                ByteBuffer name = id == null ? cancel.tag() : id;
                if (name == null) {
                    json.put("handle", cancel.handle().toString());
                } else {
                    json.set(id == null ? "tag" : "id", Json.of(name));
                }
            }
            case HISTORY, OUTCOMES -> {
                ArrayNode events = json.putArray("events");
                new HistoryEntry(body)
                        .events(entry.topic())
                        .forEach(event -> events.add(Json.of(event).set("id", Json.of(event.id()))));
            }
            case TOPIC -> {
                TopicDefinition definition = TopicDefinition.read(entry.topic(), entry.body());
                json.put("topic", definition.name()).put("partitions", definition.partitionCount());
                definition.settings().forEach(json.putObject("settings")::put);
            }
            case START_OFFSET ->
                json.put("partition", entry.partition())
                        .put("startOffset", entry.body().getLong());
            default -> {}
        }
    }

    private static String readable(ObjectNode json) {
        JsonNode records = json.path("records");
        json.remove("records");
        var line = new StringJoiner(" ");
        json.properties()
                .forEach(field -> line.add(field.getKey() + "="
                        + (field.getValue().isValueNode()
                                ? Terminal.escape(field.getValue().asText())
                                : Terminal.json(field.getValue()))));
        var text = new StringBuilder(line.toString());
        records.forEach(
                record -> text.append(System.lineSeparator()).append("  ").append(Terminal.record(record)));
        return text.toString();
    }

    @Override
    public void problem(String description) {
        report.problem(description);
    }

    @Override
    public void progress(double share) {
        report.progress(share);
    }

    @Override
    public void close() {
        decompressor.close();
    }
}
