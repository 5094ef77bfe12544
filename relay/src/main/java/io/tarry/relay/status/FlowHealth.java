package io.tarry.relay.status;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tarry.store.env.Clock;
import java.io.IOException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs and remembers the failures of the inbox or of one target, and says how long to wait before the next attempt. Thread-safe. */
public final class FlowHealth {

    private static final Logger LOG = LoggerFactory.getLogger(FlowHealth.class);

    private static final long FIRST_BACKOFF_MS = 100;
    private static final long MAX_BACKOFF_MS = 5000;

    /** A failure that lasts is logged again after this long. */
    private static final long REPEAT_MS = 60_000;

    private final String activity;
    private final Clock clock;
    private final RelayCounters counters;

    private RelayStatus.@Nullable Problem lastError;
    private long backoffMs;
    private long loggedAtMs;

    /** {@code activity} continues the words "The relay cannot", as in "forward to orders". */
    public FlowHealth(String activity, Clock clock, RelayCounters counters) {
        this.activity = activity;
        this.clock = clock;
        this.counters = counters;
    }

    /** Returns how long to wait before the next attempt. */
    public synchronized long failed(Throwable failure) {
        Throwable cause = Errors.maybeUnwrapException(failure);
        String message = describe(cause);
        long nowMs = clock.wallMs();
        counters.noteError();
        if (backoffMs == 0
                || Math.abs(nowMs - loggedAtMs) >= REPEAT_MS
                || !message.equals(requireNonNull(lastError).message())) {
            loggedAtMs = nowMs;
            boolean isExpected = cause instanceof KafkaException || cause instanceof IOException;
            LOG.atWarn()
                    .setCause(isExpected ? null : cause)
                    .log("The relay cannot {}, and keeps trying. {}", activity, message);
        }
        lastError = new RelayStatus.Problem(nowMs, message);
        backoffMs = Math.min(Math.max(2 * backoffMs, FIRST_BACKOFF_MS), MAX_BACKOFF_MS);
        return backoffMs;
    }

    public synchronized void succeeded() {
        if (backoffMs > 0) {
            LOG.info("The relay can {} again.", activity);
            backoffMs = 0;
        }
    }

    public synchronized RelayStatus.Flow toFlow(String topic, long lagOffsets, long lagMs) {
        return new RelayStatus.Flow(topic, lagOffsets, lagMs, backoffMs > 0, lastError);
    }

    /** Joins the messages of a chain of causes. Kafka's clients often wrap the useful one in a general one. */
    private static String describe(Throwable failure) {
        var text = new StringBuilder();
        for (Throwable each = failure; each != null; each = each.getCause()) {
            String message = requireNonNullElse(
                            each.getMessage(), each.getClass().getSimpleName())
                    .strip()
                    .replaceFirst("\\.$", "");
            if (text.indexOf(message) < 0) {
                text.append(message).append(". ");
            }
            if (each instanceof AuthorizationException) {
                text.append("Give the relay's user the ACLs that the manual's page on the relay lists. ");
                break;
            }
        }
        return text.toString().strip();
    }
}
