package io.tarry.broker.txn;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Stores the transaction state in the log, and keeps two {@link TransactionTable}s in memory: the committed state, and
 * the state including appended entries that have not committed yet. Owned by the writer thread.
 *
 * <pre>
 * TRANSACTION         see {@link TransactionMetadata}
 * TRANSACTION_JOINED  | producerId (8) |     The entry's header names the partition.
 * STAGED              see {@link StagedTimers}
 * </pre>
 */
final class TransactionLog implements StateMachine {
    static final int JOINED_ENTRY_BYTES = Frame.entryBytes(Long.BYTES);

    private final Consumer<TransactionMetadata> onAppend;
    private final Runnable onDecided;
    private final TransactionTable committed = new TransactionTable();
    private final Set<String> inherited = new HashSet<>();
    private volatile TransactionTable appended = new TransactionTable();

    /** {@code onDecided} runs when the outcome of a transaction that spans shards has committed. */
    TransactionLog(Consumer<TransactionMetadata> onAppend, Runnable onDecided) {
        this.onDecided = onDecided;
        this.onAppend = onAppend;
    }

    /** Any thread may call this. */
    TransactionTable committed() {
        return committed;
    }

    TransactionTable appended() {
        return appended;
    }

    /** Whether this transactional id's producer id was allocated in an earlier leader term. */
    boolean isInherited(String id) {
        return inherited.contains(id);
    }

    void put(FrameBuilder frame, TransactionMetadata transaction) {
        frame.add(EntryKind.TRANSACTION, 0, 0, transaction.write(new Encoder()).toBuffer());
        TransactionMetadata before = appended.find(transaction.id());
        if (before == null
                || before.producer().id() != transaction.producer().id()
                || transaction.state() == TransactionMetadata.State.EXPIRED) {
            inherited.remove(transaction.id());
        }
        appended.put(transaction);
        onAppend.accept(transaction);
    }

    void join(FrameBuilder frame, long producerId, QueueId partition) {
        ByteBuffer body = new Encoder(Long.BYTES).putLong(producerId).toBuffer();
        frame.add(EntryKind.TRANSACTION_JOINED, partition.topic(), partition.partition(), body);
        appended.join(producerId, partition);
    }

    void stage(FrameBuilder frame, long producerId, QueueId partition, TimerBatch timers) {
        appended.stage(producerId, StagedTimers.append(frame, producerId, partition, timers));
        requireNonNull(appended.contentsOf(producerId)).addIdBytes(timers.idBytes());
    }

    @Override
    public String name() {
        return "transactions";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case TRANSACTION -> {
                TransactionMetadata transaction = TransactionMetadata.read(entry.body());
                committed.put(transaction);
                if (transaction.isEnding()) {
                    onDecided.run();
                }
            }
            case TRANSACTION_JOINED ->
                committed.join(entry.body().getLong(), new QueueId(entry.topic(), entry.partition()));
            case STAGED -> committed.stage(entry.body().getLong(), StagedTimers.of(entry));
            default -> {}
        }
    }

    @Override
    public void leadershipBegan() {
        appended = committed.copy();
        inherited.clear();
        committed.all().forEach(transaction -> inherited.add(transaction.id()));
    }

    @Override
    public void save(Encoder snapshot) {
        committed.save(snapshot);
    }

    @Override
    public void restore(Decoder snapshot) {
        committed.restore(snapshot);
    }
}
