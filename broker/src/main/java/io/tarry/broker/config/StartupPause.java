package io.tarry.broker.config;

import io.tarry.store.env.Clock;

/**
 * Pauses the release of timers in a process that was started with {@code delay.release.paused=true}. This pause
 * overrides the stored settings, because those may come from a restored backup. It lasts until an administrator sets
 * {@code delay.release.paused} on the running process. Thread-safe.
 */
public final class StartupPause {
    private final long startedAtMs;
    private volatile boolean active;

    public StartupPause(BrokerConfig config, Clock clock) {
        startedAtMs = clock.wallMs();
        active = BrokerSettings.isPause(config.given().get(BrokerConfig.RELEASE_PAUSED));
    }

    boolean isActive() {
        return active;
    }

    /** Ends the startup pause, so that the stored settings apply. */
    void end() {
        active = false;
    }

    /**
     * Ends the startup pause for a change that was read from the log, unless the change was written before this process
     * started.
     */
    void endIfAfterStart(long appendTimeMs) {
        if (appendTimeMs > startedAtMs) {
            end();
        }
    }
}
