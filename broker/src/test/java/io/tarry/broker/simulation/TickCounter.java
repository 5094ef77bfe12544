package io.tarry.broker.simulation;

import io.tarry.store.env.Clock;
import java.util.ArrayList;
import java.util.List;

/**
 * A logical clock that orders the model's observations. The wall clock cannot do that, because it can stand still or
 * jump.
 */
final class TickCounter {
    private final Clock clock;
    /** For each tick, the total distance that the wall clock had moved by then, forwards and backwards. */
    private final List<Long> movedMs = new ArrayList<>(List.of(0L));

    private long lastWallMs;

    TickCounter(Clock clock) {
        this.clock = clock;
        this.lastWallMs = clock.wallMs();
    }

    long tick() {
        return movedMs.size() - 1L;
    }

    /** Starts the next tick. Must be called both before and after each backward step of the wall clock. */
    void next() {
        movedMs.add(wallMovedSinceMs(0));
        lastWallMs = clock.wallMs();
    }

    /** An upper bound on the difference between any two readings of the wall clock since the tick. */
    long wallMovedSinceMs(long tick) {
        return movedMs.get((int) tick()) + Math.abs(clock.wallMs() - lastWallMs) - movedMs.get((int) tick);
    }
}
