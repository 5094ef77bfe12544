package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Says which timers are done, as the list of cursors that no later cursor supersedes. There is usually one. If a timer
 * arrives that is due before the last cursor, as it can when the clock steps back, there are two until the newer cursor
 * catches up.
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

    /**
     * Returns whether the cursors here already cover all that the given cursor covers. A newly written cursor always
     * covers at least one more timer, so this is true only of an old cursor that a rebuild meets again.
     */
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
