package io.tarry.spring.retry;

import java.time.Duration;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.kafka.listener.ExceptionClassifier;
import org.springframework.util.Assert;

/**
 * Whether, how often and how soon a failed record is retried.
 *
 * @param enabled Whether listeners retry failed records through Tarry.
 * @param attempts How often a listener gets a record, including the first time, before the record goes to the dead-letter topic.
 * @param delay Wait before the second attempt.
 * @param multiplier Factor by which each further wait is longer.
 * @param maxDelay Longest wait.
 * @param jitter Fraction by which each wait is shortened or lengthened at random.
 * @param notRetryable Exceptions that send a record to the dead-letter topic at once, besides those that Spring never retries.
 * @param deadLetterSuffix Added to a topic's name to make that of its dead-letter topic.
 */
@ConfigurationProperties(prefix = "tarry.retry", ignoreUnknownFields = false)
public record RetryProperties(
        @DefaultValue("false") boolean enabled,
        @DefaultValue("5") int attempts,
        @DefaultValue("1s") Duration delay,
        @DefaultValue("2") double multiplier,
        @DefaultValue("1h") Duration maxDelay,
        @DefaultValue("0.2") double jitter,
        @DefaultValue List<Class<?>> notRetryable,
        @DefaultValue("-dlt") String deadLetterSuffix) {

    private static final Duration LONGEST_DELAY = Duration.ofDays(365);

    /** A chain of causes can be a loop. */
    private static final int MAX_CAUSES = 100;

    public RetryProperties {
        Assert.isTrue(attempts >= 1, "tarry.retry.attempts counts the first attempt too, so give at least 1.");
        Assert.isTrue(delay.compareTo(Duration.ofMillis(1)) >= 0, "tarry.retry.delay must be at least 1ms.");
        Assert.isTrue(multiplier >= 1, "tarry.retry.multiplier must be at least 1, which keeps the wait the same.");
        Assert.isTrue(
                maxDelay.compareTo(delay) >= 0 && maxDelay.compareTo(LONGEST_DELAY) <= 0,
                "tarry.retry.max-delay must be from tarry.retry.delay to 365d. Its default is 1h.");
        Assert.isTrue(
                jitter >= 0 && jitter <= 1,
                "tarry.retry.jitter is a fraction of the wait, so give a number from 0 to 1.");
        for (Class<?> type : notRetryable) {
            Assert.isTrue(
                    Throwable.class.isAssignableFrom(type),
                    "tarry.retry.not-retryable lists " + type.getName() + ", which is no exception.");
        }
        deadLetterSuffix = deadLetterSuffix.strip();
        Assert.isTrue(
                deadLetterSuffix.matches("[A-Za-z0-9._-]+"),
                "tarry.retry.dead-letter-suffix must have one or more letters, digits, dots, underscores or hyphens, such as -dlt.");
    }

    /** Returns whether a record gets another attempt after this one has failed. */
    boolean retriesAfter(int attempt, Throwable failure) {
        List<Class<?>> fatal = Stream.concat(
                        ExceptionClassifier.defaultFatalExceptionsList().stream(), notRetryable.stream())
                .toList();
        return attempt < attempts
                && Stream.iterate(failure, cause -> cause != null, Throwable::getCause)
                        .limit(MAX_CAUSES)
                        .noneMatch(cause -> fatal.stream().anyMatch(type -> type.isInstance(cause)));
    }

    /** Returns the wait after a failed attempt. The jitter also applies at the longest wait, where it can only shorten. */
    Duration backOffAfter(int attempt, RandomGenerator random) {
        double plainMs = Math.min(delay.toMillis() * Math.pow(multiplier, attempt - 1), (double) maxDelay.toMillis());
        double shortestMs = plainMs * (1 - jitter);
        double longestMs = Math.min(plainMs * (1 + jitter), (double) maxDelay.toMillis());
        return Duration.ofMillis(Math.max(1, Math.round(shortestMs + random.nextDouble() * (longestMs - shortestMs))));
    }
}
