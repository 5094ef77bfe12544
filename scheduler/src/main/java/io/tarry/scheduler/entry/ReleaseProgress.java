package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Which timers are done: the cursors that no later one supersedes. There is usually one. An overdue arrival, or a clock
 * that steps back, leaves two until the newer catches up.
 */
public record ReleaseProgress(List<ReleaseCursor> cursors) {
    public static final ReleaseProgress NONE = new ReleaseProgress(List.of());

    public static ReleaseProgress read(Decoder in) {
        return new ReleaseProgress(
                Stream.generate(() -> ReleaseCursor.read(in)).limit(in.getInt()).toList());
    }

    public void write(Encoder out) {
        out.putInt(cursors.size());
        cursors.forEach(cursor -> cursor.write(out));
    }

    public ReleaseProgress with(ReleaseCursor newest) {
        var kept = new ArrayList<>(cursors);
        kept.removeIf(newest::supersedes);
        kept.add(newest);
        return new ReleaseProgress(List.copyOf(kept));
    }

    /** Whether the cursor has nothing to add. Each has when it is written, so this one must be an old one. */
    public boolean includes(ReleaseCursor cursor) {
        return cursors.stream().anyMatch(each -> each.supersedes(cursor));
    }

    public boolean isDone(Timer timer) {
        for (int i = 0; i < cursors.size(); i++) {
            if (cursors.get(i).covers(timer)) {
                return true;
            }
        }
        return false;
    }
}
