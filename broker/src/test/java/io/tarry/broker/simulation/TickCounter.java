package io.tarry.broker.simulation;

import io.tarry.store.env.Clock;
import java.util.ArrayList;
import java.util.List;

/** Numbers the model's looks, which a clock that stands still or jumps cannot do. */
final class TickCounter {
    private final Clock clock;
    /** For each tick, how far the wall clock had moved by then, in both directions together. */
    private final List<Long> movedMs = new ArrayList<>(List.of(0L));

    private long lastWallMs;

    TickCounter(Clock clock) {
        this.clock = clock;
        this.lastWallMs = clock.wallMs();
    }

    long tick() {
        return movedMs.size() - 1L;
    }

    /** Must be called on both sides of each step back of the wall clock. */
    void next() {
        movedMs.add(wallMovedSinceMs(0));
        lastWallMs = clock.wallMs();
    }

    /** No two readings of the wall clock since the tick are further apart than this. */
    long wallMovedSinceMs(long tick) {
        return movedMs.get((int) tick()) + Math.abs(clock.wallMs() - lastWallMs) - movedMs.get((int) tick);
    }
}
