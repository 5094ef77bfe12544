package io.tarry.server.ops;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.broker.Broker;
import io.tarry.broker.access.Permissions;
import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.produce.ValidationBudget;
import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.StoreCondition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Produces records that are given as JSON. If any record fails validation, none is stored. Thread-safe. */
public record RecordSender(Broker broker) {
    public static final int MAX_RECORDS = 1000;

    /** The fields that a record may have. */
    public static final List<String> FIELDS = List.of(
            "topic",
            "partition",
            "key",
            "value",
            "headers",
            "timestamp",
            "compression",
            "id",
            "due",
            "delay",
            "level",
            "cron",
            "every",
            "zone",
            "until",
            "tags",
            "if",
            "expire",
            "spread",
            "occurrence",
            "handle");

    /** What is wrong with the record at an index. */
    public record Problem(int index, String message) {}

    /**
     * Where a record was stored.
     *
     * @param offset negative if the record is delayed, and so has no offset yet
     * @param replaced whether a record with the same id was pending just before, and this one was stored
     * @param ignored whether the record's condition did not hold just before it was sent
     */
    public record Receipt(String topic, int partition, long offset, boolean replaced, boolean ignored) {}

    /**
     * The result of a send. If {@code submitted} is true, each record either has a problem, or is stored and has a
     * receipt.
     */
    public record Outcome(boolean submitted, List<Receipt> receipts, List<Problem> problems) {}

    /**
     * What would become of a record if it were sent now.
     *
     * @param partition empty if the record would go to any partition
     * @param dueTimesMs the first times at which it would be delivered. It is empty if the record would not wait.
     * @param isIdPending whether a record with its id is pending
     */
    public record Preview(OptionalInt partition, List<Long> dueTimesMs, boolean isIdPending, boolean createsTopic) {}

    /** Chooses the partition of a valid record, as {@link #send} would. */
    public int partitionOf(JsonNode json, int partitionCount) {
        return JsonRecord.of(json, broker.env().clock().wallMs()).partitionAmong(partitionCount);
    }

    /** Validates one record and changes nothing. Throws an {@link ApiException} if it would be refused. */
    public Preview preview(JsonNode json, Permissions permissions, int maxTimes) {
        var targets = new SendTargets(broker, permissions);
        var previews = new ArrayList<Preview>();
        List<Problem> problems = forEach(List.of(json), record -> {
            Partition partition = targets.partitionFor(record);
            Optional<TimerEntry> timer = broker.appender().check(partition, record.toBatch(), record.occurrence());
            ByteBuffer id = timer.map(TimerEntry::id).orElse(record.id());
            boolean isChosenAtRandom = record.partition().isEmpty()
                    && record.content().key() == null
                    && partition.topic().partitionCount() > 1;
            previews.add(new Preview(
                    isChosenAtRandom ? OptionalInt.empty() : OptionalInt.of(partition.index()),
                    timer.map(entry -> entry.dueTimesMs(broker.delayClock().wallMs(), maxTimes))
                            .orElse(List.of()),
                    id != null
                            && !targets.hasDrafts()
                            && Futures.await(broker.timers()
                                    .isPending(
                                            new TimerRef.ById(partition.topic().number(), id))),
                    targets.hasDrafts()));
        });
        if (!problems.isEmpty()) {
            throw new InvalidRecordException(problems.get(0).message());
        }
        return previews.get(0);
    }

    /**
     * Validates the records and, unless this is a dry run, stores them. It creates missing topics as a producer would, once every record has been
     * found valid. If a permission is missing, it throws and stores no record.
     */
    public Outcome send(List<JsonNode> records, Permissions permissions, boolean dryRun) {
        var targets = new SendTargets(broker, permissions);
        if (dryRun
                || records.stream()
                        .anyMatch(
                                json -> broker.topics().named(json.path("topic").asText()) == null)) {
            List<Problem> problems = forEach(records, record -> {
                var unused =
                        broker.appender().check(targets.partitionFor(record), record.toBatch(), record.occurrence());
            });
            if (dryRun || !problems.isEmpty()) {
                return new Outcome(false, List.of(), problems);
            }
            targets.createMissing();
        }
        return store(records, targets);
    }

