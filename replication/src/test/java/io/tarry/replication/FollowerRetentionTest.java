package io.tarry.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.testing.ManualClock;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class FollowerRetentionTest {
    private static final Duration RETENTION = Duration.ofMinutes(1);

    private final ManualClock clock = new ManualClock();
    private final FollowerRetention followerRetention = new FollowerRetention(clock, RETENTION.toMillis());

    @Test
    void aNodeThatStaysInTouchKeepsItsPlaceHoweverLongItRebuilds() {
        followerRetention.note(2, 100);
        followerRetention.note(3, 50);
        for (int i = 0; i < 10; i++) {
            clock.advance(RETENTION.dividedBy(2));
            followerRetention.renew(2);
        }
        assertThat(followerRetention.retainedFrom()).isEqualTo(100);

        clock.advance(RETENTION);
        assertThat(followerRetention.retainedFrom()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void aNodeThatIsStuckBehindStopsCountingAndOneThatLacksNothingDoesNot() {
        for (int i = 0; i < 3; i++) {
            followerRetention.noteCommitted(2, 50, 100);
            followerRetention.noteCommitted(3, 100, 100);
            clock.advance(RETENTION.dividedBy(2));
        }
        assertThat(followerRetention.retainedFrom()).isEqualTo(100);

        followerRetention.noteCommitted(2, 60, 100);
        assertThat(followerRetention.retainedFrom()).isEqualTo(60);
    }
}
