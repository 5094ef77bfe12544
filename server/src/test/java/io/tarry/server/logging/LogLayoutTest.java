package io.tarry.server.logging;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import io.tarry.store.env.ShardLabel;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LogLayoutTest {
    @Test
    void textInAMessageOrAnExceptionCannotPassForAnotherEvent() {
        String forged = "x\n1970-01-01T00:00:00Z ERROR Forged: y";
        var logger = new LoggerContext().getLogger("io.tarry.Example");
        var event = new LoggingEvent("", logger, Level.WARN, "Topic {}", new Exception(forged), new Object[] {forged});
        event.setTimeStamp(1500);
        event.setMDCPropertyMap(Map.of(ShardLabel.KEY, "3"));

        assertThat(new LogLayout().doLayout(event).lines().filter(line -> !line.startsWith(" ")))
                .containsExactly(
                        "1970-01-01T00:00:01.500Z WARN Example (shard 3): Topic x?1970-01-01T00:00:00Z ERROR Forged: y");
    }
}
