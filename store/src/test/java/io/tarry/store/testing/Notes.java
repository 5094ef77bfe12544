package io.tarry.store.testing;

import io.tarry.store.Store;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.WriteCommand;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** A state machine for tests, which keeps the text of every note that {@link #write} appends, in order. */
public final class Notes implements StateMachine {
    private final List<String> texts = new CopyOnWriteArrayList<>();

    public static CompletableFuture<Void> write(Store store, String text) {
        var outcome = new CompletableFuture<Void>();
        ByteBuffer body = new Encoder().putString(text).toBuffer();
        store.submit(new WriteCommand() {
            @Override
            public int maxBytes() {
                return Frame.entryBytes(body.remaining());
            }

            @Override
            public void decide(FrameBuilder frame) {
                frame.add(EntryKind.BROKER_SETTINGS, 0, 0, body);
            }

            @Override
            public void committed() {
                outcome.complete(null);
            }

            @Override
            public void refused(WriteRefusal refusal) {
                outcome.completeExceptionally(new IllegalStateException(refusal.message()));
            }
        });
        return outcome;
    }

    public List<String> texts() {
        return texts;
    }

    @Override
    public String name() {
        return "notes";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.BROKER_SETTINGS) {
            texts.add(entry.body().getString());
        }
    }

    @Override
    public void save(Encoder snapshot) {
        texts.forEach(snapshot::putString);
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            texts.add(snapshot.getString());
        }
    }
}
