package io.tarry.broker.config;

import io.tarry.store.env.Clock;

/**
 * The pause of release that a process was started with. It holds whatever the stored settings say, because those may
 * come from a restored backup, until an administrator sets {@code delay.release.paused} while the process runs.
 * Thread-safe.
 */
public final class StartupPause {
    private final long startedAtMs;
    private volatile boolean holds;

    public StartupPause(BrokerConfig config, Clock clock) {
        startedAtMs = clock.wallMs();
        holds = BrokerSettings.isPause(config.given().get(BrokerConfig.RELEASE_PAUSED));
    }

    boolean holds() {
        return holds;
    }

    /** Hands over to the stored settings. */
    void end() {
        holds = false;
    }

    /** The same for a change that has come through the log, unless that was written before this process started. */
    void endIfAfterStart(long appendTimeMs) {
        if (appendTimeMs > startedAtMs) {
            end();
        }
    }
}
