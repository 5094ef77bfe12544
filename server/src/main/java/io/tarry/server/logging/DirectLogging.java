package io.tarry.server.logging;

import ch.qos.logback.classic.ClassicConstants;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.LogbackMDCAdapter;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.LoggerFactory;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/**
 * Hands SLF4J a Logback that {@link LoggingConfigurator} has set up. Left to find each other, the two search every jar
 * and load the time zones, which takes a fifth of a start.
 */
public final class DirectLogging implements SLF4JServiceProvider {
    private final LoggerContext context = new LoggerContext();
    private final IMarkerFactory markers = new BasicMarkerFactory();
    private final MDCAdapter diagnostics = new LogbackMDCAdapter();

    /** Call it before anything logs. It stands aside for an operator's own file. */
    public static void choose() {
        if (System.getProperty(ClassicConstants.CONFIG_FILE_PROPERTY) == null) {
            System.getProperties().putIfAbsent(LoggerFactory.PROVIDER_PROPERTY_KEY, DirectLogging.class.getName());
            System.getProperties().putIfAbsent("slf4j.internal.verbosity", "WARN"); // Or it announces the choice.
        }
    }

    @Override
    public void initialize() {
        context.setMDCAdapter(diagnostics);
        new LoggingConfigurator().configure(context);
        context.start();
    }

    @Override
    public ILoggerFactory getLoggerFactory() {
        return context;
    }

    @Override
    public IMarkerFactory getMarkerFactory() {
        return markers;
    }

    @Override
    public MDCAdapter getMDCAdapter() {
        return diagnostics;
    }

    @Override
    public String getRequestedApiVersion() {
        return "2.0.99";
    }
}
