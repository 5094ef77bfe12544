package io.tarry.server.logging;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxy;
import ch.qos.logback.core.AppenderBase;
import java.lang.System.Logger.Level;

/**
 * Forwards an embedded broker's log events to the JDK logger {@code io.tarry}, which the host application's logging can
 * capture.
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
