package io.tarry.server.logging;

import ch.qos.logback.classic.ClassicConstants;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.JsonEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.Encoder;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * Sends the log to standard error, as text or as {@code -Dtarry.log.format} says. Tarry logs from INFO or from {@code -Dtarry.log.level}, and its libraries log from
 * WARN.
 *
 * <p>Logback finds this class as a service. The configuration is in code because parsing XML slows every start. An
 * operator who wants XML names the file in {@code -Dlogback.configurationFile}.
 */
public final class LoggingConfigurator extends ContextAwareBase implements Configurator {
    private static final String LEVEL = "tarry.log.level";
    private static final String FORMAT = "tarry.log.format";

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        // When Tarry is embedded, the configuration file property is meant for the host application, so ignore it.
        boolean embedded = "tarry-embedded"
                .equals(LoggingConfigurator.class.getClassLoader().getName());
        if (!embedded && System.getProperty(ClassicConstants.CONFIG_FILE_PROPERTY) != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        Appender<ILoggingEvent> appender = embedded ? new HostLog() : standardError(context);
        appender.setContext(context);
        appender.start();

        Logger root = context.getLogger(Logger.ROOT_LOGGER_NAME);
        root.setLevel(Level.WARN);
        root.addAppender(appender);
        Level level = Level.toLevel(System.getProperty(LEVEL), Level.INFO);
        context.getLogger("io.tarry").setLevel(level);
        // The Raft engine logs every failed request as an error. Tarry logs the important events itself, once.
        context.getLogger("com.alipay").setLevel(level.isGreaterOrEqual(Level.INFO) ? Level.OFF : Level.INFO);
        // So do the relay's clients, several times a second while Kafka is away. The relay logs each cause itself.
        context.getLogger("org.apache.kafka.clients")
                .setLevel(level.isGreaterOrEqual(Level.INFO) ? Level.OFF : Level.INFO);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    private static Appender<ILoggingEvent> standardError(LoggerContext context) {
        Encoder<ILoggingEvent> encoder = format().equals("json") ? jsonEncoder() : textEncoder();
        encoder.setContext(context);
        encoder.start();

        var appender = new ConsoleAppender<ILoggingEvent>();
        appender.setContext(context);
        appender.setTarget("System.err");
        appender.setEncoder(encoder);
        return appender;
    }

    /** Returns what is wrong with the logging options that the JVM was given, if anything. */
    public static Optional<String> problem() {
        String level = System.getProperty(LEVEL, "INFO");
        if (Level.toLevel(level, null) == null) {
            return Optional.of("-D%s is '%s'. Give ERROR, WARN, INFO, DEBUG or TRACE.".formatted(LEVEL, level));
        }
        return Set.of("text", "json").contains(format())
                ? Optional.empty()
                : Optional.of("-D%s is '%s'. Give text or json.".formatted(FORMAT, format()));
    }

    private static String format() {
        return System.getProperty(FORMAT, "text").toLowerCase(Locale.ROOT);
    }

    private static Encoder<ILoggingEvent> textEncoder() {
        var encoder = new LayoutWrappingEncoder<ILoggingEvent>();
        encoder.setLayout(new LogLayout());
        return encoder;
    }

    private static Encoder<ILoggingEvent> jsonEncoder() {
        var encoder = new JsonEncoder();
        encoder.setWithFormattedMessage(true);
        encoder.setWithMessage(false);
        encoder.setWithArguments(false);
        encoder.setWithContext(false);

        encoder.setWithNanoseconds(false);
        encoder.setWithSequenceNumber(false);
        return encoder;
    }
}
