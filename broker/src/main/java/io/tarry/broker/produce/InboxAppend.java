package io.tarry.broker.produce;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.positions.InboxPosition;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/**
 * The command that stores records from the relay's inbox. All its batches and the new inbox position go in one frame, or none does, so each record
 * is taken exactly once. One thread fills it, and then either submits or discards it.
 */
public final class InboxAppend implements WriteCommand {

    /** The reason why nothing was stored. {@code topic} is null unless a limit of that topic is the cause. */
    public record Refusal(@Nullable Topic topic, ApiException cause) {}

    private final BatchAppender appender;

    private final List<AppendCommand> batches = new ArrayList<>();
    private final CompletableFuture<Optional<Refusal>> outcome = new CompletableFuture<>();

    private final AppendCommand.Listener failures = new AppendCommand.Listener() {
        @Override
        public void stored(long baseOffset, long logAppendTimeMs) {}

        @Override
        public void failed(ApiException error) {
            outcome.complete(Optional.of(new Refusal(null, error)));
        }
    };

    private @Nullable InboxPosition position;
    private @Nullable Refusal refusal;

    InboxAppend(BatchAppender appender) {
        this.appender = appender;
    }

    /**
     * Validates a batch and adds it, or throws an {@link ApiException} and adds nothing.
     *
     * @param receivedMs the time from which a relative delay counts
     * @param noRoom null, or what to throw if the batch has a timer, because its topic is known to be full
     */
    public void add(Partition partition, ByteBuffer batch, long receivedMs, @Nullable ApiException noRoom) {
        var reception = new BatchAppender.Reception(receivedMs, /* imported= */ null, /* isFromInbox= */ true);
        AppendCommand append = appender.validate(
                partition, batch, /* txnId= */ null, reception, ValidationBudget.forWorker(), failures);
        if (noRoom != null && append.hasTimers()) {
            append.discard();
            throw noRoom;
        }
        batches.add(append);
    }

    /** Releases the memory of the batches. */
    public void discard() {
        batches.forEach(AppendCommand::discard);
    }

    /** Completes when the outcome is certain, however long that takes. It is empty if everything has committed. */
    public CompletableFuture<Optional<Refusal>> submit(InboxPosition next) {
        position = next;
        var unused = appender.submit(batches, List.of(this));
        return outcome;
    }

    @Override
    public int maxBytes() {
        return requireNonNull(position).entryBytes()
                + batches.stream().mapToInt(AppendCommand::maxBytes).sum();
    }

    @Override
    public WritePriority priority() {
        return batches.stream().anyMatch(batch -> batch.priority() == WritePriority.PRODUCE)
                ? WritePriority.PRODUCE
                : WritePriority.ESSENTIAL;
    }

    @Override
    public void decide(FrameBuilder frame) {
        for (int i = 0; i < batches.size() && refusal == null; i++) {
            try {
                batches.get(i).check(frame);
            } catch (ApiException e) {
                refusal = new Refusal(batches.get(i).partition().topic(), e);
            }
        }
        if (refusal == null) {
            batches.forEach(batch -> batch.append(frame));
            requireNonNull(position).appendTo(frame);
        }
        discard();
    }

    @Override
    public void committed() {
        batches.forEach(AppendCommand::committed);
        outcome.complete(Optional.ofNullable(refusal));
    }

    @Override
    public void refused(WriteRefusal why) {
        batches.forEach(batch -> batch.refused(why));
        failures.failed(WriteErrors.refused(why));
    }
}
