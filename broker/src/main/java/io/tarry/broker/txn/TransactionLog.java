package io.tarry.broker.txn;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.HeldRecords;
import io.tarry.store.StateMachine;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.Frame;
import io.tarry.store.log.FrameBuilder;
import io.tarry.store.queue.QueueId;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Keeps the {@link Ledger} in the log, and twice in memory: as committed, and as it will be once all that is appended has
 * committed. Owned by the writer thread.
 *
 * <pre>
 * TRANSACTION         see {@link Transaction}
 * TRANSACTION_JOINED  | producerId (8) |     The entry's header names the partition.
 * STAGED              see {@link Staged}
 * </pre>
 */
final class TransactionLog implements StateMachine {
    static final int JOINED_ENTRY_BYTES = Frame.entryBytes(Long.BYTES);

    private final Consumer<Transaction> onAppend;
    private final Ledger committed = new Ledger();
    private final Set<String> inherited = new HashSet<>();
    private volatile Ledger appended = new Ledger();

    TransactionLog(Consumer<Transaction> onAppend) {
        this.onAppend = onAppend;
    }

    /** Any thread may call this. */
    Ledger committed() {
        return committed;
    }

    Ledger appended() {
        return appended;
    }

    /** Whether the id's producer id was handed out in an earlier term. */
    boolean isInherited(String id) {
        return inherited.contains(id);
    }

    void put(FrameBuilder frame, Transaction transaction) {
        frame.add(EntryKind.TRANSACTION, 0, 0, transaction.write(new Encoder()).toBuffer());
        Transaction before = appended.find(transaction.id());
        if (before == null
                || before.producer().id() != transaction.producer().id()
                || transaction.state() == Transaction.State.EXPIRED) {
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

    void stage(FrameBuilder frame, long producerId, QueueId partition, HeldRecords held) {
        appended.stage(producerId, Staged.append(frame, producerId, partition, held));
        requireNonNull(appended.contentsOf(producerId)).addIdBytes(held.idBytes());
    }

    @Override
    public String name() {
        return "transactions";
    }

    @Override
    public void apply(Entry entry) {
        switch (entry.kind()) {
            case TRANSACTION -> committed.put(Transaction.read(entry.body()));
            case TRANSACTION_JOINED ->
                committed.join(entry.body().getLong(), new QueueId(entry.topic(), entry.partition()));
            case STAGED -> committed.stage(entry.body().getLong(), Staged.of(entry));
            default -> {}
        }
    }

    @Override
    public void lead() {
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
