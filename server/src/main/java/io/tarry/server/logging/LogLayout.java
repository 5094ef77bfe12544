package io.tarry.server.logging;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.LayoutBase;
import io.tarry.store.env.ShardLabel;
import java.time.Instant;

/**
 * Formats a log event as its UTC time, level, class, shard and message. Only the first line of an event starts in the first
 * column, so text from a client, even inside an exception, cannot be mistaken for another event.
 */
public final class LogLayout extends LayoutBase<ILoggingEvent> {
    @Override
    public String doLayout(ILoggingEvent event) {
        String logger = event.getLoggerName();
        String shard = event.getMDCPropertyMap().get(ShardLabel.KEY);
        var text = new StringBuilder()
                .append(Instant.ofEpochMilli(event.getTimeStamp()))
                .append(' ')
                .append(event.getLevel())
                .append(' ')
                .append(logger, logger.lastIndexOf('.') + 1, logger.length())
                .append(shard == null ? ": " : " (shard " + shard + "): ")
                .append(oneLine(String.valueOf(event.getFormattedMessage())))
                .append('\n');
        if (event.getThrowableProxy() != null) {
            ThrowableProxyUtil.asString(event.getThrowableProxy())
                    .lines()
                    .forEach(line -> text.append("    ").append(oneLine(line)).append('\n'));
        }
        return text.toString();
    }

    /** Replaces line breaks, terminal escapes and the other control characters, except tabs. */
    public static String oneLine(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}&&[^\t]]", "?");
    }
}
