package io.tarry.store.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.tarry.store.testing.ManualClock;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class StopwatchTest {
    @Test
    void onlyWorkThatTakesASecondIsWarnedOf() {
        var clock = new ManualClock();
        var stopwatch = new Stopwatch("A flush", clock, new DurationHistogram());
        var logger = (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Stopwatch.class);
        var log = new ListAppender<ILoggingEvent>();
        log.start();
        logger.addAppender(log);
        try {
            for (long tookMs : List.of(999L, 1000L, 3L)) {
                long startNs = clock.monotonicNs();
                clock.advance(Duration.ofMillis(tookMs));
                stopwatch.stop(startNs);
            }
        } finally {
            logger.detachAppender(log);
        }
        assertThat(log.list).singleElement().asString().startsWith("[WARN] A flush took 1000 ms. Look for a busy disk");
    }
}
