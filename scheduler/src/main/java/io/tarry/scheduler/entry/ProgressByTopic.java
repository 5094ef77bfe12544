package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** The {@link ReleaseProgress} of every topic. One thread at a time changes it, and any thread may read it. */
public final class ProgressByTopic {
    /** The progress of each topic that has never had a cursor of its own. */
    private volatile ReleaseProgress shared = ReleaseProgress.NONE;

    private final Map<Integer, ReleaseProgress> own = new ConcurrentHashMap<>();

    public ReleaseProgress of(int topic) {
        return own.getOrDefault(topic, shared);
    }

    public boolean isDone(Timer timer) {
        return of(timer.topic()).isDone(timer);
    }

    /** Returns the part of an entry that is new. A rebuild meets old entries again, of which only the cursors of deleted topics count as new. */
    public CursorEntry newPartOf(CursorEntry entry) {
        return new CursorEntry(
                entry.shared(),
                entry.topics().stream()
                        .filter(each -> !of(each.topic()).includes(each.cursor()))
                        .toList());
    }

    public void advance(CursorEntry entry) {
        ReleaseCursor forAll = entry.shared();
        if (forAll != null) {
            shared = shared.with(forAll);
            own.replaceAll((topic, progress) -> progress.with(forAll));
        } else {
            entry.topics()
                    .forEach(each -> own.put(each.topic(), of(each.topic()).with(each.cursor())));
        }
    }

    /** Returns the last arrival that any cursor covers. */
    public long lastArrival() {
        return Stream.concat(Stream.of(shared), own.values().stream())
                .flatMap(progress -> progress.cursors().stream())
                .mapToLong(ReleaseCursor::arrivedThrough)
                .max()
                .orElse(0);
    }

    public void copyFrom(ProgressByTopic other) {
        shared = other.shared;
        own.clear();
        own.putAll(other.own);
    }

    public void forgetDeleted(IntPredicate topicExists) {
        own.keySet().removeIf(topic -> !topicExists.test(topic));
    }

    /** Writes the shared progress, and then that of each topic that has its own. A build that knows only the former ignores the rest. */
    public void write(Encoder out) {
        shared.write(out);
        out.putInt(own.size());
        own.forEach((topic, progress) -> progress.write(out.putInt(topic)));
    }

    public void read(Decoder in) {
        shared = ReleaseProgress.read(in);
        for (int left = in.hasMore() ? in.getInt() : 0; left > 0; left--) {
            own.put(in.getInt(), ReleaseProgress.read(in));
        }
    }
}
