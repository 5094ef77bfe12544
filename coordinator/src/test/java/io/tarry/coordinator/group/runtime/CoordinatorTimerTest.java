package io.tarry.coordinator.group.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.env.Agent;
import io.tarry.store.testing.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.server.util.timer.TimerTask;
import org.junit.jupiter.api.Test;

class CoordinatorTimerTest {
    private final ManualClock clock = new ManualClock();
    private final CoordinatorTimer timeouts = new CoordinatorTimer(clock, 5000);
    private final List<Long> fired = new ArrayList<>();

    @Test
    void tasksRunWhenDueAndTheTimerSleepsInBetween() {
        add(30);
        add(10);
        add(20).cancel();
        add(Long.MAX_VALUE);

        assertThat(runDue()).isEqualTo(Duration.ofMillis(10));
        clock.stepWall(Duration.ofDays(1));
        clock.advance(Duration.ofMillis(10));
        assertThat(runDue()).isEqualTo(Duration.ofMillis(20));
        clock.advance(Duration.ofDays(365));
        runDue();

        assertThat(fired).containsExactly(10L, 30L);
    }

    @Test
    void onlyAnEarlierTaskWakesTheTimer() {
        add(20);
        runDue();
        var wakes = new AtomicInteger();
        timeouts.onWake(wakes::incrementAndGet);

        add(30);
        assertThat(wakes).hasValue(0);
        add(10);
        assertThat(wakes).hasValue(1);
    }

    @Test
    void cancelledTasksDoNotPileUp() {
        add(1);
        for (int i = 0; i < 100_000; i++) {
            add(1000).cancel();
        }

        assertThat(timeouts.size()).isLessThan(2000);
    }

    private TimerTask add(long afterMs) {
        var task = new TimerTask(afterMs) {
            @Override
            public void run() {
                fired.add(delayMs);
            }
        };
        timeouts.add(task);
        return task;
    }

    /** Returns how long the timer would then sleep. */
    private Duration runDue() {
        long sleepNs;
        do {
            sleepNs = timeouts.work();
        } while (sleepNs == Agent.BUSY);
        return Duration.ofNanos(sleepNs);
    }
}