    /** Parses each record and gives it to an action. Returns the reasons for which records were refused, except for a missing permission. */
    private List<Problem> forEach(List<JsonNode> records, Consumer<JsonRecord> action) {
        var problems = new ArrayList<Problem>();
        for (int index = 0; index < records.size(); index++) {
            try {
                action.accept(
                        JsonRecord.of(records.get(index), broker.env().clock().wallMs()));
            } catch (AuthorizationException e) {
                throw e;
            } catch (RecordsRefusedException e) {
                problems.add(new Problem(index, e.recordErrors().get(0).message()));
            } catch (ApiException | IllegalArgumentException e) {
                problems.add(new Problem(index, String.valueOf(e.getMessage())));
            }
        }
        return problems;
    }

    private Outcome store(List<JsonNode> records, SendTargets targets) {
        var sends = new ArrayList<Send>();
        boolean submitted = false;
        try {
            List<Problem> problems = forEach(records, record -> {
                Partition partition = targets.partitionFor(record);
                if (targets.hasDrafts()) {
                    throw new UnknownTopicOrPartitionException(
                            "A topic was deleted while the records were being sent. Send them again.");
                }
                sends.add(new Send(broker, record, partition));
            });
            if (!problems.isEmpty()) {
                return new Outcome(false, List.of(), problems);
            }
            notePendingIds(sends);
            submitted = true;
            var unused = broker.appender()
                    .submit(sends.stream().map(send -> send.append).toList());

            return collect(sends);
        } finally {
            if (!submitted) {
                sends.forEach(send -> send.append.discard());
            }
        }
    }

    /** Finds out, for each record with an id, whether the id will be pending when the record arrives. */
    private void notePendingIds(List<Send> sends) {
        var answers = new HashMap<TimerRef, CompletableFuture<Boolean>>();
        sends.stream()
                .flatMap(send -> Stream.ofNullable(send.id))
                .forEach(id -> answers.computeIfAbsent(id, broker.timers()::isPending));
        for (Send send : sends) {
            if (send.id != null) {
                send.wasPending = Futures.await(requireNonNull(answers.get(send.id)));
                answers.put(send.id, CompletableFuture.completedFuture(send.wasPending || send.isStored()));
            }
        }
    }

    private static Outcome collect(List<Send> sends) {
        Futures.await(
                CompletableFuture.allOf(sends.stream().map(send -> send.settled).toArray(CompletableFuture<?>[]::new)));
        var receipts = new ArrayList<Receipt>();
        var problems = new ArrayList<Problem>();
        for (int index = 0; index < sends.size(); index++) {
            Send send = sends.get(index);
            if (send.error == null) {
                receipts.add(new Receipt(
                        send.partition.topic().name(),
                        send.partition.index(),
                        send.offset,
                        send.wasPending && send.isStored(),
                        !send.isStored()));
            } else {
                problems.add(new Problem(index, String.valueOf(send.error.getMessage())));
            }
        }
        return new Outcome(true, receipts, problems);
    }

    /** One record that is being sent. Its result fields may be read once {@link #settled} has completed. */
    private static final class Send implements AppendCommand.Listener {
        final CompletableFuture<Send> settled = new CompletableFuture<>();
        final Partition partition;
        final @Nullable TimerRef id;
        final AppendCommand append;
        final StoreCondition condition;
        boolean wasPending;
        long offset;

        @Nullable
        ApiException error;

        Send(Broker broker, JsonRecord record, Partition partition) {
            this.partition = partition;
            id = record.id() == null
                    ? null
                    : new TimerRef.ById(partition.topic().number(), record.id());
            condition = record.condition();
            append = broker.appender()
                    .prepare(
                            partition,
                            record.toBatch(),
                            /* txnId= */ null,
                            record.occurrence(),
                            ValidationBudget.forWorker(),
                            this);
        }

        boolean isStored() {
            return condition.holds(wasPending);
        }

        @Override
        public void stored(long baseOffset, long logAppendTimeMs) {
            offset = baseOffset;
            settled.complete(this);
        }

        @Override
        public void failed(ApiException cause) {
            error = cause;
            settled.complete(this);
        }
    }
}
