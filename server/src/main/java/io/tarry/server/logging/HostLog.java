package io.tarry.server.logging;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxy;
import ch.qos.logback.core.AppenderBase;
import java.lang.System.Logger.Level;

/**
 * Hands an embedded broker's events to the JDK's logger {@code io.tarry}, which the host's own logging can take over.
 */
final class HostLog extends AppenderBase<ILoggingEvent> {
    private final System.Logger host = System.getLogger("io.tarry");

    @Override
    protected void append(ILoggingEvent event) {
        Level level = switch (event.getLevel().toString()) {
            case "ERROR" -> Level.ERROR;
            case "WARN" -> Level.WARNING;
            case "INFO" -> Level.INFO;
            default -> Level.DEBUG;
        };
        Throwable thrown = event.getThrowableProxy() instanceof ThrowableProxy proxy ? proxy.getThrowable() : null;
        host.log(level, LogLayout.oneLine(String.valueOf(event.getFormattedMessage())), thrown);
    }
}
