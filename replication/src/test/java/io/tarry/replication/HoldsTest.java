package io.tarry.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.testing.ManualClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class HoldsTest {
    private static final Duration HOLD = Duration.ofMinutes(1);

    private final ManualClock clock = new ManualClock();
    private final Holds holds = new Holds(clock, HOLD.toMillis());

    @Test
    void aNodeThatStaysInTouchKeepsItsPlaceHoweverLongItRebuilds() {
        holds.note(2, 100);
        holds.note(3, 50);
        for (int i = 0; i < 10; i++) {
            clock.advance(HOLD.dividedBy(2));
            holds.renew(2);
        }
        assertThat(holds.keptFrom()).isEqualTo(100);

        clock.advance(HOLD);
        assertThat(holds.keptFrom()).isEqualTo(Long.MAX_VALUE);
    }
}
