package io.tarry.server.ops;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.broker.Broker;
import io.tarry.broker.access.Permissions;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.produce.AppendCommand;
import io.tarry.broker.produce.RecordsRefusedException;
import io.tarry.broker.produce.ValidationBudget;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.admin.TimerRef;
import io.tarry.scheduler.header.StoreCondition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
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
     * Validates the records and, unless this is a dry run, stores them. It creates missing topics as a producer would,
     * even in a dry run. If a permission is missing, it throws and stores no record.
     */
    public Outcome send(List<JsonNode> records, Permissions permissions, boolean dryRun) {
        var sends = new ArrayList<Send>();
        var problems = new ArrayList<Problem>();
        boolean submitted = false;
        try {
            for (int index = 0; index < records.size(); index++) {
                try {
                    sends.add(new Send(
                            broker,
                            JsonRecord.of(
                                    records.get(index), broker.env().clock().wallMs()),
                            permissions));
                } catch (AuthorizationException e) {
                    throw e;
                } catch (RecordsRefusedException e) {
                    problems.add(new Problem(index, e.recordErrors().get(0).message()));
                } catch (ApiException | IllegalArgumentException e) {
                    problems.add(new Problem(index, String.valueOf(e.getMessage())));
                }
            }
            if (dryRun || !problems.isEmpty()) {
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

        Send(Broker broker, JsonRecord record, Permissions permissions) {
            permissions.require(AclOperation.WRITE, ResourceType.TOPIC, record.topic());
            partition = partitionFor(broker, record, permissions);
            if (record.timed() && !partition.topic().policy().delayEnabled()) {
                throw new IllegalArgumentException(
                        "The topic has delay.enable=false, so the record would not wait. Set that to true.");
            }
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

        private static Partition partitionFor(Broker broker, JsonRecord record, Permissions permissions) {
            BrokerConfig config = broker.config();
            if (record.topic().equals(ScheduleTopic.NAME)) {
                throw new IllegalArgumentException("Only the broker writes to that topic. Name the record's real one.");
            }
            if (broker.topics().named(record.topic()) == null
                    && config.autoCreatesTopics()
                    && record.partition().orElse(0) < config.defaultPartitions()) {
                if (!permissions.allowCreating(record.topic())) {
                    throw permissions.refusal(AclOperation.CREATE, ResourceType.TOPIC, record.topic());
                }
                Futures.await(broker.topicAdmin().createOnDemand(record.topic()));
            }
            Topic topic = broker.topics().named(record.topic());
            if (topic == null) {
                throw new IllegalArgumentException(
                        "There is no topic " + record.topic() + ". Create it, with enough partitions.");
            }
            Partition partition = topic.partition(record.partitionAmong(topic.partitionCount()));
            if (partition == null) {
                throw new IllegalArgumentException(
                        "Topic %s has partitions 0 to %d. Add partitions, or choose one of those."
                                .formatted(topic.name(), topic.partitionCount() - 1));
            }
            return partition;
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
